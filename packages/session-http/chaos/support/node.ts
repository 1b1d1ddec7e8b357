// One process of a product: a server in front of a fleet, a worker, or a server that hosts sessions itself.
// The agent is real pi, in this process. Its tool reports each of its runs to the suite.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { openPostgresStore } from "@fairlead/durable-outbox/postgres";
import { openFleet, startWorker } from "@fairlead/fleet";
import { inProcessRunner, openSession, type Session, type SessionOptions } from "@fairlead/live-session/host";
import { piAgent } from "@fairlead/live-session/pi";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { getRequestListener } from "@hono/node-server";
import { createSessionHandler } from "../../src/index.ts";

export interface NodeOptions {
  role: "front" | "worker" | "host";
  url: string;
  modelUrl: string;
  chargeUrl?: string;
  port?: number;
  /** By owner. A token costs 0.002. */
  budgets?: Record<string, number>;
}

const GRACE_MS = 30_000;
const {
  role,
  url,
  modelUrl,
  chargeUrl = "",
  port = 0,
  budgets = {},
} = JSON.parse(process.argv[2] ?? "") as NodeOptions;
process.on("disconnect", () => process.exit(1));
const store = await openPostgresStore({ url });

function open(
  request: Pick<SessionOptions, "name" | "owner" | "store" | "signal" | "takeOver" | "onEvent">,
): Promise<Session> {
  const { name, owner = "", signal, takeOver, onEvent } = request;
  return openSession({
    name,
    owner,
    store: request.store,
    signal,
    takeOver,
    onEvent,
    runner: inProcessRunner(piAgent()),
    upstream: httpUpstream({ api: "openai-chat", baseUrl: modelUrl }),
    model: { id: "m", maxOutputTokens: 200, price: { input: 2000, output: 2000 } },
    ownerBudget: { maxCost: budgets[owner] ?? 1e9 },
    approve: (call) => call.arguments.needsApproval !== true || { wait: true },
    tools: [
      {
        name: "charge",
        description: "Charges an order",
        inputSchema: {},
        async execute({ order }, { idempotencyKey, progress, signal: aborted }) {
          progress("charging");
          await fetch(chargeUrl, { method: "POST", signal: aborted, body: JSON.stringify({ order, idempotencyKey }) });
        },
      },
    ],
  });
}

const onEvent = (event: { type: string; message?: string }): void => {
  if (event.type === "warning") console.error(`${role}: ${event.message}`);
};
const terminated = once(process, "SIGTERM");
if (role === "worker") {
  const worker = await startWorker({ url, store, open, concurrency: 8, pollMs: 100, graceMs: GRACE_MS, onEvent });
  process.send?.(0);
  await terminated;
  await worker.close();
} else {
  const fleet = role === "front" ? await openFleet({ url, store }) : undefined;
  const handler = createSessionHandler({
    store,
    authenticate: (request) => request.headers.get("authorization")?.replace("Bearer ", ""),
    owner: (user) => user,
    ...(fleet ? { fleet, task: () => ({ leaseMs: 10_000 }) } : { open }),
    onEvent,
  });
  const listener = getRequestListener(handler.fetch, { overrideGlobalObjects: false });
  const server = createServer((request, response) => void listener(request, response));
  await once(server.listen(port, "127.0.0.1"), "listening");
  process.send?.((server.address() as AddressInfo).port);
  await terminated;
  server.close();
  await handler.close({ graceMs: GRACE_MS });
  server.closeAllConnections();
  await fleet?.close();
}
await store.close();
// Nothing may keep the process alive from here on.
process.channel?.unref();
