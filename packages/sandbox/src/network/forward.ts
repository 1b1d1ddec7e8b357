import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import type { Interceptor } from "./intercept.ts";
import type { ListenAddress } from "./namespace.ts";
import { MAX_CONNECTIONS, openRelay } from "./relay.ts";

/** Joins each connection to `listener` with a new one to the host's `address`. Gives the function that ends it. */
export function serveForward(listener: Server, address: ListenAddress, interceptor?: Interceptor): () => Promise<void> {
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (inner) => {
    if (interceptor?.covers(address.host, address.port))
      return interceptor.accept(inner, { ...address, isLocal: true });
    const { outer, start } = openRelay(inner, address);
    for (const socket of [inner, outer]) sockets.add(socket.once("close", () => sockets.delete(socket)));
    start();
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
