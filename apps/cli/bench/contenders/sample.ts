// One sample of one contender, in a process of its own. It takes a `Job` as JSON, and prints a `Sample`.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cpuMsOf, megabytesOf, scratchDir } from "@fairlead/bench";
import { urlOf } from "../idle-model.ts";

export interface Job {
  contender: "fairlead" | "pi-durable";
  origin: string;
  sessions: number;
  turns: number;
  calls: number;
  toolMs: number;
}

/** For all the sessions together. */
export type Sample = Record<"ms" | "cpuMs" | "megabytes" | "diskBytes", number>;

const WARMING_TURNS = 10;
const job = JSON.parse(process.argv[2] ?? "") as Job;
const { contender } = await (job.contender === "fairlead" ? import("./fairlead.ts") : import("./pi-durable.ts"));
const folder = scratchDir();
let toolCalls = 0;
const host = await contender(folder, async () => {
  toolCalls++;
  if (job.toolMs > 0) await sleep(job.toolMs);
  return randomBytes(3024).toString("base64").replace(/.{63}/g, "$&\n");
});
const open = (name: string, runs: number[]) =>
  host.open(name, urlOf(job.origin, `${process.pid}-${name}`, { runs, calls: job.calls }));

const first = await open("first", [WARMING_TURNS, job.turns]);
await first.prompt("warm up");
// One session goes on from its warm-up. Many are new ones, whose opening counts.
if (job.sessions > 1) await first.close();
toolCalls = 0;
const before = { ms: performance.now(), cpuMs: cpuMsOf(process.pid) };
const conversations = await Promise.all(
  Array.from({ length: job.sessions }, async (_, at) => {
    const conversation = job.sessions > 1 ? await open(`s${at}`, [job.turns]) : first;
    await conversation.prompt("go");
    return conversation;
  }),
);
const used = {
  ms: performance.now() - before.ms,
  cpuMs: cpuMsOf(process.pid) - before.cpuMs,
  megabytes: megabytesOf(process.pid),
};
assert.equal(toolCalls, job.sessions * job.turns * job.calls);
await Promise.all(conversations.map((conversation) => conversation.close()));
await host.close?.();
const diskBytes = readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
console.log(JSON.stringify({ ...used, diskBytes } satisfies Sample));
