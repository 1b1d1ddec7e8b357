import { randomBytes } from "node:crypto";
import { openMemoryStore } from "@fairlead/durable-outbox";
import { abortable, MAX_TIMER_MS, notify } from "@fairlead/internals";
import type { NoteReader, ToolFiles } from "@fairlead/tool-stream";
import { z } from "zod";
import { invalid, parseOptions, SessionError } from "../errors.ts";
import { checkAnswer, postAnswer, requireSameEnd, waitLog } from "../journal/answers.ts";
import type { SessionEvent } from "../journal/events.ts";
import { followJournal } from "../journal/follow.ts";
import { Journal } from "../journal/journal.ts";
import { addToIndex, chooseOwner } from "../journal/owners.ts";
import { afterSchema } from "../journal/queries.ts";
import { readResult } from "../journal/reader.ts";
import {
  JOURNAL_FORMAT,
  type NoteChange,
  type RecordOf,
  type RunResult,
  type SessionUsage,
  type Unstamped,
} from "../journal/records.ts";
import { checkParent, readSummary } from "../journal/summary.ts";
import { endDigest, toWait, type Wait } from "../journal/waits.ts";
import type { Parent } from "./children.ts";
import { Driver } from "./driver.ts";
import { checkMessageId, type Message, readMessage } from "./message.ts";
import { resolveOptions, type SessionOptions, type Settings } from "./options.ts";
import type { ResultWith, SendOptions, Session, SetNotes } from "./session-api.ts";
import { setupDigest } from "./session-start.ts";
import { draftNotes } from "./tool-executor.ts";

const closeSchema = z.object({ graceMs: z.number().min(0).or(z.literal(Number.POSITIVE_INFINITY)).optional() });

/**
 * Starts a session, or takes over the one of this name and goes on with its unfinished run.
 * The runner is started when it is first needed.
 */
export function openSession<Output = unknown>(options: SessionOptions<Output>): Promise<Session<Output>> {
  return openInFamily(options, undefined);
}

async function openInFamily<Output>(
  options: SessionOptions<Output>,
  parent: Parent | undefined,
): Promise<Session<Output>> {
  options.signal?.throwIfAborted();
  const given = resolveOptions(options);
  const { name = randomBytes(6).toString("hex"), onEvent, signal } = options;
  const { api, id: model } = given.model;
  // A store in memory holds nothing that needs closing, and `events` can still read it afterwards.
  const store = options.store ?? openMemoryStore();
  await checkParent(store, name, parent?.name);
  // Checked before the journal is opened too, since that stops its host.
  const known = await readSummary(store, parent?.name ?? name);
  const wanted = chooseOwner(name, known?.owner, options.owner);
  if (options.ownerBudget && wanted === undefined) throw invalid("ownerBudget needs a session that has an owner");
  const journal = await Journal.open({ store, name, takeOver: parent ? true : options.takeOver, signal });
  if (onEvent) journal.listeners.add((event) => notify(onEvent, event));
  let session: HostedSession<Output> | undefined;
  try {
    const owner = chooseOwner(name, journal.state.owner, parent ? wanted : options.owner);
    if (owner !== undefined && !parent) await addToIndex(store, owner, name);
    const briefs = Array.from(given.tools.values(), (tool) => tool.brief?.(journal.state.notes));
    const settings = { ...given, system: [given.system, ...briefs].filter(Boolean).join("\n\n") };
    session = new HostedSession<Output>(journal, settings, parent);
    await session.open({
      type: "session_opened",
      format: JOURNAL_FORMAT,
      name,
      api,
      model,
      metadata: options.metadata ?? journal.state.opened?.metadata,
      settings: options.storedSettings,
      setup: setupDigest(settings),
      owner,
      nonce: journal.state.nonce ?? randomBytes(16).toString("base64url"),
      hasNotes: true,
      ...(settings.snapshots && { hasSnapshots: true }),
      ...(parent && { parent: { name: parent.name, callId: parent.callId } }),
    });
    return session;
  } catch (error) {
    await (session ?? journal).close();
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
  readonly #graceOver = Promise.withResolvers<void>();
  #closing: Promise<void> | undefined;

  constructor(journal: Journal, settings: Settings, parent: Parent | undefined) {
    this.name = journal.name;
    this.isResumed = journal.state.transcript.length > 0;
    this.#journal = journal;
    this.#settings = settings;
    this.#driver = new Driver(journal, settings, {
      parent,
      openChild: openInFamily,
      onResult: (ids, result) => {
        for (const id of ids) {
          this.#waiters.get(id)?.resolve(result);
          this.#waiters.delete(id);
        }
      },
    });
  }

  /** Nothing is run until the opening is durable, which proves that this host is the session's one writer. */
  async open(record: Unstamped<RecordOf<"session_opened">>): Promise<void> {
    const journal = this.#journal;
    this.#driver.dispatch({ type: "record", record });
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
    await this.#driver.takeOver();
  }

  get status(): Session["status"] {
    return this.signal.aborted ? "closed" : this.#journal.state.status;
  }

  get waits(): Wait[] {
    return structuredClone(this.#journal.state.waits.answerable().map(toWait));
  }

  get usage(): SessionUsage {
    return { ...this.#journal.state.usage };
  }

  get notes(): NoteReader {
    return this.#journal.state.notes;
  }

  get lastSeq(): number {
    return this.#journal.state.seq;
  }

  get signal(): AbortSignal {
    return this.#life.signal;
  }

  async prompt(
    message: Message,
    { id, signal }: { id?: string; signal?: AbortSignal } = {},
  ): Promise<ResultWith<Output>> {
    signal?.throwIfAborted();
    const messageId = this.#accept(message, { id });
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

  async send(message: Message, options: SendOptions = {}): Promise<string> {
    const messageId = this.#accept(message, options);
    await this.#journal.written();
    return messageId;
  }

  async note(set: SetNotes): Promise<void> {
    this.signal.throwIfAborted();
    const notes = this.#draft(set);
    if (notes) this.#driver.dispatch({ type: "record", record: { type: "noted", notes } });
    await this.#journal.written();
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

  async paused({ signal }: { signal?: AbortSignal } = {}): Promise<Wait[]> {
    const journal = this.#journal;
    const wanted = signal ? AbortSignal.any([signal, this.signal]) : this.signal;
    let wake = (): void => {};
    const listener = (): void => wake();
    journal.listeners.add(listener);
    try {
      for (;;) {
        const [{ seq, status }, { waits }] = [journal.state, this];
        if (status === "running") await abortable(new Promise<void>((resolve) => (wake = resolve)), wanted);
        else await abortable(journal.written(), wanted);
        if (status !== "running" && journal.state.seq === seq) return waits;
      }
    } finally {
      journal.listeners.delete(listener);
    }
  }

  async answer(id: string, answer: unknown): Promise<void> {
    const journal = this.#journal;
    const { store, state } = journal;
    this.signal.throwIfAborted();
    const given = checkAnswer(state, id, answer);
    const wait = state.waits.get(id);
    if (wait) {
      await journal.written();
      const end = await postAnswer(store, this.name, wait, given, this.#settings.clock.now());
      if (this.signal.aborted) return requireSameEnd(id, given, state.waits.endDigestOf(id) ?? endDigest(end));
      // If the wait has ended meanwhile, posting may have made its log anew.
      if (state.waits.get(id)) this.#driver.dispatch({ type: "wait_ended", id, end });
      else await journal.written().then(() => store.delete(waitLog(this.name, wait)));
    }
    await journal.written();
    requireSameEnd(id, given, state.waits.endDigestOf(id));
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

  withFiles<Result>(work: (files: ToolFiles | undefined) => Promise<Result>): Promise<Result> {
    return this.#driver.files ? this.#driver.files.aside(work) : work(undefined);
  }

  async close({ graceMs }: { graceMs?: number } = {}): Promise<void> {
    parseOptions(closeSchema, { graceMs });
    if (this.#closing && graceMs === undefined) return this.#closing;
    return this.#shutDown(new SessionError("closed", `Session "${this.name}" is closed`), graceMs);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Gives the message's id. */
  #accept(message: Message, options: SendOptions): string {
    const { id: messageId = randomBytes(16).toString("hex"), compacts, isFollowUp } = options;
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
    const notes = options.notes && this.#draft(options.notes);
    const extras = { ...(compacts && { compacts }), ...(isFollowUp && { isFollowUp }), ...(notes && { notes }) };
    this.#driver.dispatch({ type: "record", record: { type: "user_message", messageId, ...content, ...extras } });
    if (content.parts && !model.images) {
      const message = `The model "${model.id}" is not known to take images, so it may not be shown this one: set model.images if it does`;
      this.#journal.emit({ type: "warning", message });
    }
    return messageId;
  }

  #draft(set: SetNotes): NoteChange[] | undefined {
    const draft = draftNotes(this.#journal, this.#driver.dispatch);
    set(draft);
    return draft.close();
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

  #shutDown(reason: SessionError, graceMs = 0): Promise<void> {
    const graceOver = this.#graceOver;
    void graceOver.promise.then(this.#settings.clock.setTimer(Math.min(graceMs, MAX_TIMER_MS), graceOver.resolve));
    if (graceMs === 0) graceOver.resolve();
    if (this.#closing) return this.#closing;
    const closing = Promise.withResolvers<void>();
    this.#closing = closing.promise;
    if (graceMs > 0) this.#driver.leave();
    void this.#driver.readyToClose.then(graceOver.resolve);
    const stop = (): Promise<void> => this.#driver.close(reason);
    const stopped = graceMs > 0 ? graceOver.promise.then(stop) : stop();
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
