import { connect } from "node:net";
import { createChannel, type Transport } from "@fairlead/frame-codec";
import { streamTransport } from "@fairlead/frame-codec/node";
import { alive, dial, STALL_MS } from "../protocol/sharing.ts";
import type { AgentFactory } from "./adapter.ts";
import { type ServeOptions, serveSession } from "./serve.ts";

/**
 * Serves many sessions of one host in this process, for `commandRunner` with `shared`. `path` is the socket that the
 * host named after `--shared`. Resolves when the host has gone.
 */
export async function serveSessions(
  control: Transport,
  { path, ...options }: ServeOptions & { path: string },
): Promise<void> {
  const channel = createChannel(control, { keepaliveMs: STALL_MS / 5, onError: (error) => options.onError?.(error) });
  const agent: AgentFactory = (setup) => {
    if (Object.keys(setup.files).length > 0) throw new Error("A shared runner takes no files of a session");
    return options.agent(setup);
  };
  const hello = { ...options.hello, transport: "socket" };
  channel.on(dial, () => void serveSession(streamTransport(connect(path)), { ...options, agent, hello }));
  channel.handle(alive, () => ({}));
  await channel.closed;
}
