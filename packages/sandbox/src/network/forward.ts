import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import type { Interceptor } from "./intercept.ts";
import type { ListenAddress } from "./namespace.ts";
import { MAX_CONNECTIONS, openRelay } from "./relay.ts";

/** Takes a connection, which is paused. It gives any further socket that must end with the sandbox. */
export type Accept = (inner: Socket) => Socket | void;

/** Gives the function that ends it. */
export function serve(listener: Server, accept: Accept): () => Promise<void> {
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true, noDelay: true, pauseOnConnect: true }, (inner) => {
    for (const socket of [inner, accept(inner) ?? []].flat())
      sockets.add(socket.on("error", () => {}).once("close", () => sockets.delete(socket)));
  });
  server.maxConnections = MAX_CONNECTIONS;
  server.on("error", () => {}); // A failed accept concerns only its client.
  server.listen(listener).unref();
  return async () => {
    const closed = once(server.close(), "close");
    // The proxy's library closes the far end of a tunnel through the user's proxy only if this end fails with an error.
    for (const socket of sockets) socket.destroy(new Error("The sandbox closed"));
    await closed;
  };
}

/** Joins each connection with a new one to the host's `address`. */
export function forwardTo(address: ListenAddress, interceptor: Interceptor | undefined): Accept {
  return (inner) => {
    if (interceptor?.covers(address.host, address.port))
      return interceptor.accept(inner, { ...address, isLocal: true });
    const { outer, start } = openRelay(inner, address);
    start();
    return outer;
  };
}
