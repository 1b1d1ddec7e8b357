import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "@fairlead/internals";
import { BridgeError } from "../errors.ts";

/** Gives the server's origin. If `serve` rejects, its connection is dropped, as all are by `stop`. */
export async function serveOnLoopback(
  port: number,
  serve: (request: IncomingMessage, response: ServerResponse) => Promise<void>,
): Promise<{ url: string; stop(this: void): Promise<void> }> {
  // Loaded here, so that a program that needs no port does not pay for it.
  const { createServer } = process.getBuiltinModule("node:http");
  // The client decides when an idle connection ends, so that it never sends on one that is being closed.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
  try {
    await new Promise<void>((resolve, reject) => {
      server.on("error", reject).listen({ port, host: "127.0.0.1", backlog: 4096 }, resolve);
    });
  } catch (cause) {
    throw new BridgeError("listen_failed", `Cannot listen on port ${port}: ${messageOf(cause)}`, { cause });
  }
  const stop = (): Promise<void> => new Promise((resolve) => server.close(() => resolve()).closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, stop };
}
