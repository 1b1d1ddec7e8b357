/** Named, ordered logs of JSON records. A name is up to 512 bytes of text with no control characters. */
export interface Store extends AsyncDisposable {
  /** Becomes the log's one writer, and holds it until that ends. The writer before, in whichever process, is fenced. */
  openLog(name: string, options?: OpenLogOptions): Promise<Log>;
  /** The records in order. A log that does not exist reads as empty. */
  read(name: string, options?: ReadOptions): AsyncIterable<Entry>;
  stat(name: string): Promise<LogInfo | undefined>;
  /** The most recently created log comes first. */
  list(options?: ListOptions): Promise<LogInfo[]>;
  /** Removes the log and fences its writer. False if there was none. */
  delete(name: string): Promise<boolean>;
  /**
   * Gives a JSON value to the topic's present subscribers, and stores nothing. It may be lost. While there are none,
   * this does no work. Only a Postgres store reaches the subscribers of other stores.
   *
   * A Postgres store can publish once it has opened a log. It sends a batch every 20 ms at most, drops what is over 256
   * KiB of one topic in a batch, and goes on for up to 15 s after the last subscriber has left. What is published under
   * a log's name goes out before that log's next commit.
   */
  publish?(topic: string, message: unknown): void;
  /** Until the returned function is called. It does not keep the process alive. A topic is named as a log is. */
  subscribe?(topic: string, onMessage: (message: unknown) => void): () => void;
  /** Finishes the appends already made, and ends readers with `closed`. */
  close(): Promise<void>;
}

/**
 * The writer of one log. Writes land in the order of the calls; once one fails, no later one lands. Appends that are
 * made at the same time share one commit, even if they go to different logs.
 *
 * A record is read back exactly as it was written, with NUL, lone surrogates and `-0`. What JSON would change is
 * refused: `NaN`, a `Date`, a `Map` or another class's instance. A property that is `undefined` counts as absent.
 */
export interface Log extends AsyncDisposable {
  readonly name: string;
  /** The number of the last durable record, or 0. */
  readonly head: number;
  /** The last durable cursor, or undefined. */
  readonly cursor: unknown;
  /** Aborted, with an `OutboxError`, once this writer can write no more: fenced (even while idle), failed or closed. */
  readonly signal: AbortSignal;
  /** Resolves with the record's number, counted from 1, once it is durable. */
  append(record: unknown): Promise<number>;
  /** Stores all of the records and the cursor, or none. Resolves with the number of the last record in the log. */
  appendAll(records: readonly unknown[], options?: AppendOptions): Promise<number>;
  /** Drops the records up to and including `seq`. Their numbers are not used again. */
  trim(seq: number): Promise<void>;
  /** Finishes the writes already made, and lets the log go. */
  close(): Promise<void>;
}

export interface OpenLogOptions {
  /** With false, a missing log is `not_found`. Default true. */
  create?: boolean;
  /** With false, a log that is held is refused with `held`, and its writer goes on. Default true. */
  takeOver?: boolean;
}

export interface AppendOptions {
  /** Any JSON value, such as how far an input has been consumed. It replaces the cursor before. */
  cursor?: unknown;
  /** If these are the log's first records, their numbers start after this one, as if it had been trimmed. Default 0. */
  startAfter?: number;
}

export interface ReadOptions {
  /** Start after this number. Default 0: at the oldest record that is kept. */
  after?: number;
  limit?: number;
  /** Wait for more records, and for the log to be created, rather than end at the head. */
  follow?: boolean;
  signal?: AbortSignal;
}

export interface Entry {
  seq: number;
  record: unknown;
}

export interface ListOptions {
  prefix?: string;
  /** Default: all. */
  limit?: number;
  /** For paging: only logs created before the one with this `id`. */
  before?: number;
}

export interface LogInfo {
  name: string;
  /** Larger for a log created later. A log that is deleted and created again gets a new one. */
  id: number;
  head: number;
  /** Records up to and including this number are gone. */
  trimmed: number;
  cursor: unknown;
  /** Whether it has a writer that has not ended, in a process that lives. */
  isHeld: boolean;
  /** Milliseconds since the epoch. */
  createdAt: number;
  updatedAt: number;
}

export interface StoreLimits {
  /** Size of one record's or cursor's JSON text in UTF-8. Default 64 MiB. */
  maxRecordBytes?: number;
  /** How much one writer may have waiting for a commit before it gets `queue_full`. Default 256 MiB. */
  maxQueuedBytes?: number;
}
