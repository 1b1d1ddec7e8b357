// Both servers follow one SQLite journal, to which this process appends events of 200 characters.
// Followers: 1,000 connections from another process, which checks every id. The time runs from the first append until all
//   have the last event. The floor is a node:http server that encodes each event once and writes it to every response.
//   "One at a time" waits for all followers before the next append, so that no two events can share a write.
// Reconnecting: the client resumes 10 events before the end, on a new connection, and reads to the end.
import { fork } from "node:child_process";
import { once } from "node:events";
import { createServer, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { race, report, scratchDir } from "@fairlead/bench";
import type { Log } from "@fairlead/durable-outbox";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { readSession } from "@fairlead/live-session/host";
import { getRequestListener } from "@hono/node-server";
import { createSessionClient } from "../src/client.ts";
import { createSessionHandler } from "../src/index.ts";
import type { Order } from "./support/readers.ts";

const FOLLOWERS = 1000;
const EVENT = { type: "user_message", at: 1, messageId: "m", text: "x".repeat(200) };

const store = await openSqliteStore({ path: join(scratchDir(), "sessions.db") });
const handler = createSessionHandler({
  store,
  authenticate: () => true,
  authorize: () => true,
  open: () => Promise.reject(new Error("Nothing is opened here")),
});
const listener = getRequestListener(handler.fetch, { overrideGlobalObjects: false });
const ours = createServer((request, response) => void listener(request, response));
const responses = new Set<ServerResponse>();
const bare = createServer((_request, response) => {
  response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  responses.add(response.on("close", () => responses.delete(response)));
});
const [ourUrl, bareUrl] = [await listen(ours), await listen(bare)];
const readers = fork(join(import.meta.dirname, "support/readers.ts"));
readers.on("exit", (code) => code && process.exit(code));

async function listen(server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function journal(name: string, events: number): Promise<Log> {
  const log = await store.openLog(`session/${name}`);
  const opened = { type: "session_opened", at: 1, format: 3, name, api: "openai-chat", model: "m" };
  const usage = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };
  const records = [opened, ...Array.from({ length: events - 1 }, () => EVENT)];
  await log.appendAll(records, { cursor: { format: 3, status: "running", usage } });
  return log;
}

async function order(message: Order): Promise<void> {
  readers.send(message);
  await once(readers, "message");
}

const log = await journal("followed", 1);

async function broadcast(url: string, events: number, isPaced: boolean): Promise<number> {
  await order({ url: `${url}/sessions/followed/events`, followers: FOLLOWERS, after: log.head });
  const start = performance.now();
  for (let sent = 1; sent <= events; sent++) {
    const awaited = await log.append(EVENT);
    if (isPaced || sent === events) await order({ awaited });
  }
  const elapsed = performance.now() - start;
  await order({ leave: true });
  return elapsed;
}

async function relay(signal: AbortSignal): Promise<void> {
  for await (const event of readSession(store, "followed", { after: log.head, follow: true, signal })) {
    const frame = Buffer.from(`id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`);
    for (const response of responses) response.write(frame);
  }
}

for (const [pace, isPaced] of Object.entries({ "one at a time": true, "back to back": false })) {
  const times = await race(
    {
      ours: () => broadcast(ourUrl, 50, isPaced),
      bare() {
        const over = new AbortController();
        relay(over.signal).catch(() => {});
        return broadcast(bareUrl, 50, isPaced).finally(() => over.abort());
      },
    },
    { rounds: 5, warmups: 1 },
  );
  const work = `50 events to 1,000 followers, ${pace}, against a bare broadcast`;
  report({ work, value: times.ours / times.bare, atMost: 2, detail: times });
}

const client = createSessionClient({ url: ourUrl });
async function reconnect(events: number): Promise<void> {
  for await (const event of client.events(`of-${events}`, { after: events - 10 }))
    if ("seq" in event && event.seq === events) return;
}
for (const events of [1000, 100_000]) await journal(`of-${events}`, events);
const times = await race({ long: () => reconnect(100_000), short: () => reconnect(1000) }, { rounds: 41, warmups: 5 });
const work = "Reconnecting near the end of 100,000 events, against 1,000";
report({ work, value: times.long / times.short, atMost: 2, detail: times });

readers.disconnect();
await handler.close();
for (const server of [ours, bare]) server.close().closeAllConnections();
await store.close();
