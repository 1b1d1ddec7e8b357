// A product with many users, on Postgres. Start any number of `node product.ts server` and `node product.ts worker`.
// Each user has sessions of their own, a monthly budget and a fair share of the workers, and approves each refund.
import { once } from "node:events";
import { openPostgresStore } from "@fairlead/durable-outbox/postgres";
import { openFleet, startWorker, type TaskContext } from "@fairlead/fleet";
import { liveRunnerCommand } from "@fairlead/live-runner";
import { commandRunner, openSession, type Session, type SessionToolContext } from "@fairlead/live-session/host";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { createSessionHandler } from "@fairlead/session-http";
import { defineTool, type ToolContext } from "@fairlead/tool-stream";
import { serve } from "@hono/node-server";
import { z } from "zod";

const { DATABASE_URL: url = "", OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: apiKey, REFUNDS_URL = "" } = process.env;
const { MODEL = "gpt-5.6-sol", PORT = "8080", USERS = "{}" } = process.env;
// Such as USERS='{"a-long-secret":"ada"}'. A real product asks its own sign-in here.
const users = new Map(Object.entries(JSON.parse(USERS) as Record<string, string>));
const terminated = once(process, "SIGTERM");
const store = await openPostgresStore({ url });

function open({ name, owner, store, onEvent, signal }: TaskContext): Promise<Session> {
  const refund = defineTool({
    name: "refund",
    description: "Refunds one of the user's orders",
    input: z.object({ order: z.string() }),
    // After a crash it is run again with the same key, so the payment service refunds once.
    idempotent: true,
    async execute({ order }, { idempotencyKey, signal }: ToolContext & SessionToolContext) {
      const request = { method: "POST", headers: { "idempotency-key": idempotencyKey }, signal };
      return (await fetch(REFUNDS_URL, { ...request, body: JSON.stringify({ owner, order }) })).text();
    },
  });
  return openSession({
    name,
    owner,
    store,
    onEvent,
    signal,
    runner: commandRunner(liveRunnerCommand()),
    upstream: httpUpstream({ api: "openai-responses", baseUrl, apiKey }),
    model: MODEL,
    tools: [refund],
    approve: (call) => call.name !== "refund" || { wait: true },
    ownerBudget: { maxTotalTokens: 1_000_000, period: () => new Date().toISOString().slice(0, 7) },
  });
}

const onEvent = (event: { type: string }): unknown => event.type === "warning" && console.error(event);
if (process.argv[2] === "worker") {
  const worker = await startWorker({ url, store, open, onEvent, concurrency: 16, maxTasksPerOwner: 4 });
  await terminated;
  await worker.close();
} else {
  const fleet = await openFleet({ url, store });
  const handler = createSessionHandler({
    store,
    fleet,
    authenticate: (request) => users.get(request.headers.get("authorization")?.replace("Bearer ", "") ?? ""),
    owner: (user) => user,
    onEvent,
  });
  const server = serve({ fetch: handler.fetch, hostname: "127.0.0.1", port: Number(PORT) }, ({ port }) =>
    console.log(port),
  );
  await terminated;
  server.close();
  await handler.close({ graceMs: 10_000 });
  await fleet.close();
}
await store.close();
