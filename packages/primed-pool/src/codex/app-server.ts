import { abortable, settlesWithin } from "@fairlead/internals";
import { z } from "zod";
import type { CliProcess, Launch, Launcher } from "../cli/launcher.ts";
import { DecisionError } from "../errors.ts";
import type { RuntimeHost } from "../runtime.ts";
import { readLimits } from "./wire.ts";

const rpcFrame = z.object({
  id: z.union([z.number(), z.string()]).optional(),
  method: z.string().optional(),
  params: z.looseObject({ threadId: z.string().nullish() }).nullish(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});

export interface ThreadListener {
  onNotice(method: string, params: unknown): void;
  /** The server asked for an approval or an answer, which only a tool needs. It has been refused. */
  onRequest(method: string): void;
  onEnd(error: DecisionError): void;
}

/** How long an abandoned request may stay unanswered before the server counts as hung. */
const HUNG_AFTER_MS = 5000;

/** A connection to one `codex app-server`, which all threads share. */
export class AppServer {
  readonly ended: Promise<unknown>;
  readonly #process: CliProcess;
  readonly #host: RuntimeHost;
  readonly #pending = new Map<number | string, PromiseWithResolvers<unknown>>();
  readonly #threads = new Map<string, ThreadListener>();
  #nextId = 1;
  #failure: DecisionError | undefined;

  constructor(launcher: Launcher, host: RuntimeHost, args: string[], launch: Launch) {
    this.#host = host;
    this.#process = launcher.start(["app-server", "--listen", "stdio://", ...args], launch, (frame) =>
      this.#receive(frame),
    );
    this.ended = this.#process.ended.then((error) => {
      this.#failure = error;
      for (const request of this.#pending.values()) request.reject(error);
      for (const thread of this.#threads.values()) thread.onEnd(error);
    });
  }

  get failure(): DecisionError | undefined {
    return this.#failure;
  }

  async request(method: string, params?: object): Promise<unknown> {
    if (this.#failure) throw this.#failure;
    const id = this.#nextId++;
    const reply = Promise.withResolvers<unknown>();
    this.#process.send({ id, method, params });
    this.#pending.set(id, reply);
    return reply.promise;
  }

  notify(method: string): void {
    this.#process.send({ method });
  }

  listen(threadId: string, listener: ThreadListener): () => void {
    this.#threads.set(threadId, listener);
    return () => void this.#threads.delete(threadId);
  }

  /** Waits for clean-up work. A server that does not finish it is stopped, which is the only other way to end a turn. */
  async orRestart(work: Promise<unknown>): Promise<void> {
    if (!(await settlesWithin(work, HUNG_AFTER_MS))) await this.#process.terminate();
  }

  /** For a request that creates something: if the caller has left by the time it is answered, `undo` gets the result. */
  async create<T>(creating: Promise<T>, signal: AbortSignal, undo: (created: T) => Promise<unknown>): Promise<T> {
    try {
      return await abortable(creating, signal);
    } catch (error) {
      if (signal.aborted) await this.orRestart(creating.then(undo));
      throw error;
    }
  }

  stop(): Promise<void> {
    return this.#process.stop();
  }

  #receive(raw: unknown): void {
    const frame = rpcFrame.safeParse(raw).data;
    if (!frame) return;
    const { id, method, params } = frame;
    const thread = this.#threads.get(params?.threadId ?? "");
    if (method && id !== undefined) {
      this.#process.send({ id, error: { code: -32601, message: "Decisions are text only." } });
      thread?.onRequest(method);
    } else if (method === "account/rateLimits/updated") {
      const report = readLimits(params);
      if (report && (report.blocked || report.windows.length > 0)) this.#host.reportLimits(report);
    } else if (method) {
      thread?.onNotice(method, params);
    } else if (id !== undefined) {
      if (frame.error) this.#pending.get(id)?.reject(new DecisionError("native_failed", frame.error.message));
      else this.#pending.get(id)?.resolve(frame.result);
      this.#pending.delete(id);
    }
  }
}
