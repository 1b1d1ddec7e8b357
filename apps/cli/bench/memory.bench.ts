// The resident memory of a sandboxed runner in one long run, with the default window of 128,000 tokens, so that the
// conversation is summarised about every 90 turns. A turn is one model call and one tool call with a 4 KiB result.
// V8's optimising compiler takes its share during the first 1,000 turns. Each figure is the median of the 100 turns before it. Linux only.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { median, report, scratchDir } from "@fairlead/bench";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { liveRunnerCommand } from "@fairlead/live-runner";
import { commandRunner, openSession } from "@fairlead/live-session/host";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";

const TURNS = 10_000;
const samples: number[] = [];
let pid = 0;

/** Of the largest process at or below this one, which is Node. */
function residentMegabytes(parent: number): number {
  const kilobytes = /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${parent}/status`, "utf8"))?.[1];
  const children = readFileSync(`/proc/${parent}/task/${parent}/children`, "utf8").split(" ").filter(Boolean);
  return Math.max(Number(kilobytes) / 1024, ...children.map(Number).map(residentMegabytes));
}

const model = await startScriptedModel({
  keepRequests: false,
  script: ({ tools }) =>
    tools.length === 0 ? "A summary." : samples.length < TURNS ? { toolCalls: [{ name: "work" }] } : "done",
});
const store = await openSqliteStore({ path: join(scratchDir(), "sessions.db") });
const execute = (): string => {
  samples.push(residentMegabytes(pid));
  return randomBytes(3072).toString("base64");
};
const session = await openSession({
  store,
  runner: commandRunner({ ...liveRunnerCommand(), isolation: "required" }),
  upstream: httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl }),
  model: "m",
  tools: [{ name: "work", description: "Works", inputSchema: { type: "object" }, execute }],
  maxTurns: 2 * TURNS,
  onEvent: (event) => event.type === "runner_started" && (pid = event.pid ?? 0),
});
assert.equal((await session.prompt("go")).reason, "completed");
await session.close();
await store.close();
await model.close();

const after = (turns: number): number => median(samples.slice(Math.max(0, turns - 100), turns));
report({
  work: "A runner's resident memory after 10,000 turns, against 1,000",
  value: after(TURNS) / after(1000),
  atMost: 1.15,
  detail: [1, 200, 1000, 5000, TURNS].map((turns) => `${Math.round(after(turns))} MB at turn ${turns}`).join(", "),
});
