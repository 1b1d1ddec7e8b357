// What both CLI runtimes must do about their processes and the user's own folder.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { globSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isAlive, tempDir, until } from "@fairlead/testkit";
import { expect, onTestFinished, test } from "vitest";
import type { CliOptions } from "../../src/cli/options.ts";
import { createPool, type PoolEvent, type Runtime } from "../../src/index.ts";
import { type MockProvider, startMockProvider } from "./mock-provider.ts";
import { setUp } from "./runtime-contract.ts";
import { failure, longSpec } from "./specs.ts";

interface Cli {
  name: string;
  runtime(options: CliOptions): Runtime;
  withKey(mock: MockProvider): CliOptions;
  /** Makes a scratch config folder that holds a dummy login. */
  withLogin(mock: MockProvider): CliOptions & { configDir: string };
  transcripts: string;
}

export const startedPids = (events: PoolEvent[]) =>
  events.flatMap((event) => (event.type === "process_started" ? event.pid : []));

export function cliContract({ name, runtime, withKey, withLogin, transcripts }: Cli) {
  const transcriptsIn = (folder: string) => globSync(`${folder}/**/${transcripts}`).sort();

  test("a lost transcript is primed again, a killed process costs one decision, and close leaves nothing", async () => {
    const stateDir = tempDir();
    const { mock, pool, ask, events } = await setUp((each) => runtime({ ...withKey(each), stateDir }));
    mock.respond = ({ input }) => (input === "slow" ? { fault: "stall" } : undefined);
    const failing = failure(ask("slow"));
    await until(() => mock.requests.some(({ input }) => input === "slow"));
    expect(transcriptsIn(stateDir)).toHaveLength(1);
    for (const pid of startedPids(events).filter(isAlive)) process.kill(pid, "SIGKILL");
    expect(await failing).toMatchObject({ reason: "transport", dispatch: "attempted", settled: false });
    await until(() => pool.snapshot().processes.running === 0);

    for (const path of transcriptsIn(stateDir)) rmSync(path);
    expect(await ask("again")).toMatchObject({ content: "echo: again", attempts: 1 });
    // It comes once the old session is deleted, which no decision waits for.
    await until(() => events.some(({ type }) => type === "evicted"));
    expect(events).toContainEqual({ type: "evicted", key: "handbook", reason: "lost" });
    await pool.evict("handbook");
    expect(transcriptsIn(stateDir)).toEqual([]);
    await pool.close();
    expect(startedPids(events).filter(isAlive)).toEqual([]);
    expect(readdirSync(join(stateDir, name))).toEqual([]);
  });

  test("on a login, a killed host leaves no process, and the next deletes its transcripts and no others", async () => {
    const mock = await startMockProvider();
    onTestFinished(() => mock.close());
    const options = { ...withLogin(mock), stateDir: tempDir() };
    const poolOf = (stateDir: string) => {
      const pool = createPool({ runtime: runtime({ ...options, stateDir }), timeoutMs: 50_000 });
      onTestFinished(() => pool.close());
      return pool;
    };
    const neighbour = poolOf(options.stateDir);
    await neighbour.prime(longSpec("neighbour"));
    const others = transcriptsIn(options.configDir);
    expect(others).toHaveLength(1);

    mock.respond = ({ input }) => (input === "slow" ? { fault: "stall" } : undefined);
    const script = join(import.meta.dirname, "doomed-host.ts");
    const host = spawn(process.execPath, [script, name, JSON.stringify(options)], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void host.kill("SIGKILL"));
    let printed = "";
    host.stdout.on("data", (chunk) => (printed += chunk));
    const stalled = await until(() => mock.requests.find(({ input }) => input === "slow"));
    expect(stalled.tools).toEqual([]);
    host.kill("SIGKILL");
    await once(host, "close");
    const pids = printed.trim().split("\n").map(Number);
    await until(() => stalled.isClosed && !pids.some(isAlive));
    expect(transcriptsIn(options.configDir)).toHaveLength(2);

    const next = poolOf(options.stateDir);
    await next.prime(longSpec());
    await next.close();
    expect(transcriptsIn(options.configDir)).toEqual(others);
    expect(await neighbour.decide(longSpec("neighbour"), { input: "hi" })).toMatchObject({ prime: "warm" });
    await neighbour.close();
    expect(readdirSync(join(options.stateDir, name))).toEqual([]);
  });
}
