// Waits and sub-agents, on the checkout's disk and against a scripted model.
// Memory: one host takes 11,000 sessions to an approval and closes each. The figure is its growth over the last 10,000.
// On SQLite it then takes 20,000 more, and the growth over the last half of those shows whether memory has levelled off.
// Their agent runs in this process, to save time. The other rows use sandboxed runners.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { race, report, scratchDir } from "@fairlead/bench";
import type { Store } from "@fairlead/durable-outbox";
import { openPostgresStore } from "@fairlead/durable-outbox/postgres";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { liveRunnerCommand } from "@fairlead/live-runner";
import {
  answerWait,
  commandRunner,
  inProcessRunner,
  listSessions,
  openSession,
  type SessionOptions,
  subagentTool,
} from "@fairlead/live-session/host";
import { piAgent } from "@fairlead/live-session/pi";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { hasPostgres, startPostgres } from "@fairlead/testkit/postgres";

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
const sqlite = (): Promise<Store> => openSqliteStore({ path: join(scratchDir(), "sessions.db") });

async function addWaiting(store: Store, count: number): Promise<void> {
  const runner = inProcessRunner(piAgent());
  let left = count;
  const lane = async (): Promise<void> => {
    while (left-- > 0) {
      const session = await openSession({ ...sandboxed, runner, store, approve });
      await session.send("work");
      assert.equal((await session.paused()).length, 1);
      await session.close();
    }
  };
  await Promise.all(Array.from({ length: 25 }, lane));
}

async function memoryInUse(): Promise<{ rss: number; heap: number; reserved: number }> {
  for (let pass = 0; pass < 3; pass++) await sleep(200).then(() => globalThis.gc?.());
  const { rss, heapTotal, heapUsed, external } = process.memoryUsage();
  return { rss: rss / 1e6, heap: (heapUsed + external) / 1e6, reserved: heapTotal / 1e6 };
}

async function benchGrowth(store: Store, which: string): Promise<void> {
  const before = await memoryInUse();
  await addWaiting(store, 10_000);
  const after = await memoryInUse();
  const gain = (of: keyof typeof after): string => `${(after[of] - before[of]).toFixed(1)} MB`;
  const detail = `live heap ${gain("heap")} more; V8 reserves ${gain("reserved")} more`;
  report({
    work: `Memory added by 10,000 waiting sessions ${which}`,
    value: after.rss - before.rss,
    unit: " MB",
    atMost: 20,
    detail,
  });
}

async function benchFilling(where: string, few: Store, many: Store): Promise<void> {
  await addWaiting(few, 100);
  await addWaiting(many, 1000);
  await benchGrowth(many, `on ${where}`);
}

async function benchListing(where: string, few: Store, many: Store): Promise<void> {
  const list = (store: Store) => async (): Promise<void> =>
    assert.equal((await listSessions(store, { status: "waiting", limit: 20 })).length, 20);
  const ms = await race({ few: list(few), many: list(many) }, { rounds: 41 });
  report({
    work: `Listing 20 waiting sessions among 11,000 on ${where}, against among 100`,
    value: ms.many / ms.few,
    atMost: 2,
    detail: ms,
  });
}

async function benchManyOnSqlite(): Promise<void> {
  const [few, many] = [await sqlite(), await sqlite()];
  await benchFilling("SQLite", few, many);
  await benchListing("SQLite", few, many);
  await addWaiting(many, 10_000);
  await benchGrowth(many, "on SQLite, after the first 21,000");
  await Promise.all([few.close(), many.close()]);
}

async function benchManyOnPostgres(): Promise<void> {
  const postgres = await startPostgres();
  const open = async (): Promise<Store> => openPostgresStore({ url: await postgres.createDatabase() });
  const [few, many] = [await open(), await open()];
  await benchFilling("Postgres", few, many);
  // Until Postgres has analysed a new table, it may scan all of it for a listing.
  await postgres.analyse();
  await benchListing("Postgres", few, many);
  await Promise.all([few.close(), many.close()]);
  await postgres.close();
}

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

const store = await sqlite();
await benchAnswer(store);
await benchChildren(store);
await store.close();
await benchManyOnSqlite();
if (hasPostgres()) await benchManyOnPostgres();
else console.log("| Waiting sessions on Postgres | skipped: it is not installed | | |");
await model.close();
