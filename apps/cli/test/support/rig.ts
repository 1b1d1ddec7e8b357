// What the chaos suite and the benchmark share: a real server, the built command, and a scripted model.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scratchDir } from "@fairlead/bench";
import { type Script, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { startPostgres } from "@fairlead/testkit/postgres";
import { markedWith } from "@fairlead/testkit/processes";
import { startCli } from "./processes.ts";

export const LEASE_SECONDS = 10;
export type WorkerProcess = ReturnType<typeof startCli>;

export async function startRig(script: Script) {
  const root = scratchDir();
  const server = await startPostgres();
  const model = await startScriptedModel({ script, keepRequests: false });
  const options = {
    cwd: root,
    env: { HOME: join(root, "home"), TMPDIR: join(root, "tmp"), FAIRLEAD_STATE: server.url, ...markedWith(root) },
  };
  mkdirSync(options.env.TMPDIR);
  const workers: WorkerProcess[] = [];
  return {
    root,
    server,
    modelUrl: model.baseUrl,
    workers,
    /** Each worker's disk, for its private copies. */
    diskOf: (worker: WorkerProcess): string => join(root, `disk-${workers.indexOf(worker)}`),
    start: (...args: string[]): WorkerProcess => startCli(args, options),
    async startWorker(concurrency: number): Promise<WorkerProcess> {
      const env = { ...options.env, XDG_STATE_HOME: join(root, `disk-${workers.length}`) };
      const worker = startCli(["worker", "--json", "--concurrency", String(concurrency)], { ...options, env });
      workers.push(worker);
      await waitFor("a worker to start", () => {
        assert.equal(worker.child.exitCode, null, worker.seen.stderr);
        return worker.find("worker_started");
      });
      return worker;
    },
    /** Each task's text and folder are its name. */
    async submit(names: string[], ...more: string[]): Promise<void> {
      for (const name of names) mkdirSync(join(root, name), { recursive: true });
      writeFileSync(
        join(root, "tasks.jsonl"),
        names.map((name) => JSON.stringify({ name, task: name, cwd: name })).join("\n"),
      );
      const flags = ["--model", "openai/m", "--base-url", model.baseUrl, "--lease", String(LEASE_SECONDS)];
      const { status, stderr } = await startCli(["submit", "--file", "tasks.jsonl", ...flags, ...more], options).done;
      assert.equal(status, 0, stderr);
    },
    async close(): Promise<void> {
      for (const { child } of workers) child.kill("SIGKILL");
      await Promise.all([...workers.map(({ done }) => done), model.close(), server.close()]);
    },
  };
}

/** The deadline only ends a hang. */
export async function waitFor(what: string, probe: () => unknown): Promise<void> {
  for (const deadline = performance.now() + 240_000; !(await probe()); await sleep(100)) {
    assert.ok(performance.now() < deadline, `Gave up waiting for ${what}`);
  }
}

/** Empty once the process has gone. Linux only. */
export function readProc(pid: number | undefined, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** The fields of `stat` that follow the program's name: its state, its parent and so on. */
export function statOf(pid: number | undefined): string[] {
  return readProc(pid, "stat").split(") ").at(-1)?.split(" ") ?? [];
}

export function descendants(pid: number | undefined): number[] {
  const all = readdirSync("/proc").map(Number).filter(Number.isInteger);
  const children = Map.groupBy(all, (child) => Number(statOf(child)[1]));
  const below = (parent = Number.NaN): number[] =>
    (children.get(parent) ?? []).flatMap((child) => [child, ...below(child)]);
  return pid === undefined ? [] : below(pid);
}

export function haveEnded(pids: number[]): boolean {
  return pids.every((pid) => ["", "Z"].includes(statOf(pid)[0] ?? ""));
}

/** Numbers from 0 to 1, which `FAIRLEAD_SEED` decides. */
export function seededRandom(): () => number {
  let state = Number(process.env.FAIRLEAD_SEED ?? 1);
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}
