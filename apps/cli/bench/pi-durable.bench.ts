// Against pi-durable with its defaults, which are in-process and unsynced. Ours syncs every commit. A turn is one model
// call and one tool call with a 4 KiB result, of text that differs from call to call. The model is an instant scripted
// one in this process, whose time counts for both. Each sample is a new session and database on the checkout's disk,
// warmed by ten turns. Disk is that of the closed database.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { race, report, type Rounds, scratchDir } from "@fairlead/bench";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { inProcess, type Opener, piDurable, sandboxed } from "./contenders.ts";

const WARMING_TURNS = 10;
const plan = { turns: 0, callsPerTurn: 1, toolMs: 0 };
let toolCalls = 0;
const model = await startScriptedModel({
  keepRequests: false,
  script: () =>
    plan.turns-- > 0
      ? { text: "One more step.", toolCalls: Array.from({ length: plan.callsPerTurn }, () => ({ name: "work" })) }
      : "done",
});

async function work(): Promise<string> {
  toolCalls++;
  if (plan.toolMs > 0) await sleep(plan.toolMs);
  return randomBytes(3024).toString("base64").replace(/.{63}/g, "$&\n");
}

async function sample(open: Opener, job: typeof plan): Promise<{ msPerTurn: number; diskBytes: number }> {
  const folder = scratchDir();
  const conversation = await open({ folder, baseUrl: model.baseUrl, work });
  Object.assign(plan, { turns: WARMING_TURNS, callsPerTurn: 1, toolMs: 0 });
  await conversation.prompt("warm up");
  Object.assign(plan, job);
  toolCalls = 0;
  const start = performance.now();
  await conversation.prompt("go");
  const msPerTurn = (performance.now() - start) / job.turns;
  assert.equal(toolCalls, job.turns * job.callsPerTurn);
  await conversation.close();
  const diskBytes = readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
  rmSync(folder, { recursive: true });
  return { msPerTurn, diskBytes };
}

const timed = (open: Opener, job: typeof plan) => async (): Promise<number> => (await sample(open, job)).msPerTurn;

async function benchTurns(turns: number, rounds: Rounds): Promise<void> {
  const job = { turns, callsPerTurn: 1, toolMs: 0 };
  const ms = await race(
    { "pi-durable": timed(piDurable, job), sandboxed: timed(sandboxed, job), "in-process": timed(inProcess, job) },
    rounds,
  );
  const work = `A turn in a run of ${turns.toLocaleString("en")}, against pi-durable`;
  report({ work, value: ms.sandboxed / ms["pi-durable"], atMost: 1.2, detail: ms });
  report({ work: "The same with inProcessRunner", value: ms["in-process"] / ms["pi-durable"], atMost: 1 });
}

async function benchParallelTools(): Promise<void> {
  const job = { turns: 10, callsPerTurn: 4, toolMs: 100 };
  const ms = await race(
    { "pi-durable": timed(piDurable, job), ours: timed(sandboxed, job) },
    { rounds: 5, warmups: 1 },
  );
  const work = "Four 100 ms tools in one reply, against pi-durable";
  report({ work, value: ms.ours / ms["pi-durable"], atMost: 1.05, detail: ms });
}

async function benchDisk(): Promise<void> {
  const job = { turns: 200, callsPerTurn: 1, toolMs: 0 };
  const [ours, theirs] = [(await sample(sandboxed, job)).diskBytes, (await sample(piDurable, job)).diskBytes];
  const work = "Disk after 200 turns, against pi-durable";
  report({ work, value: ours / theirs, atMost: 1, detail: `${ours} and ${theirs} bytes` });
}

await benchTurns(200, { rounds: 7, warmups: 1 });
await benchTurns(1000, { rounds: 3, warmups: 0 });
await benchParallelTools();
await benchDisk();
await model.close();
