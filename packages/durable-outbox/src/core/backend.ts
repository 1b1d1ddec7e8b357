import type { ListOptions, LogInfo, OpenLogOptions } from "../store.ts";

export type Awaitable<T> = T | Promise<T>;

/** What a kind of storage supplies. Validation, batching, following and closing are common to all. */
export interface Backend {
  /** Arranges for a commit, once the appends that could share it have been made. Default `setImmediate`. */
  schedule?(commit: () => void): void;
  /**
   * Begins the token of each of this store's writers. A log is held while its token names a holder that lives, so a
   * store needs one sign of life, however many logs it holds.
   */
  readonly holder: string;
  /** Makes `token` the log's writer. Undefined if the log is missing and may not be created. */
  claim(name: string, token: string, options: Required<OpenLogOptions>): Awaitable<LogRow | "held" | undefined>;
  /** Leaves each of these logs with no writer, unless it has another by now. */
  release(claims: readonly Claim[]): Awaitable<void>;
  /** Applies each write atomically, and says what became of it. One commit runs at a time. */
  commit(writes: readonly Write[]): Awaitable<Outcome[]>;
  /** The writer's token for each of these logs that exists. */
  writers(names: readonly string[]): Awaitable<Map<string, string>>;
  /** The log's state and, from the same instant, its next few kept records: at least one, if there is one. */
  page(name: string, after: number, limit: number): Awaitable<Page | undefined>;
  stat(name: string): Awaitable<LogRow | undefined>;
  list(options: Required<ListOptions>): Awaitable<LogRow[]>;
  delete(name: string): Awaitable<boolean>;
  /** Reports what other processes do, until the returned function is called. It may report too much. */
  watch?(topic: Topic, onChange: (name?: string) => void): () => void;
  /** Carries published messages, as JSON text, to the subscribers of all stores, this one included. */
  readonly relay?: {
    isWanted(topic: string): boolean;
    publish(topic: string, text: string): void;
    /** Passes messages on, until the returned function is called. */
    listen(subscribers: Subscribers): () => void;
    /** The topic has a new subscriber. */
    want(topic: string): void;
  };
  close(): Awaitable<void>;
}

export interface Subscribers {
  topics(): string[];
  deliver(topic: string, text: string): void;
}

export type Topic = "records" | "writers";

export interface LogRow extends Omit<LogInfo, "cursor"> {
  cursor: string | null;
}

/** A row of storage that cannot tell by itself whether the writer lives. */
export interface StoredRow extends Omit<LogRow, "isHeld"> {
  /** The token, or "" for none. */
  writer: string;
}

export interface Claim {
  name: string;
  /** `HOLDER/RANDOM` */
  token: string;
}

export interface Write {
  name: string;
  id: number;
  createdAt: number;
  token: string;
  /** Counts this writer's commits from 1, so that a repeated one can be recognised. */
  serial: number;
  /** The head before this write. The first records of a log may give any, with the same `trim`. */
  base: number;
  /** JSON texts, which hold no raw newline. */
  records: string[];
  /** Null leaves the cursor as it is. */
  cursor: string | null;
  /** Trim up to here; 0 for not at all. Never past the new head. */
  trim: number;
}

export type Outcome = "committed" | "fenced" | Error;

export interface Page {
  id: number;
  head: number;
  trimmed: number;
  /** Consecutive, from the first kept record after `after`. Stops short of a record that is missing or damaged. */
  records: string[];
}

/** A page goes over its size by one record at most. */
export const PAGE_RECORDS = 512;
export const PAGE_BYTES = 1024 * 1024;

/** Calls `check` regularly, without keeping the process alive. */
export function poll(intervalMs: number, check: () => void): () => void {
  const timer = setInterval(check, intervalMs).unref();
  return () => clearInterval(timer);
}

/** `list` for storage that has no index. */
export function selectLogs(rows: StoredRow[], { prefix, limit, before }: Required<ListOptions>): StoredRow[] {
  return rows
    .filter(({ name, id }) => id < before && name.startsWith(prefix))
    .sort((a, b) => b.id - a.id)
    .slice(0, limit);
}
