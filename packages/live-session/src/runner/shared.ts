import { once } from "node:events";
import { connect } from "node:net";
import { createChannel, type Transport } from "@fairlead/frame-codec";
import { streamTransport } from "@fairlead/frame-codec/node";
import { alive, dial, STALL_MS } from "../protocol/sharing.ts";
import { endsWithin } from "../protocol/slow-checks.ts";
import type { AgentFactory } from "./adapter.ts";
import { type ServeOptions, serveSession } from "./serve.ts";

/** How long one session's doubtful work may hold the others up. A false alarm only costs that session a process. */
const BRIEF_MS = 100;

/**
 * Serves many sessions of one host in this process, for `commandRunner` with `shared`. `path` is the socket that the
 * host named after `--shared`. Resolves when the host has gone, or its socket has.
 */
export async function serveSessions(
  control: Transport,
  { path, ...options }: ServeOptions & { path: string },
): Promise<void> {
  const channel = createChannel(control, { keepaliveMs: STALL_MS / 5, onError: (error) => options.onError?.(error) });
  const hello = { ...options.hello, transport: "socket" };
  channel.on(dial, () => {
    const socket = connect(path);
    // The host would wait in vain for this session and each later one. It recovers all from the end of the process.
    once(socket, "connect").catch(() => channel.close());
    const tryBriefly = (work: () => unknown): void => {
      // The agent may try call after call before it hears that the socket is gone.
      if (!socket.destroyed && endsWithin(BRIEF_MS, work)) return;
      // The host takes this for a lost runner, and gives the session one with fewer sharers, or none.
      socket.destroy();
      throw new Error("The session has left its shared runner");
    };
    const agent: AgentFactory = (setup) => {
      if (Object.keys(setup.files).length > 0) throw new Error("A shared runner takes no files of a session");
      return options.agent({ ...setup, tryBriefly });
    };
    void serveSession(streamTransport(socket), { ...options, agent, hello });
  });
  channel.handle(alive, () => ({}));
  await channel.closed;
}
