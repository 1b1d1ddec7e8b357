// Sessions with a sandboxed runner and a SQLite journal on the checkout's disk, against an instant scripted model on
// loopback. Each turn is one tool call with a 4 KiB result.
// Turn: a run of 30 turns in a warm runner, against pi in this process plus three write-and-fdatasync calls a turn.
// Disk: the closed database after 200 turns, against the JSON of the messages in the last request.
// Resume: from opening the store until a new message is answered. The long journal is the short one, ten times over.
import assert from "node:assert/strict";
import { closeSync, cpSync, fdatasyncSync, openSync, readdirSync, statSync, writeSync } from "node:fs";
import { join } from "node:path";
import type { AgentTool } from "@earendil-works/pi-agent-core";
import { race, report, scratchDir } from "@fairlead/bench";
import type { Store } from "@fairlead/durable-outbox";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { liveRunnerCommand } from "@fairlead/live-runner";
import { commandRunner, openSession, type Session } from "@fairlead/live-session/host";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { plainAgent } from "./plain-pi.mjs";

const RESULT = "a line of tool output, 32 bytes\n".repeat(128);
const spec = { name: "work", description: "Works", inputSchema: { type: "object", properties: {} } };
let turnsLeft = 0;
let lastMessages: unknown;
const model = await startScriptedModel({
  keepRequests: false,
  script({ body }) {
    lastMessages = body.messages;
    return turnsLeft-- > 0 ? { text: "One more step.", toolCalls: [{ name: "work" }] } : "done";
  },
});

const openStore = (folder: string): Promise<Store> => openSqliteStore({ path: join(folder, "sessions.db") });
const open = (store: Store, conversationScope: "session" | "turn" = "session"): Promise<Session> =>
  openSession({
    name: "s",
    store,
    conversationScope,
    runner: commandRunner({ ...liveRunnerCommand(), isolation: "required" }),
    upstream: httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl }),
    model: { id: "m", contextWindow: 1e8 },
    tools: [{ ...spec, execute: () => RESULT }],
  });

async function work(session: Session, turns: number): Promise<void> {
  turnsLeft = turns;
  assert.equal((await session.prompt("go")).turns, turns + 1);
}

async function benchTurn(): Promise<void> {
  const turns = 30;
  const folder = scratchDir();
  const store = await openStore(folder);
  const session = await open(store, "turn");
  const file = openSync(join(folder, "floor"), "a");
  const sync = (text: string): void => {
    writeSync(file, text);
    fdatasyncSync(file);
  };
  const tool: AgentTool = {
    ...spec,
    label: "work",
    parameters: spec.inputSchema as unknown as AgentTool["parameters"],
    execute() {
      for (const record of ["reply", "call", RESULT]) sync(record);
      return Promise.resolve({ content: [{ type: "text", text: RESULT }], details: {} });
    },
  };
  const floor = async (): Promise<void> => {
    turnsLeft = turns;
    await plainAgent(model.baseUrl, [tool]).prompt("go");
    assert.equal(turnsLeft, -1);
  };
  const ms = await race({ floor, ours: () => work(session, turns) }, { rounds: 15, warmups: 3 });
  const perTurn = { floor: ms.floor / (turns + 1), ours: ms.ours / (turns + 1) };
  report({
    work: "A turn through sandbox, bridge and journal, against pi in-process plus syncs",
    value: ms.ours / ms.floor,
    atMost: 2,
    detail: perTurn,
  });
  closeSync(file);
  await session.close();
  await store.close();
}

/** Gives the folder of a session of 200 turns. */
async function benchDisk(): Promise<string> {
  const folder = scratchDir();
  const store = await openStore(folder);
  const session = await open(store);
  await work(session, 200);
  await session.close();
  await store.close();
  const disk = readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
  const transcript = Buffer.byteLength(JSON.stringify(lastMessages));
  report({
    work: "Disk for 200 turns, against the transcript",
    value: disk / transcript,
    atMost: 3,
    detail: `${disk} and ${transcript} bytes`,
  });
  return folder;
}

async function tenTimesOver(short: string): Promise<string> {
  type Change = { keep?: number };
  const folder = scratchDir();
  const [from, to] = [await openStore(short), await openStore(folder)];
  const log = await to.openLog("session/s");
  // The last request lacks only the last reply.
  const entries = (lastMessages as { role: string }[]).filter(({ role }) => role !== "system").length + 1;
  for (let copy = 0; copy < 10; copy++) {
    const records = (await Array.fromAsync(from.read("session/s"))).map(
      ({ record }) => record as Change & { transcript?: Change },
    );
    for (const change of records.map((record) => record.transcript ?? record)) {
      if (change.keep !== undefined) change.keep += copy * entries;
    }
    await log.appendAll(records);
  }
  await Promise.all([from.close(), to.close()]);
  return folder;
}

async function benchResume(short: string): Promise<void> {
  const resume = (source: string, turns: number) => async (): Promise<number> => {
    const folder = scratchDir();
    cpSync(source, folder, { recursive: true });
    const start = performance.now();
    const store = await openStore(folder);
    const session = await open(store);
    await work(session, 0);
    const elapsed = performance.now() - start;
    assert.ok(Array.isArray(lastMessages) && lastMessages.length > 2 * turns);
    await session.close();
    await store.close();
    return elapsed;
  };
  const ms = await race(
    { short: resume(short, 200), long: resume(await tenTimesOver(short), 2000) },
    { rounds: 5, warmups: 1 },
  );
  report({ work: "Resume of 2,000 turns, against 200", value: ms.long / ms.short, atMost: 10, detail: ms });
}

await benchTurn();
await benchResume(await benchDisk());
await model.close();
