import { once } from "node:events";
import { lstatSync, rmSync } from "node:fs";
import { connect, createServer, type Server } from "node:net";
import { MAX_TIMER_MS } from "@fairlead/internals";
import type { Link } from "@fairlead/durable-outbox";
import type { Transport } from "@fairlead/frame-codec";
import { streamTransport } from "@fairlead/frame-codec/node";
import { invalid } from "../errors.ts";
import { type ServeOptions, serveSession } from "./serve.ts";

export interface ListenOptions extends ServeOptions {
  /** The Unix socket to make. Only this user can open it. */
  path: string;
  /** How long to go on with no host. Default 10 minutes. */
  lingerMs?: number;
}

/**
 * Serves a host that may lose its connection and come back. When a session ends, or another host connects, a fresh
 * one begins. Resolves once there has been no host for `lingerMs`, or `signal` aborts.
 */
export async function listenForHost({ path, lingerMs = 600_000, signal, ...options }: ListenOptions): Promise<void> {
  if (!(lingerMs >= 0)) throw invalid(`lingerMs must be 0 or more, not ${lingerMs}`);
  // Loaded here, so that a runner on stdio does not pay for it.
  const { openLink, openMemoryStore } = await import("@fairlead/durable-outbox");
  const abandoned = new AbortController();
  const ended = signal ? AbortSignal.any([signal, abandoned.signal]) : abandoned.signal;
  let timer: NodeJS.Timeout | undefined;
  const linger = (): void => {
    timer ??= setTimeout(() => abandoned.abort(), Math.min(lingerMs, MAX_TIMER_MS));
  };
  const stay = (): void => {
    clearTimeout(timer);
    timer = undefined;
  };
  let link: Link | undefined;
  /** A connection that came between two sessions. */
  let early: Transport | undefined;
  const server = createServer((socket) => {
    const transport = streamTransport(socket);
    if (link && !link.signal.aborted) return link.attach(transport);
    early?.destroy();
    early = transport;
  });
  await listenPrivately(server, path);
  try {
    while (!ended.aborted) {
      linger();
      await using store = openMemoryStore();
      link = await openLink({
        store,
        name: "host",
        closeTimeoutMs: 500,
        onEvent: ({ type }) => (type === "attached" ? stay() : linger()),
      });
      if (early) link.attach(early);
      early = undefined;
      await serveSession(link, { ...options, signal: ended, hello: { ...options.hello, transport: "socket" } });
    }
  } finally {
    stay();
    early?.destroy();
    server.close();
  }
}

async function listenPrivately(server: Server, path: string): Promise<void> {
  if (lstatSync(path, { throwIfNoEntry: false })?.isSocket() && !(await isListening(path))) rmSync(path);
  const mask = process.umask(0o077);
  try {
    server.listen(path);
  } finally {
    process.umask(mask);
  }
  await once(server, "listening");
}

/** A runner that was killed leaves its socket behind. */
async function isListening(path: string): Promise<boolean> {
  const probe = connect(path);
  return once(probe, "connect").then(
    () => Boolean(probe.destroy()),
    () => false,
  );
}
