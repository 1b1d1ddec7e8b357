import { setMaxListeners } from "node:events";
import type { Log, Store } from "@fairlead/durable-outbox";
import { codeOf, messageOf } from "@fairlead/internals";
import { SessionError } from "../errors.ts";
import { type LiveEvent, type SessionEvent, toEvent } from "./events.ts";
import { type LoadOptions, loadState, logName } from "./reader.ts";
import type { JournalRecord, Unstamped } from "./records.ts";
import { Packer } from "./packing.ts";
import { startOf } from "./removed.ts";
import type { SessionState } from "./state.ts";
import { summarise } from "./summary.ts";

export interface JournalOptions extends Omit<LoadOptions, "through"> {
  store: Store;
  name: string;
  takeOver?: boolean | undefined;
}

/** Nothing depends on these records until the next one is written, so they are committed with it. */
function isDeferred(record: JournalRecord): boolean {
  return record.type === "checkpoint" || record.type === "model_call" || (record.type === "snapshot" && !!record.steps);
}

/** Recovery does not need these. */
const INFORMATIONAL = new Set<JournalRecord["type"]>([
  "runner_started",
  "runner_lost",
  "runner_reattached",
  "steer_taken",
]);

/** The one writer of a session. It stores the records that `state` has taken in, and tells listeners once they are safe. */
export class Journal {
  readonly state: SessionState;
  readonly store: Store;
  readonly name: string;
  readonly listeners = new Set<(event: SessionEvent) => void>();
  /** The `seq` up to which listeners have been told. */
  durableSeq: number;
  /** The text of the reply that is being streamed. */
  draft: { callId: string; before: string } | undefined;
  readonly #log: Log;
  readonly #failure = new AbortController();
  readonly #packer = new Packer();
  #unwritten: JournalRecord[] = [];
  #writtenSeq: number;
  #lastWrite: Promise<void> = Promise.resolve();

  static async open({ store, name, takeOver, signal, onRecord }: JournalOptions): Promise<Journal> {
    // Fencing comes first: nothing can be added behind our back while we read.
    const log = await store.openLog(logName(name), { takeOver }).catch((cause: unknown) => {
      if (codeOf(cause) !== "held") throw cause;
      throw new SessionError("busy", `Session "${name}" is open in another process`, { cause });
    });
    try {
      const state = await loadState(store, name, { signal, onRecord });
      if (log.head === 0) state.seq = await startOf(store, name);
      return new Journal(log, state, { store, name });
    } catch (error) {
      await log.close();
      throw error;
    }
  }

  private constructor(log: Log, state: SessionState, { store, name }: JournalOptions) {
    this.#log = log;
    setMaxListeners(0, this.signal);
    this.state = state;
    this.store = store;
    this.name = name;
    this.durableSeq = this.#writtenSeq = state.seq;
    if (log.signal.aborted) this.#fail(log.signal.reason);
    log.signal.addEventListener("abort", () => this.#fail(log.signal.reason));
  }

  /** Aborted, with a `SessionError`, once nothing more can be written. */
  get signal(): AbortSignal {
    return this.#failure.signal;
  }

  append(added: readonly JournalRecord[]): void {
    for (const record of added) this.#unwritten.push(record);
    if (!added.every(isDeferred)) this.flush();
  }

  /** Commits what is deferred too. */
  flush(): void {
    if (this.#unwritten.length === 0) return;
    const records = this.#unwritten.splice(0);
    const first = this.#writtenSeq + 1;
    this.#writtenSeq += records.length;
    const stored = records.map((record, index) => {
      const packed = this.#packer.pack(record, first + index);
      return INFORMATIONAL.has(record.type) ? { ...packed, informational: true } : packed;
    });
    this.#lastWrite = this.#log.appendAll(stored, { cursor: summarise(this.state), startAfter: first - 1 }).then(
      () => records.forEach((record, index) => this.#deliver(toEvent(record, (this.durableSeq = first + index)))),
      (cause: unknown) => Promise.reject(this.#fail(cause)),
    );
    this.#lastWrite.catch(() => {});
  }

  /** Resolves once all that was appended so far is durable, but for what is deferred. */
  written(): Promise<void> {
    return this.#lastWrite;
  }

  /** Resolves only if this is still the session's one writer. */
  async confirm(): Promise<void> {
    await this.#log
      .appendAll([], { cursor: summarise(this.state) })
      .catch((cause: unknown) => Promise.reject(this.#fail(cause)));
  }

  emit(event: Unstamped<LiveEvent>): void {
    const stamped = { ...event, at: Date.now() };
    if (!this.signal.aborted) this.store.publish?.(this.#log.name, { after: this.durableSeq, event: stamped });
    this.#deliver(stamped);
  }

  async close(): Promise<void> {
    await this.#lastWrite.catch(() => {});
    this.#failure.abort(new SessionError("closed", `Session "${this.name}" is closed`));
    await this.#log.close();
  }

  #deliver(event: SessionEvent | undefined): void {
    if (!event) return;
    if (event.type === "text_delta") {
      const { callId, text } = event;
      this.draft = { callId, before: this.draft?.callId === callId ? this.draft.before + text : text };
    } else if (event.type === "model_reply" || event.type === "model_failed") {
      if (event.callId === this.draft?.callId) this.draft = undefined;
    } else if (event.type === "runner_lost" || event.type === "result") this.draft = undefined;
    for (const listener of this.listeners) listener(event);
  }

  #fail(cause: unknown): unknown {
    const isFenced = codeOf(cause) === "fenced";
    const [code, problem] = isFenced
      ? (["taken_over", "was taken over or removed by another process, so this one stops"] as const)
      : (["journal_failed", `cannot be journalled, so it stops: ${messageOf(cause)}`] as const);
    this.#failure.abort(new SessionError(code, `Session "${this.name}" ${problem}`, { cause }));
    return this.signal.reason;
  }
}
