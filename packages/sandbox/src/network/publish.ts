// Makes ports of the sandbox's loopback appear on the user's. Only a process that is in a network can connect there, so
// the host listens, and hands the sockets to a small one that has entered it. Commands cannot see that process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type Server } from "node:net";
import { abortable, codeOf, messageOf } from "@fairlead/internals";
import { SandboxError } from "../errors.ts";
import { MAX_CONNECTIONS } from "./relay.ts";

// A server that listens on "localhost" may have taken either address.
const DOORMAN = `
  const net = require("node:net");
  const options = { allowHalfOpen: true, noDelay: true };
  function join(outer, port, [host, ...others]) {
    const inner = net.connect({ ...options, host, port });
    const retry = () => (others.length > 0 && !outer.destroyed ? join(outer, port, others) : outer.resetAndDestroy());
    outer.once("close", (hadError) => hadError && inner.destroy());
    inner.once("error", retry).once("connect", () => {
      inner.off("error", retry).on("error", () => outer.resetAndDestroy());
      outer.pipe(inner).pipe(outer);
    });
  }
  process.on("message", (port, given) => {
    const server = net.createServer(options, (outer) => join(outer.on("error", () => {}), port, ["127.0.0.1", "::1"]));
    server.maxConnections = ${MAX_CONNECTIONS};
    server.on("error", () => {}).listen(given, () => process.send("listening"));
  });
  process.on("disconnect", () => process.exit());`;

interface Publication {
  ports: readonly number[];
  /** Runs the command that follows it in the sandbox's network. */
  enter: readonly [string, ...string[]];
  /** What the user calls the option. */
  label: string;
  signal: AbortSignal | undefined;
}

/** Gives the function that ends it. */
export async function publishPorts({ ports, enter, label, signal }: Publication): Promise<() => Promise<void>> {
  const [program, ...flags] = enter;
  const doorman = spawn(program, [...flags, process.execPath, "-e", DOORMAN], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const ended = new Promise<void>((resolve) => doorman.on("error", () => resolve()).once("exit", () => resolve()));
  const close = (): Promise<void> => {
    doorman.ref();
    doorman.kill("SIGKILL");
    return ended;
  };
  async function handOver(server: Server, port: number): Promise<void> {
    doorman.send(port, server);
    const isTaken = await abortable(Promise.race([once(doorman, "message"), ended]), signal);
    if (!isTaken) throw new Error("its relay did not start");
  }

  for (const port of new Set(ports)) {
    for (const host of ["127.0.0.1", "::1"]) {
      const server = createServer((early) => early.destroy());
      try {
        await once(server.listen(port, host), "listening");
        await handOver(server, port);
      } catch (cause) {
        // Many containers have no IPv6.
        if (host === "::1" && ["EADDRNOTAVAIL", "EAFNOSUPPORT"].includes(String(codeOf(cause)))) continue;
        await close();
        signal?.throwIfAborted();
        const isUsed = codeOf(cause) === "EADDRINUSE";
        const why = isUsed
          ? "something on this machine listens there. Stop it, or take another port"
          : messageOf(cause);
        throw new SandboxError(isUsed ? "port_in_use" : "spawn_failed", `Cannot honour ${label} ${port}: ${why}`, {
          cause,
        });
      } finally {
        server.close();
      }
    }
  }
  doorman.unref();
  doorman.channel?.unref();
  return close;
}
