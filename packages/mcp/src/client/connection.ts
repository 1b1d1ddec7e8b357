import { pipeline } from "node:stream";
import { abortable, settlesWithin } from "@fairlead/internals";
import { Client, ProtocolError, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import manifest from "../../package.json" with { type: "json" };
import { describeError } from "../errors.ts";
import { copyingLines } from "../exact-copy.ts";
import { ChildTransport } from "./child-transport.ts";
import type { McpServerConfig } from "./config.ts";
import { type StartOptions, startServer } from "./start-server.ts";
import { httpTransport } from "./http-transport.ts";

const GOODBYE_MS = 1000;

export interface ConnectionOptions extends StartOptions {
  maxMessageBytes: number;
  startTimeoutMs: number;
}

export interface Connection {
  client: Client;
  /** Aborted when the server is gone. Its reason is a string that says why. */
  lost: AbortSignal;
  close(): Promise<void>;
}

/**
 * Over HTTP the newest protocol is tried first, since only it can cancel a call to a stateless server. Over stdio the
 * older one is, since some servers end on a first message that they do not know.
 */
export async function connect(
  config: McpServerConfig,
  options: ConnectionOptions,
  signal: AbortSignal,
): Promise<Connection> {
  if ("url" in config && config.type !== "sse") return open(config, "auto", options, signal);
  try {
    return await open(config, "legacy", options, signal);
  } catch (error) {
    if (!(error instanceof ProtocolError)) throw error;
    // A server of the newest protocol alone may refuse the old handshake with any code.
    return open(config, "auto", options, signal).catch(() => Promise.reject(error));
  }
}

async function open(
  config: McpServerConfig,
  mode: "auto" | "legacy",
  options: ConnectionOptions,
  signal: AbortSignal,
): Promise<Connection> {
  signal.throwIfAborted();
  const lost = new AbortController();
  const transport = createTransport(config, options, (error) => lost.abort(describeError(error)));
  const client = new Client({ name: "fairlead", version: manifest.version }, { versionNegotiation: { mode } });
  const farewell = (): string | undefined => (transport instanceof ChildTransport ? transport.farewell : undefined);
  client.onclose = () => lost.abort(farewell() ?? "the connection closed");
  const close = async (): Promise<void> => {
    if (transport instanceof StreamableHTTPClientTransport && !lost.signal.aborted) {
      await settlesWithin(transport.terminateSession(), GOODBYE_MS);
    }
    await transport.close();
  };
  try {
    await abortable(client.connect(transport, { signal, timeout: options.startTimeoutMs }), signal);
    return { client, lost: lost.signal, close };
  } catch (error) {
    const cause = error instanceof ProtocolError ? undefined : farewell();
    await transport.close();
    throw cause === undefined ? error : new Error(cause);
  }
}

function createTransport(
  config: McpServerConfig,
  options: ConnectionOptions,
  onBroken: (error: unknown) => void,
): Transport {
  if ("command" in config) {
    const child = startServer(config, options);
    const stdout = pipeline(child.stdout, copyingLines(options.maxMessageBytes), () => {});
    return new ChildTransport({ ...child, stdout }, options.maxMessageBytes);
  }
  return httpTransport(config, { maxMessageBytes: options.maxMessageBytes, onBroken });
}
