// Whole commands, from spawn to exit, against an empty start of Node. The model is scripted, and answers at once.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { race, report, scratchDir } from "@fairlead/bench";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { CLI } from "../test/support/processes.ts";

const TURNS = 1000;
const model = await startScriptedModel({
  keepRequests: false,
  script: ({ history, turn }) =>
    history[0]?.text === "work" && turn < TURNS
      ? { toolCalls: [{ name: "write", arguments: { path: `file-${turn}`, content: `${turn}\n` } }] }
      : "done",
});
const place = { cwd: scratchDir(), env: { PATH: process.env.PATH, HOME: scratchDir() }, stdio: "ignore" } as const;
const node =
  (...args: string[]) =>
  async (): Promise<void> =>
    assert.deepEqual(await once(spawn(process.execPath, args, place), "exit"), [0, null]);
const run = (...args: string[]) => node(CLI, "run", ...args, "--model", "openai/m", "--base-url", model.baseUrl);

const ms = await race(
  { empty: node("-e", ""), help: node(CLI, "--help"), sessions: node(CLI, "sessions"), run: run("hi") },
  { rounds: 11, warmups: 1 },
);
report({ work: "`--help`, against an empty start of Node", value: ms.help / ms.empty, atMost: 1.5, detail: ms });
report({ work: "`sessions`, against the same", value: ms.sessions / ms.empty, atMost: 2.5 });
report({ work: "A run with one reply, against the same", value: ms.run / ms.empty, atMost: 5 });

await node("-e", 'child_process.execFileSync("git", ["init", "-q"])')();
await run("work", "--session", "long")();
const logs = await race(
  { log: node(CLI, "log", "long"), html: node(CLI, "log", "long", "--html", `${place.env.HOME}/page.html`) },
  { rounds: 3, warmups: 0 },
);
report({
  work: "`log --html` of 1,000 turns that each change a file, against `log`",
  value: logs.html / logs.log,
  atMost: 3,
  detail: logs,
});
await model.close();
