// A real repository, with a session whose scripted model runs the commands that it is sent.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { globSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ScriptedRequest } from "@fairlead/llm-sse-bridge/testing";
import { tempDir } from "@fairlead/testkit";
import { onTestFinished } from "vitest";
import { type HarnessOptions, openHistory, openState, type State } from "../../src/index.ts";
import { ask, call, setUp } from "./set-up.ts";

const GIT = "git -c user.name=A -c user.email=a@example.com -c protocol.file.allow=always";
export const sh = (cwd: string, command: string) =>
  execFileSync("sh", ["-ec", command.replaceAll("GIT", GIT)], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
export const fingerprint = (folder: string) =>
  sh(folder, "{ find . -type f -exec cksum {} +; find . -printf '%p %y %m %l\\n'; } | sort");
export const storeOf = (state: State) => dirname(globSync(join(state.folder!, "snapshots/*/snapshots.db"))[0]!);

/** In a command: waits there while the test's `meanwhile` runs. */
export const PAUSE = "echo PAUSED; until [ -e deps/go ]; do sleep 0.01; done";

/** Each line of a message is a turn: a call or several as JSON, or else a command. The answer is the calls' results. */
export function script({ history }: ScriptedRequest) {
  const start = history.findLastIndex(({ role }) => role === "user");
  const results = history.slice(start).flatMap(({ role, text }) => (role === "tool" ? text : []));
  const line = history[start]!.text.replace(/^\[Changed back.*\n\n/, "").split("\n")[results.length];
  if (line === undefined) return call("submit", { answer: results.join("|") });
  if (line.startsWith("[["))
    return { toolCalls: JSON.parse(line).flatMap(([name, input]) => call(name, input).toolCalls) };
  return line.startsWith("[")
    ? call(...(JSON.parse(line) as [string, object]))
    : call("bash", { command: line.replaceAll("GIT", GIT) });
}

export async function project(prepare = "", settings: Partial<HarnessOptions> = {}) {
  const root = tempDir();
  const top = join(root, "repo");
  mkdirSync(join(top, "app"), { recursive: true });
  sh(
    top,
    "git init -qb main; echo one > a; echo in > app/b; printf 'deps/\\n.env\\n' > .gitignore; git add .; GIT commit -qm first",
  );
  sh(top, `mkdir deps; echo lib > deps/lib; echo KEY=1 > .env; ${prepare}`);
  const state = await openState((settings.state as string) ?? join(root, "state"));
  onTestFinished(() => state.close());
  const { base, requests } = await setUp(script);
  const own = { ...settings, workspace: join(top, settings.workspace ?? ""), state, name: "s" };
  const options = { ...base, ...own, snapshots: true, subagents: true };
  const historyOf = async (more = {}) => {
    const opened = await openHistory({ ...own, ...more });
    onTestFinished(() => opened.close());
    return opened;
  };
  const history = await historyOf();
  const say = async (text: string, more = {}) => (await ask({ ...options, ...more }, text)).answer;
  /** `meanwhile` is the user's command, or a function. */
  const sayWhile = (text: string, meanwhile: string | (() => Promise<unknown>), more = {}) => {
    const act = async () => (typeof meanwhile === "string" ? sh(top, meanwhile) : meanwhile());
    const onEvent = (event) => {
      if (event.type === "tool_output" && event.text.includes("PAUSED"))
        // A person is slower than this, and a write is known to be over only a moment after it is.
        setTimeout(() => void act().finally(() => sh(top, "touch deps/go")), 100);
    };
    return say(text, { ...more, onEvent });
  };
  const changed = async (of = history) => (await of.changes()).changes.map(({ path }) => path);
  const patch = async (of = history) => (await Array.fromAsync(of.patch())).join("");
  return {
    root,
    top,
    state,
    options,
    history,
    historyOf,
    say,
    sayWhile,
    changed,
    patch,
    requests,
    into: join(root, "fork"),
  };
}

/** Runs a message in a process of its own. */
export function startHost(options: HarnessOptions & { state: State }, message: string, env = {}) {
  const given = JSON.stringify({ ...options, state: options.state.folder, runner: undefined });
  const host = spawn(process.execPath, [join(import.meta.dirname, "doomed-host.ts"), given, message], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "inherit"],
  });
  const exited = once(host, "exit");
  const kill = async () => {
    host.kill("SIGKILL");
    await exited;
  };
  onTestFinished(kill);
  return { exited, kill };
}
