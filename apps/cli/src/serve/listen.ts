import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setImmediate } from "node:timers/promises";
import { describeError, UsageError } from "@fairlead/cli-kit";
import { getRequestListener } from "@hono/node-server";

/** Longer than a stream's heartbeat, so that only a client which has stopped reading is cut off. */
const SILENT_SOCKET_MS = 120_000;
const SPARE_CONNECTIONS = 1024;

interface Listener extends AsyncDisposable {
  url: string;
  /** Frees the port for the next server. Requests that are under way are still answered. */
  stopAccepting(): void;
}

export async function listen(
  fetch: (request: Request) => Response | Promise<Response>,
  { port, maxStreams }: { port: number; maxStreams: number },
): Promise<Listener> {
  // The providers' clients share this process, and must keep Node's own Request and Response.
  const listener = getRequestListener(fetch, { overrideGlobalObjects: false });
  const server = createServer({ requestTimeout: 60_000, headersTimeout: 20_000 }, (incoming, outgoing) => {
    // The idle timeout is for a stalled client, so it must not cut off a slow answer, such as to a fork of a large
    // folder.
    outgoing.setTimeout(SILENT_SOCKET_MS, () => outgoing.headersSent && outgoing.destroy());
    if (!server.listening) outgoing.setHeader("connection", "close");
    void listener(incoming, outgoing);
  });
  server.maxConnections = maxStreams + SPARE_CONNECTIONS;
  await once(server.listen({ port, host: "127.0.0.1", backlog: 4096 }), "listening").catch((cause: unknown) => {
    throw new UsageError(`Port ${port} cannot be used: ${describeError(cause)}. Give another --port, or 0`, { cause });
  });
  const closed = new Promise((resolve) => server.once("close", resolve));
  const stopAccepting = (): void => {
    if (server.listening) server.close();
  };
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stopAccepting,
    async [Symbol.asyncDispose]() {
      stopAccepting();
      // The last answers are written a turn after the handler has given them.
      await setImmediate();
      server.closeAllConnections();
      await closed;
    },
  };
}
