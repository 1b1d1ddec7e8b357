// A turn of an agent under `inProcessRunner` on SQLite, against the same agent alone plus three write-and-fdatasync calls a
// turn. Both stream from an instant scripted model on loopback, and each turn is one tool call with a 4 KiB result.
import assert from "node:assert/strict";
import { closeSync, fdatasyncSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { race, report, scratchDir } from "@fairlead/bench";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { inProcessRunner, openSession } from "@fairlead/live-session/host";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { z } from "zod";
import { Agent, OpenAIProvider, Runner, tool } from "@openai/agents";
import { openAiAgent } from "../dist/index.js";

const RESULT = "a line of tool output, 32 bytes\n".repeat(128);
let turnsLeft = 0;
const model = await startScriptedModel({
  keepRequests: false,
  script: () => (turnsLeft-- > 0 ? { text: "One more step.", toolCalls: [{ name: "work" }] } : "done"),
});
const folder = scratchDir();
const file = openSync(join(folder, "floor"), "a");

function syncThrice(): string {
  for (const record of ["reply", "call", RESULT]) {
    writeSync(file, record);
    fdatasyncSync(file);
  }
  return RESULT;
}

function agentWith(execute: () => string): Agent {
  return new Agent({
    name: "A",
    model: "m",
    tools: [tool({ name: "work", description: "", parameters: z.object({}), execute })],
  });
}

const modelProvider = new OpenAIProvider({ baseURL: model.baseUrl, apiKey: "dummy", useResponses: false });
const [plain, runner] = [agentWith(syncThrice), new Runner({ modelProvider, tracingDisabled: true })];
async function alone(): Promise<void> {
  const result = await runner.run(plain, "go", { stream: true, maxTurns: null });
  for await (const _event of result);
  await result.completed;
}

const store = await openSqliteStore({ path: join(folder, "sessions.db") });
const session = await openSession({
  store,
  conversationScope: "turn",
  runner: inProcessRunner(
    openAiAgent(
      agentWith(() => RESULT),
      { maxTurns: null },
    ),
  ),
  upstream: httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl }),
  model: "m",
});

for (const [turns, rounds] of [
  [20, 15],
  [200, 5],
] as const) {
  const timed = (run: () => Promise<unknown>) => async (): Promise<number> => {
    turnsLeft = turns - 1;
    const start = performance.now();
    await run();
    assert.equal(turnsLeft, -1);
    return (performance.now() - start) / turns;
  };
  const ms = await race(
    { floor: timed(alone), ours: timed(() => session.prompt("go")) },
    { rounds, warmups: Math.ceil(100 / turns) },
  );
  const work = `A turn of OpenAI Agents in a run of ${turns}, against the agent alone plus syncs`;
  report({ work, value: ms.ours / ms.floor, atMost: 1.3, detail: ms });
}

closeSync(file);
await session.close();
await store.close();
await model.close();
