// Both servers follow one SQLite journal, to which this process appends events of 200 characters.
// Followers: 1,000 connections from another process, which checks every id. The time runs from the first append until all
//   have the last event. The floor is a node:http server that encodes each event once and writes it to every response.
//   Each append waits until all followers have the one before, so that no two events can share a write.
import { fork } from "node:child_process";
import { once } from "node:events";
import { createServer, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { race, report, scratchDir } from "@fairlead/bench";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { readSession } from "@fairlead/live-session/host";
import { getRequestListener } from "@hono/node-server";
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

async function order(message: Order): Promise<void> {
  readers.send(message);
  await once(readers, "message");
}

const log = await store.openLog("session/followed");
const opened = { type: "session_opened", at: 1, format: 3, name: "followed", api: "openai-chat", model: "m" };
const usage = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };
await log.appendAll([opened], { cursor: { format: 3, status: "running", usage } });

async function broadcast(url: string, events: number): Promise<number> {
  await order({ url: `${url}/sessions/followed/events`, followers: FOLLOWERS, after: log.head });
  const start = performance.now();
  for (let sent = 1; sent <= events; sent++) await order({ awaited: await log.append(EVENT) });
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

const times = await race(
  {
    ours: () => broadcast(ourUrl, 50),
    bare() {
      const over = new AbortController();
      relay(over.signal).catch(() => {});
      return broadcast(bareUrl, 50).finally(() => over.abort());
    },
  },
  { rounds: 5, warmups: 1 },
);
const work = "50 events to 1,000 followers, one at a time, against a bare broadcast";
report({ work, value: times.ours / times.bare, atMost: 2, detail: times });

readers.disconnect();
await handler.close();
for (const server of [ours, bare]) server.close().closeAllConnections();
await store.close();
