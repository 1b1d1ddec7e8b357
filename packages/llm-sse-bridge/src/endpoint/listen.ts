import type { Server } from "node:http";
import { messageOf } from "@fairlead/internals";
import { BridgeError } from "../errors.ts";

export async function listenOnLoopback(server: Server, port: number): Promise<void> {
  try {
    await new Promise<void>((resolve, reject) => {
      server.on("error", reject).listen({ port, host: "127.0.0.1", backlog: 4096 }, resolve);
    });
  } catch (cause) {
    throw new BridgeError("listen_failed", `Cannot listen on port ${port}: ${messageOf(cause)}`, { cause });
  }
}
