import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { openMemoryStore, type Store } from "@fairlead/durable-outbox";
import {
  inProcessRunner,
  openSession,
  readSession,
  type SessionEvent,
  type SessionOptions,
} from "@fairlead/live-session/host";
import { piAgent } from "@fairlead/live-session/pi";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { type Script, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { until } from "@fairlead/testkit";
import { defineTool } from "@fairlead/tool-stream";
import { serve } from "@hono/node-server";
import { onTestFinished } from "vitest";
import { z } from "zod";
import { createSessionClient } from "../../src/client.ts";
import { createSessionHandler, type SessionHandlerOptions } from "../../src/index.ts";

export const call = (name: string, input: object = {}) => ({ toolCalls: [{ name, arguments: input }] });
export const never = (_request: unknown, { signal }: { signal: AbortSignal }) => once(signal, "abort").then(() => "");
export const seqs = (events: SessionEvent[]) => events.flatMap((event) => ("seq" in event ? event.seq : []));

/** The logs in a store, but for those that say how far a removed session's numbers went. */
export const leftIn = async (store: Store) => (await store.list()).filter(({ name }) => !name.startsWith("removed/"));

export function own<T extends { close(): Promise<void> }>(resource: T) {
  onTestFinished(() => resource.close());
  return resource;
}

export async function takeUntil(
  events: AsyncIterable<SessionEvent>,
  isLast: string | ((event: SessionEvent) => boolean),
) {
  const seen: SessionEvent[] = [];
  for await (const event of events) {
    seen.push(event);
    if (typeof isLast === "string" ? event.type === isLast : isLast(event)) break;
  }
  return seen;
}

/** Real pi in this process, against a scripted model. The tool `pay` waits for approval. */
export async function setUp(script: Script = () => "done", store: Store = openMemoryStore()) {
  const model = own(await startScriptedModel({ script }));
  const paid: unknown[] = [];
  const pay = defineTool({
    name: "pay",
    description: "Pays",
    input: z.object({ sum: z.number().optional() }),
    execute: (input) => (paid.push(input), "receipt"),
  });
  const open = (options: Partial<SessionOptions>) =>
    openSession({
      store,
      runner: inProcessRunner(piAgent()),
      upstream: httpUpstream({ api: "openai-chat", baseUrl: model.baseUrl }),
      model: "m",
      tools: [pay],
      approve: ({ name }) => name !== "pay" || { wait: true },
      ...options,
    });
  const stored = (name = "s") => Array.fromAsync(readSession(store, name));

  /** A handler behind a real HTTP server. A user's token is their name. */
  async function start(options: Partial<SessionHandlerOptions<string>> = {}, port = 0) {
    const warnings: string[] = [];
    const handler = createSessionHandler<string>({
      store,
      authenticate: (request) => request.headers.get("authorization")?.replace("Bearer ", ""),
      authorize: () => true,
      open: options.fleet ? undefined : ({ name, owner, takeOver, signal }) => open({ name, owner, takeOver, signal }),
      onEvent: ({ message }) => warnings.push(message),
      ...options,
    });
    const server = serve({ fetch: handler.fetch, hostname: "127.0.0.1", port, overrideGlobalObjects: false }) as Server;
    await once(server, "listening");
    const address = server.address() as AddressInfo;
    const url = `http://127.0.0.1:${address.port}${options.basePath ?? ""}`;
    const client = createSessionClient({ url, token: "ada" });
    return own({
      handler,
      server,
      url,
      port: address.port,
      client,
      warnings,
      reaches: (status: string, name = "s") =>
        until(() => client.inspect(name).then((session) => session.status === status && session)),
      raw: (path: string, init: RequestInit = {}) =>
        fetch(url + path, { ...init, headers: { authorization: "Bearer ada", ...(init.headers as object) } }),
      async close() {
        server.close();
        server.closeAllConnections();
        await handler.close();
      },
    });
  }
  const count = async (type: string, name = "s") => (await stored(name)).filter((event) => event.type === type).length;
  return { store, model, pay, paid, open, stored, count, start };
}

/** A journal that this test writes, as a host in another process would. */
export async function writeJournal(store: Store, name: string) {
  const log = own(await store.openLog(`session/${name}`));
  await log.append({ type: "session_opened", at: 1, format: 3, name, api: "openai-chat", model: "m" });
  return {
    say: (text = "") => log.append({ type: "user_message", at: 1, messageId: "m", text }),
    /** A record that is no event. */
    note: () => log.append({ type: "snapshot", at: 1, id: "x" }),
  };
}
