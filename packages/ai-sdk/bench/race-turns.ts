// A turn of an agent under `inProcessRunner` on SQLite, against the same agent alone plus three write-and-fdatasync calls a
// turn. Both stream from an instant scripted model on loopback, and each turn is one tool call with a 4 KiB result.
import assert from "node:assert/strict";
import { closeSync, fdatasyncSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { race, report, scratchDir } from "@fairlead/bench";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { inProcessRunner, openSession } from "@fairlead/live-session/host";
import type { AgentFactory } from "@fairlead/live-session/runner";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";

const RESULT = "a line of tool output, 32 bytes\n".repeat(128);

/** Each makes an agent whose one tool, `work`, calls `execute`. */
interface Framework {
  name: string;
  /** Gives the function that runs it once. */
  plain(this: void, baseUrl: string, execute: () => string): () => Promise<void>;
  durable(this: void, execute: () => string): AgentFactory;
}

export async function raceTurns({ name, plain, durable }: Framework): Promise<void> {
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

  const alone = plain(model.baseUrl, syncThrice);
  const store = await openSqliteStore({ path: join(folder, "sessions.db") });
  const session = await openSession({
    store,
    conversationScope: "turn",
    runner: inProcessRunner(durable(() => RESULT)),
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
    const work = `A turn of ${name} in a run of ${turns}, against the agent alone plus syncs`;
    report({ work, value: ms.ours / ms.floor, atMost: 1.3, detail: ms });
  }

  closeSync(file);
  await session.close();
  await store.close();
  await model.close();
}
