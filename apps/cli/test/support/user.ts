import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Script, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { probeIsolation } from "@fairlead/sandbox";
import { tempDir } from "@fairlead/testkit";
import { markedWith } from "@fairlead/testkit/processes";
import { onTestFinished } from "vitest";
import { startCli } from "./processes.ts";

export const KEY = "dummy-key-5f1c9a7e";
export const canIsolate = (await probeIsolation()).available;
export const bash = (command: string) => ({ toolCalls: [{ name: "bash", arguments: { command } }] });
export const submit = (answer: string) => ({ toolCalls: [{ name: "submit", arguments: { answer } }] });

/** A scratch home with a project in it, and a scripted model that wants the key. */
export async function newUser(script: Script = [], { needsKey = true } = {}) {
  const root = tempDir();
  const [home, project, tmp] = ["home", "home/project", "tmp"].map((name) => join(root, name)) as [
    string,
    string,
    string,
  ];
  for (const folder of [project, tmp]) mkdirSync(folder, { recursive: true });
  const model = await startScriptedModel({ script, apiKey: needsKey ? KEY : undefined });
  onTestFinished(() => model.close());
  const env = {
    HOME: home,
    NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE ?? "",
    TMPDIR: tmp,
    ...markedWith(root),
    OPENAI_API_KEY: KEY,
    ANTHROPIC_API_KEY: KEY,
  };
  const modelFlags = ["--model", "openai/scripted", "--base-url", model.baseUrl];

  function cli(args: string[], options: { cwd?: string; env?: Record<string, string> } = {}) {
    const started = startCli(args, { cwd: options.cwd ?? project, env: { ...env, ...options.env } });
    onTestFinished(async () => {
      started.child.kill("SIGKILL");
      await started.done;
    });
    return started;
  }
  return {
    root,
    home,
    project,
    tmp,
    env,
    model,
    modelFlags,
    cli,
    run: (...flags: string[]) => cli(["run", "the task", ...modelFlags, "--json", ...flags]),
    file: (name: string) => (existsSync(join(project, name)) ? readFileSync(join(project, name), "utf8") : undefined),
    lastSaid: () => model.requests.at(-1)!.history.map(({ text }) => text),
  };
}
