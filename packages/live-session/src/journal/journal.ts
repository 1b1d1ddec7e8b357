import type { Log, Store } from "@fairlead/durable-outbox";
import { messageOf, notify } from "@fairlead/internals";
import { SessionError } from "../errors.ts";
import { type LiveEvent, type SessionEvent, toEvent } from "./events.ts";
import { loadState, logName } from "./reader.ts";
import type { JournalRecord, Unstamped } from "./records.ts";
import type { SessionState } from "./state.ts";

export interface JournalOptions {
  store: Store;
  name: string;
  onEvent?: (event: SessionEvent) => void;
  signal?: AbortSignal;
}

/**
 * The one writer of a session. `state` changes as soon as a record is written, so that decisions never race; whatever
 * depends on the record being safe (running a tool, answering the runner, telling the user) waits for the write.
 */
export class Journal {
  readonly state: SessionState;
  readonly #log: Log;
  readonly #options: JournalOptions;
  readonly #failure = new AbortController();
  #deferred: JournalRecord[] = [];
  #lastWrite: Promise<void> = Promise.resolve();

  static async open(options: JournalOptions): Promise<Journal> {
    // Fencing comes first: nothing can be added behind our back while we read.
    const log = await options.store.openLog(logName(options.name));
    try {
      return new Journal(log, await loadState(options.store, options.name, options.signal), options);
    } catch (error) {
      await log.close();
      throw error;
    }
  }

  private constructor(log: Log, state: SessionState, options: JournalOptions) {
    this.#log = log;
    this.state = state;
    this.#options = options;
    if (log.signal.aborted) this.#fail(log.signal.reason);
    log.signal.addEventListener("abort", () => this.#fail(log.signal.reason));
  }

  /** Aborted, with a `SessionError`, once nothing more can be written. */
  get signal(): AbortSignal {
    return this.#failure.signal;
  }

  /** Resolves once the records, and all before them, are durable. The promise need not be awaited. */
  write(...drafts: Unstamped<JournalRecord>[]): Promise<void> {
    const records = [...this.#deferred.splice(0), ...drafts.map((draft) => this.#apply(draft))];
    const written = this.#log.appendAll(records).then(
      () => {
        for (const record of records) this.#deliver(toEvent(record));
      },
      (cause: unknown) => Promise.reject(this.#fail(cause)),
    );
    written.catch(() => {});
    return (this.#lastWrite = written);
  }

  /** For a record that nothing depends on until the next one: the two then share a sync. */
  defer(draft: Unstamped<JournalRecord>): void {
    this.#deferred.push(this.#apply(draft));
  }

  /** Resolves once all that was written so far is durable. */
  written(): Promise<void> {
    return this.#lastWrite;
  }

  emit(event: Unstamped<LiveEvent>): void {
    this.#deliver({ ...event, at: Date.now() });
  }

  async close(): Promise<void> {
    await this.#lastWrite.catch(() => {});
    this.#failure.abort(new SessionError("closed", `Session "${this.#options.name}" is closed`));
    await this.#log.close();
  }

  #apply(draft: Unstamped<JournalRecord>): JournalRecord {
    const record = { ...draft, at: Date.now() };
    this.state.apply(record);
    return record;
  }

  #deliver(event: SessionEvent | undefined): void {
    if (event) notify(this.#options.onEvent, event);
  }

  #fail(cause: unknown): unknown {
    const { name } = this.#options;
    const isFenced = cause instanceof Error && "code" in cause && cause.code === "fenced";
    this.#failure.abort(
      isFenced
        ? new SessionError(
            "taken_over",
            `Session "${name}" was taken over or removed by another process, so this one stops`,
            { cause },
          )
        : new SessionError(
            "journal_failed",
            `Session "${name}" cannot be journalled, so it stops: ${messageOf(cause)}`,
            { cause },
          ),
    );
    return this.signal.reason;
  }
}
