import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import type { ListenAddress } from "./namespace.ts";

/** For the proxy, and for each forwarded port. Each connection costs the host two descriptors. */
export const MAX_CONNECTIONS = 256;

/** Joins each connection to `listener` with a new one to the host's `address`. Gives the function that ends it. */
export function serveForward(listener: Server, address: ListenAddress): () => Promise<void> {
  const sockets = new Set<Socket>();
  const options = { allowHalfOpen: true, noDelay: true };
  const server = createServer(options, (inner) => {
    const outer = connect({ ...address, ...options });
    for (const [from, to] of [
      [inner, outer],
      [outer, inner],
    ] as const) {
      sockets.add(from);
      from.once("close", () => sockets.delete(from));
      // A clean end would make a broken transfer look whole.
      from.on("error", () => (to.connecting || to.writableEnded ? to.destroy() : to.resetAndDestroy()));
      from.pipe(to);
    }
  });
  server.maxConnections = MAX_CONNECTIONS;
  server.on("error", () => {}); // A failed accept concerns only its client.
  server.listen(listener).unref();
  return async () => {
    const closed = once(server.close(), "close");
    for (const socket of sockets) socket.destroy();
    await closed;
  };
}
