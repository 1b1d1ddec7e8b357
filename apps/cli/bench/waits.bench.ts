// Waits and sub-agents, with sandboxed runners, on the checkout's disk and against a scripted model.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { race, report, scratchDir } from "@fairlead/bench";
import type { Store } from "@fairlead/durable-outbox";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { liveRunnerCommand } from "@fairlead/live-runner";
import { answerWait, commandRunner, openSession, type SessionOptions, subagentTool } from "@fairlead/live-session/host";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";

const model = await startScriptedModel({
  keepRequests: false,
  async script({ history, turn }) {
    const task = history[0]?.text ?? "";
    if (task === "child") await sleep(1000);
    if (task === "child" && turn < 4) return { toolCalls: [{ name: "work" }] };
    if (turn > 0 || task === "hello") return "done";
    if (task === "work") return { toolCalls: [{ name: "work" }] };
    return {
      toolCalls: Array.from({ length: Number(task) }, () => ({ name: "task", arguments: { prompt: "child" } })),
    };
  },
});
let onWork = (): void => {};
const work = { name: "work", description: "Works", inputSchema: { type: "object" }, execute: () => onWork() };
const sandboxed = {
  runner: commandRunner({ ...liveRunnerCommand(), isolation: "required" }),
  upstream: httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl }),
  model: "m",
  tools: [work, subagentTool()],
} satisfies SessionOptions;
const approve = () => ({ wait: true }) as const;

async function benchAnswer(store: Store): Promise<void> {
  async function firstReply(): Promise<number> {
    const start = performance.now();
    const session = await openSession({ ...sandboxed, store });
    await session.prompt("hello");
    const elapsed = performance.now() - start;
    await session.close();
    return elapsed;
  }
  async function answer(): Promise<number> {
    let pid: number | undefined;
    const onEvent: SessionOptions["onEvent"] = (event) => (pid = event.type === "runner_started" ? event.pid : pid);
    const first = await openSession({ ...sandboxed, store, approve, onEvent });
    await first.send("work");
    const [wait] = await first.paused();
    for (let waited = 0; existsSync(`/proc/${pid}`); waited++)
      await sleep(10).then(() => assert.ok(waited < 500, "a waiting session holds a process"));
    await first.close();

    let elapsed = Number.NaN;
    const start = performance.now();
    onWork = () => (elapsed = performance.now() - start);
    await answerWait(store, first.name, wait?.id ?? "", true);
    const second = await openSession({ ...sandboxed, store, name: first.name });
    await second.wait();
    await second.close();
    return elapsed;
  }
  const ms = await race({ firstReply, answer }, { rounds: 9, warmups: 1 });
  report({
    work: "From an answer with no host to the tool's start, against a new session's first reply",
    value: ms.answer / ms.firstReply,
    atMost: 1.5,
    detail: ms,
  });
}

async function benchChildren(store: Store): Promise<void> {
  const family = (children: number) => async (): Promise<void> => {
    const session = await openSession({ ...sandboxed, store });
    assert.equal((await session.prompt(String(children))).reason, "completed");
    await session.close();
  };
  const ms = await race({ one: family(1), eight: family(8) }, { rounds: 3, warmups: 0 });
  report({ work: "Eight children of five 1 s calls, against one", value: ms.eight / ms.one, atMost: 1.5, detail: ms });
}

const store = await openSqliteStore({ path: join(scratchDir(), "sessions.db") });
await benchAnswer(store);
await benchChildren(store);
await store.close();
await model.close();
