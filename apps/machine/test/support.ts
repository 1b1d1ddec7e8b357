import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { type Script, type ScriptedModelOptions, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { openRunStore, type Run } from "@fairlead/machine-core";
import { tempDir, until } from "@fairlead/testkit";
import { onTestFinished } from "vitest";

const BIN = join(import.meta.dirname, "../dist/bin.js");
export const KEY = "dummy-provider-key";
export const minimal = (name = "helper") =>
  `name: ${name}\nintent: Helps\ninstructions: Be brief.\nmodel: openai/mock\n`;

/** A folder, a home and a mock model. */
export async function project(
  files: Record<string, string>,
  script: Script,
  options: Partial<ScriptedModelOptions> = {},
) {
  const [cwd, home] = [tempDir(), tempDir()];
  const write = (path: string, content: string) => {
    const full = path.startsWith("~/") ? join(home, path.slice(2)) : join(cwd, path);
    mkdirSync(dirname(full), { recursive: true });
    writeFileSync(full, content);
  };
  for (const [path, content] of Object.entries(files)) write(path, content);
  const model = await startScriptedModel({ script, apiKey: KEY, ...options });
  onTestFinished(model.close);
  const env = {
    PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
    HOME: home,
    LANG: "C.UTF-8",
    NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE ?? "",
    OPENAI_API_KEY: KEY,
  };

  /** Its stdin is a pipe that stays open. */
  function start(args: string[], extraEnv = {}, subfolder = ".") {
    const child = spawn(process.execPath, [BIN, ...args], { cwd: join(cwd, subfolder), env: { ...env, ...extraEnv } });
    onTestFinished(() => void child.kill());
    const result = Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]).then(
      ([stdout, stderr, [status]]) => ({ stdout, stderr, status }),
    );
    return { child, result };
  }

  /** Oldest first. */
  async function runs() {
    await using store = await openRunStore({ path: join(cwd, ".machine") });
    const all: Run[] = [];
    for await (const { id } of store.list()) all.unshift(await store.get(id));
    return all;
  }

  const cli = (args: string[], extraEnv = {}) => start(args, extraEnv).result;
  return { cwd, env, model, write, start, cli, runs, url: ["--base-url", model.baseUrl] };
}

/** The command in a tmux server of its own. */
export function terminal({ cwd, env }: { cwd: string; env: Record<string, string> }, args: string[]) {
  const socket = join(tempDir(), "tmux");
  const tmux = (...words: string[]) =>
    execFileSync("tmux", ["-u", "-S", socket, "-f", "/dev/null", ...words], { env, encoding: "utf8" });
  const shell = ["sh", "-c", '"$@"; echo "exit status $?"; read line', "sh"];
  tmux("new-session", "-d", "-x", "140", "-y", "150", "-c", cwd, ...shell, process.execPath, BIN, ...args);
  onTestFinished(() => void tmux("kill-server"));
  const screen = () => tmux("capture-pane", "-p");
  const press = (key: string) => tmux("send-keys", key);
  async function sees(wanted: string | RegExp) {
    const isThere = () => (typeof wanted === "string" ? screen().includes(wanted) : wanted.test(screen()));
    await until(isThere).catch(() =>
      Promise.reject(new Error(`Never saw ${wanted} in:\n${screen().replace(/\n+/g, "\n")}`)),
    );
  }
  function type(line: string) {
    // As a paste, so that no completion menu takes the Enter.
    tmux("set-buffer", "--", line);
    tmux("paste-buffer", "-p");
    press("Enter");
  }
  return { screen, press, sees, type };
}
