import { randomBytes } from "node:crypto";
import { openMemoryStore, type Store } from "@fairlead/durable-outbox";
import { abortable } from "@fairlead/internals";
import { SessionError } from "../errors.ts";
import { Journal } from "../journal/journal.ts";
import { JOURNAL_FORMAT, type RunResult, type SessionUsage } from "../journal/records.ts";
import { resolveOptions, type SessionOptions, type Settings } from "./options.ts";
import { Runs } from "./runs.ts";

export interface Session extends AsyncDisposable {
  readonly name: string;
  /** True if there was already a conversation under this name. */
  readonly isResumed: boolean;
  readonly status: "idle" | "running" | "closed";
  /** Totals for the whole session, earlier hosts included. */
  readonly usage: SessionUsage;
  /** Aborted with a `SessionError` when the session closes, is taken over, or cannot be journalled. */
  readonly signal: AbortSignal;
  /**
   * Sends a message and resolves with the result of the run that deals with it. Aborting `signal` aborts that run.
   * A run that fails still resolves, with its `reason`; this rejects only if the session itself has ended.
   */
  prompt(text: string, options?: { signal?: AbortSignal }): Promise<RunResult>;
  /**
   * Starts a run, or steers the one under way. Resolves with the message's id once no crash can lose it.
   * A message whose `id` the session has accepted before, on whichever host, is not accepted again.
   */
  send(text: string, options?: { id?: string }): Promise<string>;
  /** Resolves, once no run is under way, with the last result. Aborting `signal` ends only the wait. */
  wait(options?: { signal?: AbortSignal }): Promise<RunResult | undefined>;
  /** Stops the run, its model call and its tools, and discards queued steers. Resolves when it has ended. */
  abort(): Promise<void>;
  /** Starts the runner if there is none, and resolves with the round trip in milliseconds. */
  ping(options?: { signal?: AbortSignal }): Promise<number>;
  /** Stops the runner and the tools. An unfinished run stays in the journal, and goes on at the next `openSession`. */
  close(): Promise<void>;
}

/** A session with whatever was opened for it, such as its sandbox. Disposing of it closes them all. */
export interface OpenedSession extends AsyncDisposable {
  session: Session;
}

/**
 * Starts a session, or takes over the one of this name and goes on with its unfinished run.
 * The runner is started when it is first needed.
 */
export async function openSession(options: SessionOptions): Promise<Session> {
  options.signal?.throwIfAborted();
  const settings = resolveOptions(options);
  const { name = randomBytes(6).toString("hex"), onEvent, signal } = options;
  const { api, id: model } = settings.model;
  const store = options.store ?? openMemoryStore();
  const journal = await Journal.open({ store, name, onEvent, signal });
  const { opened, transcript } = journal.state;
  try {
    const metadata = options.metadata ?? opened?.metadata;
    await journal.write({ type: "session_opened", format: JOURNAL_FORMAT, name, api, model, metadata });
  } catch (error) {
    await journal.close();
    throw error;
  }
  return new HostedSession({
    name,
    journal,
    settings,
    isResumed: transcript.length > 0,
    ownStore: options.store ? undefined : store,
  });
}

interface SessionParts {
  name: string;
  journal: Journal;
  settings: Settings;
  isResumed: boolean;
  ownStore: Store | undefined;
}

class HostedSession implements Session {
  readonly name: string;
  readonly isResumed: boolean;
  readonly #parts: SessionParts;
  readonly #runs: Runs;
  readonly #life = new AbortController();
  readonly #waiters = new Map<string, PromiseWithResolvers<RunResult>>();
  #closing: Promise<void> | undefined;

  constructor(parts: SessionParts) {
    const { journal } = parts;
    this.name = parts.name;
    this.isResumed = parts.isResumed;
    this.#parts = parts;
    this.#runs = new Runs(journal, parts.settings, (ids, result) => {
      for (const id of ids) {
        this.#waiters.get(id)?.resolve(result);
        this.#waiters.delete(id);
      }
    });
    // Nothing may go on that cannot be journalled.
    const onFailure = (): void => void this.#shutDown(journal.signal.reason as SessionError).catch(() => {});
    if (journal.signal.aborted) onFailure();
    journal.signal.addEventListener("abort", onFailure);
    this.#runs.advance();
  }

  get status(): "idle" | "running" | "closed" {
    if (this.signal.aborted) return "closed";
    return this.#parts.journal.state.isRunning ? "running" : "idle";
  }

  get usage(): SessionUsage {
    return { ...this.#parts.journal.state.usage };
  }

  get signal(): AbortSignal {
    return this.#life.signal;
  }

  async prompt(text: string, { signal }: { signal?: AbortSignal } = {}): Promise<RunResult> {
    signal?.throwIfAborted();
    const result = this.#resultOf(this.#accept(text).messageId);
    const onAbort = (): void => this.#runs.stop({ reason: "aborted" });
    signal?.addEventListener("abort", onAbort);
    try {
      return await result;
    } finally {
      signal?.removeEventListener("abort", onAbort);
    }
  }

  async send(text: string, { id }: { id?: string } = {}): Promise<string> {
    const { messageId, written } = this.#accept(text, id);
    await written;
    return messageId;
  }

  async wait({ signal }: { signal?: AbortSignal } = {}): Promise<RunResult | undefined> {
    const { journal } = this.#parts;
    for (let newest = journal.state.messages.at(-1); newest; newest = journal.state.messages.at(-1)) {
      await abortable(this.#resultOf(newest.id), signal);
    }
    const { lastResult } = journal.state;
    await abortable(journal.written(), signal);
    return lastResult;
  }

  async abort(): Promise<void> {
    const newest = this.#parts.journal.state.messages.at(-1);
    if (!newest || this.signal.aborted) return;
    const ended = this.#resultOf(newest.id);
    this.#runs.stop({ reason: "aborted" });
    await ended.catch(() => {});
  }

  async ping({ signal }: { signal?: AbortSignal } = {}): Promise<number> {
    const wanted = signal ? AbortSignal.any([signal, this.signal]) : this.signal;
    wanted.throwIfAborted();
    const connection = await abortable(this.#runs.runner(), wanted);
    const start = performance.now();
    await connection.ping(wanted);
    return performance.now() - start;
  }

  close(): Promise<void> {
    return this.#shutDown(new SessionError("closed", `Session "${this.name}" is closed`));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #accept(text: string, messageId = randomBytes(16).toString("hex")): { messageId: string; written: Promise<void> } {
    const { journal, settings } = this.#parts;
    const { maxMessageBytes, maxQueuedMessages } = settings.limits;
    this.signal.throwIfAborted();
    if (typeof messageId !== "string" || !/^[!-~]{1,200}$/.test(messageId))
      throw new SessionError("invalid_option", "A message's id must be 1 to 200 ASCII characters, with no spaces");
    if (journal.state.messageIds.has(messageId)) return { messageId, written: journal.written() };
    if (typeof text !== "string" || text.trim() === "")
      throw new SessionError("invalid_option", "A message needs some text");
    if (Buffer.byteLength(JSON.stringify(text)) > maxMessageBytes) {
      throw new SessionError(
        "invalid_option",
        `The message is over the limit of ${maxMessageBytes} bytes (maxMessageBytes)`,
      );
    }
    if (journal.state.messages.filter((message) => !message.isSeen).length >= maxQueuedMessages) {
      throw new SessionError("queue_full", `${maxQueuedMessages} messages are already waiting (maxQueuedMessages)`);
    }
    const written = journal.write({ type: "user_message", messageId, text });
    this.#runs.advance();
    return { messageId, written };
  }

  #resultOf(messageId: string): Promise<RunResult> {
    if (this.signal.aborted) return Promise.reject(this.signal.reason);
    let waiter = this.#waiters.get(messageId);
    if (!waiter) this.#waiters.set(messageId, (waiter = Promise.withResolvers()));
    return waiter.promise;
  }

  #shutDown(reason: SessionError): Promise<void> {
    this.#closing ??= (async () => {
      const suspended = this.#runs.suspend(reason);
      this.#life.abort(reason);
      try {
        await suspended;
        await this.#parts.journal.close();
        await this.#parts.ownStore?.close();
      } finally {
        for (const waiter of this.#waiters.values()) waiter.reject(reason);
        this.#waiters.clear();
      }
    })();
    return this.#closing;
  }
}
