import { once } from "node:events";
import { lstatSync } from "node:fs";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { type Link, openLink, openMemoryStore } from "@fairlead/durable-outbox";
import { streamTransport } from "@fairlead/frame-codec/node";
import { messageOf } from "@fairlead/internals";
import { z } from "zod";
import { parseOptions } from "../errors.ts";
import type { Runner, RunnerContext } from "./runner.ts";

const LONGEST_REDIAL_MS = 250;
/** The system silently truncates a longer socket path. */
const LONGEST_PATH_BYTES = 103;

export interface SocketRunnerOptions {
  /** Where the runner listens. */
  path: string;
  /** How long a runner may be out of reach before it counts as lost. Default 10 s. */
  reattachMs?: number;
}

const socketSchema = z.object({ path: z.string().min(1), reattachMs: z.number().nonnegative().optional() });

/** A runner that was started with `--listen`. A connection that breaks is made again, and no frame is lost or repeated. */
export function socketRunner(options: SocketRunnerOptions): Runner {
  parseOptions(socketSchema, options);
  return {
    isIrreplaceable: true,
    async start(context) {
      const { link, problem } = await dialRunner(options, context);
      return { transport: link, stop: () => Promise.resolve(problem()) };
    },
  };
}

/** Keeps a link attached to the socket until the link ends. `problem` says why it gave up, if it did. */
export async function dialRunner(
  { path, reattachMs = 10_000 }: SocketRunnerOptions,
  context: RunnerContext,
): Promise<{ link: Link; problem(): string | undefined }> {
  if (Buffer.byteLength(path) > LONGEST_PATH_BYTES) throw new Error(`${path} is too long a path for a Unix socket`);
  const store = openMemoryStore();
  let hasAttached = false;
  let problem: string | undefined;
  let attempts = 0;
  let detachedAt = performance.now();

  const dial = async (): Promise<void> => {
    const { signal } = link;
    while (!signal.aborted) {
      try {
        if (attempts++ > 0) await sleep(Math.min(5 * attempts, LONGEST_REDIAL_MS), undefined, { signal });
        if (performance.now() - detachedAt > reattachMs) return link.destroy();
        // The folder may be the sandbox's, which must not be able to point the host at another socket.
        if (!lstatSync(path).isSocket()) throw new Error("it is not a socket");
        const socket = connect(path);
        await once(socket, "connect");
        return link.attach(streamTransport(socket));
      } catch (error) {
        if (!signal.aborted) problem = `The runner cannot be reached at ${path}: ${messageOf(error)}`;
      }
    }
  };
  const link = await openLink({
    store,
    name: "runner",
    closeTimeoutMs: 500,
    onEvent(event) {
      if (event.type === "detached") {
        if (attempts === 0) detachedAt = performance.now();
        return void dial();
      }
      if (hasAttached) context.onReattached();
      [hasAttached, attempts, problem] = [true, 0, undefined];
    },
  });
  link.signal.addEventListener("abort", () => void store.close());
  void dial();
  return { link, problem: () => problem };
}
