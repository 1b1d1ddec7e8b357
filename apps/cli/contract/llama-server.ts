import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import { onTestFinished, vi } from "vitest";
import { type CliEvent, startCli } from "../test/support/processes.ts";
import { MODEL_FILE, SERVER } from "./set-up.ts";

export const APIS = ["openai", "openai-responses", "anthropic"] as const;
/** conda-forge's build has no AVX. With these it takes a few new tokens three times as fast, and many half as fast. */
export const FOR_SHORT_TURNS = ["--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"];
export type LlamaServer = Awaited<ReturnType<typeof startLlama>>;

/** A model on a CPU is slow. The deadline only ends a hang. */
export function eventually<T>(probe: () => T | Promise<T>) {
  return vi.waitUntil(probe, { timeout: 240_000, interval: 20 });
}

/** One slot and no sampling, so that a run can be repeated. `FAIRLEAD_LLAMA_THREADS` keeps it to fewer cores. */
export async function startLlama(...flags: string[]) {
  const threads = process.env.FAIRLEAD_LLAMA_THREADS ?? "-1";
  const child = spawn(
    SERVER,
    [
      ["--model", MODEL_FILE, "--jinja", "--chat-template-file", join(import.meta.dirname, "tools.jinja")],
      ["--host", "127.0.0.1", "--port", "0", "--offline", "--parallel", "1", "--temp", "0", "--threads", threads],
      ["--batch-size", "256", ...flags],
    ].flat(),
    { stdio: ["ignore", "ignore", "pipe"] },
  );
  const closed = once(child, "close");
  let log = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (log = (log + text).slice(-(2 ** 20))));
  const url = await eventually(() => {
    if (child.exitCode !== null) throw new Error(`llama-server did not start:\n${log}`);
    return /server is listening on (http:\S+)\s/.exec(log)?.[1];
  });
  return {
    url,
    /** Empties the log, and gives a way to read what follows. */
    watchLog() {
      log = "";
      return () => log;
    },
    async close() {
      child.kill("SIGKILL");
      await closed;
    },
  };
}

/** An empty project, and the built command set to use the server. */
export function newProject({ url }: LlamaServer, api: (typeof APIS)[number]) {
  const [cwd, home] = [tempDir(), tempDir()];
  const model = ["--model", `${api}/smollm2`, "--base-url", api === "anthropic" ? url : `${url}/v1`];
  function cli(...args: string[]) {
    const started = startCli(args, { cwd, env: { HOME: home } });
    onTestFinished(async () => {
      started.child.kill("SIGKILL");
      await started.done;
    });
    return started;
  }
  return {
    cwd,
    run: (task: string, ...flags: string[]) =>
      cli("run", task, ...model, "--session", "s", "--json", "--max-output-tokens", "64", "--max-turns", "6", ...flags),
    resume: (...message: string[]) => cli("resume", "s", ...message, "--json"),
    undo: (...flags: string[]) => cli("undo", "s", ...flags),
    decide: (...flags: string[]) => cli("decide", ...model, ...flags),
  };
}

export function ofType(events: CliEvent[], type: string): CliEvent[] {
  return events.filter((event) => event.type === type);
}

/** Text of 20 tokens a sentence, which differs with `topic` from its start. */
export function prose(topic: string, sentences: number): string {
  const sentence = (at: number) =>
    `The ${topic} in room ${100 + at} must be checked before the end of each working day.`;
  return Array.from({ length: sentences }, (_, at) => sentence(at)).join(" ");
}
