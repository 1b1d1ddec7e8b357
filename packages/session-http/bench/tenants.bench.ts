// Listing: GET /sessions for one owner, through the handler and with no network. The other sessions are written directly,
//   20 to an owner, with the same logs as real ones.
// Fairness: how many of another owner's tasks start between a task's submission and its own start, on a worker with four slots.
// Words: from the model's sending of a reply until a client has its first word. A server that hosts the session, against a
//   worker with another server in front. Each is a process of its own.
import { hash } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { median, race, report, scratchDir } from "@fairlead/bench";
import type { Store } from "@fairlead/durable-outbox";
import { openPostgresStore } from "@fairlead/durable-outbox/postgres";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { openFleet, startWorker } from "@fairlead/fleet";
import { inProcessRunner, openSession } from "@fairlead/live-session/host";
import { piAgent } from "@fairlead/live-session/pi";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { hasPostgres, type Postgres, startPostgres } from "@fairlead/testkit/postgres";
import pg from "pg";
import { startNode } from "../chaos/support/start-node.ts";
import { createSessionClient } from "../src/client.ts";
import { createSessionHandler } from "../src/index.ts";

const usage = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };

async function fill(store: Store, sessions: number): Promise<void> {
  async function add(index: number): Promise<void> {
    const [name, owner] = [`s${index}`, `owner-${index % (sessions / 20)}`];
    const entry = `owner/${hash("sha256", owner, "base64url").slice(0, 22)}/${name}`;
    const [journal, indexed] = await Promise.all([store.openLog(`session/${name}`), store.openLog(entry)]);
    const opened = { type: "session_opened", at: 1, format: 4, name, owner, api: "openai-chat", model: "m" };
    await journal.appendAll([opened], { cursor: { format: 4, status: "idle", usage, owner, openedSeq: 1 } });
    await Promise.all([journal.close(), indexed.close()]);
  }
  for (let start = 0; start < sessions; start += 100)
    await Promise.all(Array.from({ length: 100 }, (_, offset) => add(start + offset)));
}

/** Through the store, this would take many minutes. So the rows of the first 100 sessions are copied under other names. */
async function fillPostgres(postgres: Postgres, sessions: number): Promise<Store> {
  const url = await postgres.createDatabase();
  const store = await openPostgresStore({ url });
  await fill(store, 100);
  const client = new pg.Client(url);
  await client.connect();
  await client.query(
    `INSERT INTO fairlead.logs (name, writer, head, cursor)
     SELECT regexp_replace(name, '/', '/' || left(md5(n::text), 4)) || '.' || n, '', head, cursor
     FROM fairlead.logs, generate_series(2, $1) n`,
    [sessions / 100],
  );
  await client.query("ANALYZE");
  await client.end();
  return store;
}

async function fillSqlite(sessions: number): Promise<Store> {
  const store = await openSqliteStore({ path: join(scratchDir(), "sessions.db"), durability: "process" });
  await fill(store, sessions);
  return store;
}

async function listing(kind: string, open: (sessions: number) => Promise<Store>): Promise<void> {
  const servers = [];
  for (const sessions of [100_000, 100]) {
    const store = await open(sessions);
    const refuse = (): Promise<never> => Promise.reject(new Error("Nothing is opened here"));
    const handler = createSessionHandler({ store, authenticate: () => "owner-1", owner: (user) => user, open: refuse });
    const client = createSessionClient({ url: "http://localhost", fetch: handler.fetch });
    const list = async (): Promise<void> => {
      if ((await client.list()).sessions.length !== 20) throw new Error("The listing is wrong");
    };
    servers.push({ list, close: () => handler.close().then(() => store.close()) });
  }
  const [many, few] = servers as [(typeof servers)[0], (typeof servers)[0]];
  const times = await race({ many: many.list, few: few.list }, { rounds: 101, warmups: 20, collects: false });
  const work = `Listing one owner's 20 sessions among 100,000, against among 100, on ${kind}`;
  report({ work, value: times.many / times.few, atMost: 2, detail: times });
  for (const server of servers) await server.close();
}

async function fairness(url: string): Promise<void> {
  const model = await startScriptedModel({ script: () => ({ text: "done", delayMs: 200 + 400 * Math.random() }) });
  const store = await openPostgresStore({ url });
  const fleet = await openFleet({ url, store });
  await fleet.submit(
    Array.from({ length: 1000 }, (_, index) => ({ name: `busy-${index}`, owner: "busy", text: "go" })),
  );
  const upstream = httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl });
  const taken: string[] = [];
  const worker = await startWorker({
    url,
    store,
    open(task) {
      taken.push(task.name);
      const { name, owner, onEvent, signal } = task;
      const runner = inProcessRunner(piAgent());
      return openSession({ name, owner, store: task.store, onEvent, signal, runner, upstream, model: "m" });
    },
  });
  const slots: number[] = [];
  for (let round = 0; round < 15; round++) {
    await sleep(500);
    const name = `other-${round}`;
    await fleet.submit([{ name, owner: name, text: "go" }]);
    const before = taken.length;
    while (!taken.includes(name)) await sleep(5);
    slots.push(Math.max(1, taken.indexOf(name) + 1 - before));
  }
  const work = "Freed slots until one owner's task starts, behind another's 1,000";
  report({ work, value: median(slots), unit: "", atMost: 1, detail: `at most ${Math.max(...slots)}` });
  await worker.close();
  await Promise.all([fleet.close(), store.close(), model.close()]);
}

async function words(postgres: Postgres): Promise<void> {
  let sentAt = 0;
  const model = await startScriptedModel({
    async script() {
      await sleep(100);
      sentAt = performance.now();
      return { text: "one two three four", chunkChars: 64, chunkDelayMs: 30 };
    },
  });
  const [own, shared] = [await postgres.createDatabase(), await postgres.createDatabase()];
  const host = await startNode({ role: "host", url: own, modelUrl: model.baseUrl });
  const front = await startNode({ role: "front", url: shared, modelUrl: model.baseUrl });
  const worker = await startNode({ role: "worker", url: shared, modelUrl: model.baseUrl });
  const over = new AbortController();
  async function contender(url: string): Promise<() => Promise<number>> {
    const client = createSessionClient({ url, token: "ada" });
    await client.create({ name: "s", message: "go" });
    const events = client.events("s", { signal: over.signal });
    async function untilResult(): Promise<number> {
      let delayMs = Number.POSITIVE_INFINITY;
      for (let next = await events.next(); !next.done && next.value.type !== "result"; next = await events.next())
        if (next.value.type === "text_delta") delayMs = Math.min(delayMs, performance.now() - sentAt);
      return delayMs;
    }
    await untilResult();
    return () => Promise.all([untilResult(), client.send("s", "more")]).then(([delayMs]) => delayMs);
  }
  const times = await race({ host: await contender(host.url), worker: await contender(front.url) }, { warmups: 2 });
  const work = "A word from a worker through another server, against from the host itself";
  report({ work, value: times.worker - times.host, unit: " ms more", atMost: 100, detail: times });
  over.abort();
  await Promise.all([host, front, worker].map((node) => node.stop("SIGTERM")));
  await model.close();
}

await listing("SQLite", fillSqlite);
if (hasPostgres()) {
  const postgres = await startPostgres();
  await listing("Postgres", (sessions) => fillPostgres(postgres, sessions));
  await words(postgres);
  await fairness(await postgres.createDatabase());
  await postgres.close();
} else console.log("The rest is skipped, since PostgreSQL is not installed");
