import { randomBytes } from "node:crypto";
import { openMemoryStore } from "@fairlead/durable-outbox";
import { abortable, notify } from "@fairlead/internals";
import { parseOptions, SessionError } from "../errors.ts";
import type { SessionEvent } from "../journal/events.ts";
import { followJournal } from "../journal/follow.ts";
import { Journal } from "../journal/journal.ts";
import { afterSchema } from "../journal/queries.ts";
import { readResult } from "../journal/reader.ts";
import {
  JOURNAL_FORMAT,
  type RecordOf,
  type RunResult,
  type SessionUsage,
  type Unstamped,
} from "../journal/records.ts";
import { Driver } from "./driver.ts";
import { checkMessageId, type Message, readMessage } from "./message.ts";
import { resolveOptions, type SessionOptions, type Settings } from "./options.ts";
import { setupDigest } from "./session-start.ts";

/** A run's result, whose `value` has been through the session's `output` schema. */
type ResultWith<Output> = RunResult & { value?: Output };

export interface Session<Output = unknown> extends AsyncDisposable {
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
   * A message whose `id` the session has accepted before is not sent again, and gives the result of its first run.
   */
  prompt(message: Message, options?: { id?: string; signal?: AbortSignal }): Promise<ResultWith<Output>>;
  /**
   * Starts a run, or steers the one under way. Resolves with the message's id once no crash can lose it.
   * A message whose `id` the session has accepted before, on whichever host, is not accepted again.
   */
  send(message: Message, options?: { id?: string }): Promise<string>;
  /** Resolves, once no run is under way, with the last result. Aborting `signal` ends only the wait. */
  wait(options?: { signal?: AbortSignal }): Promise<ResultWith<Output> | undefined>;
  /**
   * The stored events after the `seq` given as `after` (default 0), then every event as it happens, until the session
   * closes. A listener that falls far behind misses live events, but no stored one, and never slows the session.
   */
  events(options?: { after?: number; signal?: AbortSignal }): AsyncGenerator<SessionEvent>;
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
export async function openSession<Output = unknown>(options: SessionOptions<Output>): Promise<Session<Output>> {
  options.signal?.throwIfAborted();
  const settings = resolveOptions(options);
  const { name = randomBytes(6).toString("hex"), onEvent, signal } = options;
  const { api, id: model } = settings.model;
  // A store in memory holds nothing that needs closing, and `events` can still read it afterwards.
  const store = options.store ?? openMemoryStore();
  const journal = await Journal.open({ store, name, signal });
  if (onEvent) journal.listeners.add((event) => notify(onEvent, event));
  try {
    const session = new HostedSession<Output>(journal, settings);
    const metadata = options.metadata ?? journal.state.opened?.metadata;
    await session.open({
      type: "session_opened",
      format: JOURNAL_FORMAT,
      name,
      api,
      model,
      metadata,
      setup: setupDigest(settings),
    });
    return session;
  } catch (error) {
    await journal.close();
    throw error;
  }
}

class HostedSession<Output> implements Session<Output> {
  readonly name: string;
  readonly isResumed: boolean;
  readonly #journal: Journal;
  readonly #settings: Settings;
  readonly #driver: Driver;
  readonly #life = new AbortController();
  readonly #waiters = new Map<string, PromiseWithResolvers<RunResult>>();
  #closing: Promise<void> | undefined;

  constructor(journal: Journal, settings: Settings) {
    this.name = journal.name;
    this.isResumed = journal.state.transcript.length > 0;
    this.#journal = journal;
    this.#settings = settings;
    this.#driver = new Driver(journal, settings, (ids, result) => {
      for (const id of ids) {
        this.#waiters.get(id)?.resolve(result);
        this.#waiters.delete(id);
      }
    });
  }

  /** Nothing is run until the opening is durable, which proves that this host is the session's one writer. */
  async open(record: Unstamped<RecordOf<"session_opened">>): Promise<void> {
    const journal = this.#journal;
    this.#driver.dispatch({ type: "opening", record });
    await journal.written();
    for (const message of this.#settings.warnings) {
      // The mistake may be in the name of `onEvent` itself.
      process.emitWarning(message, "FairleadOptionWarning");
      journal.emit({ type: "warning", message });
    }
    // Nothing may go on that cannot be journalled.
    const onFailure = (): void => void this.#shutDown(journal.signal.reason as SessionError).catch(() => {});
    if (journal.signal.aborted) return onFailure();
    journal.signal.addEventListener("abort", onFailure);
    this.#driver.dispatch({ type: "opened" });
  }

  get status(): "idle" | "running" | "closed" {
    if (this.signal.aborted) return "closed";
    return this.#journal.state.isRunning ? "running" : "idle";
  }

  get usage(): SessionUsage {
    return { ...this.#journal.state.usage };
  }

  get signal(): AbortSignal {
    return this.#life.signal;
  }

  async prompt(
    message: Message,
    { id, signal }: { id?: string; signal?: AbortSignal } = {},
  ): Promise<ResultWith<Output>> {
    signal?.throwIfAborted();
    const messageId = this.#accept(message, id);
    const onAbort = (): void => {
      if (this.#journal.state.isOpen(messageId)) this.#driver.dispatch({ type: "stop", end: { reason: "aborted" } });
    };
    signal?.addEventListener("abort", onAbort);
    try {
      return this.#withValue(await this.#resultOf(messageId));
    } finally {
      signal?.removeEventListener("abort", onAbort);
    }
  }

  async send(message: Message, { id }: { id?: string } = {}): Promise<string> {
    const messageId = this.#accept(message, id);
    await this.#journal.written();
    return messageId;
  }

  async wait({ signal }: { signal?: AbortSignal } = {}): Promise<ResultWith<Output> | undefined> {
    const { state } = this.#journal;
    for (let newest = state.messages.at(-1); newest; newest = state.messages.at(-1)) {
      await abortable(this.#resultOf(newest.id), signal);
    }
    const { lastResult } = state;
    await abortable(this.#journal.written(), signal);
    return lastResult && this.#withValue(lastResult);
  }

  events(options: { after?: number; signal?: AbortSignal } = {}): AsyncGenerator<SessionEvent> {
    return followJournal(this.#journal, { ...parseOptions(afterSchema, options), signal: options.signal });
  }

  async abort(): Promise<void> {
    const newest = this.#journal.state.messages.at(-1);
    if (!newest || this.signal.aborted) return;
    const ended = this.#resultOf(newest.id);
    this.#driver.dispatch({ type: "stop", end: { reason: "aborted" } });
    await ended.catch(() => {});
  }

  async ping({ signal }: { signal?: AbortSignal } = {}): Promise<number> {
    const wanted = signal ? AbortSignal.any([signal, this.signal]) : this.signal;
    wanted.throwIfAborted();
    const connection = await abortable(this.#driver.runner(), wanted);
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

  /** Gives the message's id. */
  #accept(message: Message, messageId = randomBytes(16).toString("hex")): string {
    const { state } = this.#journal;
    const { limits, model } = this.#settings;
    this.signal.throwIfAborted();
    checkMessageId(messageId);
    if (state.resultSeqs.has(messageId) || state.isOpen(messageId)) return messageId;
    const content = readMessage(message, limits.maxMessageBytes);
    if (state.messages.filter(({ isSeen }) => !isSeen).length >= limits.maxQueuedMessages) {
      throw new SessionError(
        "queue_full",
        `${limits.maxQueuedMessages} messages are already waiting (maxQueuedMessages)`,
      );
    }
    this.#driver.dispatch({ type: "message", messageId, ...content });
    if (content.parts && !model.images) {
      const message = `The model "${model.id}" is not known to take images, so it may not be shown this one: set model.images if it does`;
      this.#journal.emit({ type: "warning", message });
    }
    return messageId;
  }

  #resultOf(messageId: string): Promise<RunResult> {
    if (this.signal.aborted) return Promise.reject(this.signal.reason);
    const journal = this.#journal;
    const seq = journal.state.resultSeqs.get(messageId);
    if (seq !== undefined) return journal.written().then(() => readResult(journal.store, this.name, seq));
    let waiter = this.#waiters.get(messageId);
    if (!waiter) this.#waiters.set(messageId, (waiter = Promise.withResolvers()));
    return waiter.promise;
  }

  /** The journal has the answer as the model gave it. The schema may add defaults to it, or transform it. */
  #withValue(result: RunResult): ResultWith<Output> {
    const { output } = this.#settings;
    if (!output || (result.value === undefined && result.reason !== "completed")) return result as ResultWith<Output>;
    // An answer from an earlier host may have been for another schema.
    return { ...result, value: output.safeParse(result.value).data as Output | undefined };
  }

  #shutDown(reason: SessionError): Promise<void> {
    if (this.#closing) return this.#closing;
    const closing = Promise.withResolvers<void>();
    this.#closing = closing.promise;
    const stopped = this.#driver.close(reason);
    this.#life.abort(reason);
    stopped
      .then(() => this.#journal.close())
      .finally(() => {
        for (const waiter of this.#waiters.values()) waiter.reject(reason);
        this.#waiters.clear();
      })
      .then(closing.resolve, closing.reject);
    return this.#closing;
  }
}
