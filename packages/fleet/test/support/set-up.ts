import type { Store } from "@fairlead/durable-outbox";
import { openPostgresStore } from "@fairlead/durable-outbox/postgres";
import { transportPair } from "@fairlead/frame-codec";
import { openSession, readSession, type Runner, type SessionOptions } from "@fairlead/live-session/host";
import { piAgent } from "@fairlead/live-session/pi";
import { serveSession } from "@fairlead/live-session/runner";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { type Script, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { until } from "@fairlead/testkit";
import { type Postgres } from "@fairlead/testkit/postgres";
import pg from "pg";
import { onTestFinished } from "vitest";
import { openFleet, startWorker, type WorkerEvent, type WorkerOptions } from "../../src/index.ts";

/** Real pi, in this process. Workers that die are tested with the command. */
export const runner: Runner = {
  async start() {
    const [ours, theirs] = transportPair();
    const served = serveSession(theirs, { agent: piAgent() });
    return { transport: ours, stop: () => served.then(() => undefined) };
  },
};

/** As if the worker had been silent for its whole lease. */
export const EXPIRE = "UPDATE fairlead_queue.job SET state = 'retry' WHERE state = 'active'";

export async function setUpFleet(server: Postgres, script: Script = () => "done", dump = "") {
  const own = <T extends { close(): Promise<void> }>(resource: T) => (onTestFinished(() => resource.close()), resource);
  const url = await server.createDatabase();
  async function sql(text: string) {
    const client = new pg.Client(url);
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }
  if (dump) await sql(dump);
  const store = own(await openPostgresStore({ url }));
  const fleet = own(await openFleet({ url, store }));
  const model = own(await startScriptedModel({ script }));
  const upstream = httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl });
  const open = (task: Partial<SessionOptions>) =>
    openSession({ store, runner, upstream, model: "m", maxModelAttempts: 2, retryDelayMs: 1, ...task });
  const events: WorkerEvent[] = [];
  return {
    url,
    store,
    fleet,
    model,
    open,
    events,
    worker: async (options: Partial<WorkerOptions> = {}) =>
      own(await startWorker({ url, store, open, pollMs: 20, onEvent: (event) => events.push(event), ...options })),
    reaches: (status: string, name = "t") =>
      until(() => fleet.get(name).then((task) => task.status === status && task)),
    messages: async (name = "t") =>
      (await Array.fromAsync(readSession(store, name))).flatMap((event) =>
        event.type === "user_message" ? event.text : [],
      ),
    sql,
  };
}

/** The store's methods, for a test that replaces one of them. */
export function bound(store: Store): Store {
  const methods = ["openLog", "read", "stat", "list", "delete", "close", Symbol.asyncDispose] as const;
  return Object.fromEntries(methods.map((method) => [method, store[method].bind(store)]));
}
