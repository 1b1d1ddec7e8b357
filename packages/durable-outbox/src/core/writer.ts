import { asError, OutboxError } from "../errors.ts";
import type { AppendOptions, Log, StoreLimits } from "../store.ts";
import { wholeNumber } from "./arguments.ts";
import type { Awaitable, LogRow, Outcome, Write } from "./backend.ts";
import { decodeCursor, encodeRecord } from "./records.ts";

/** The calls of one writer that will share a commit. */
export interface Batch {
  write: Write;
  size: number;
  done: PromiseWithResolvers<void>;
}

export interface WriterOwner {
  limits: Required<StoreLimits>;
  /** The writer has a batch to be taken. */
  onPending(writer: Writer): void;
  /** Lets the log go. It never rejects. */
  onEnd(writer: Writer): Awaitable<void>;
}

export class Writer implements Log {
  readonly name: string;
  readonly token: string;
  readonly #id: number;
  readonly #createdAt: number;
  readonly #owner: WriterOwner;
  readonly #life = new AbortController();
  #head: number;
  #cursor: string | null;
  /** The head once everything accepted has landed. */
  #assigned: number;
  #serial = 0;
  #waiting: Batch | undefined;
  #lastBatch: Promise<void> | undefined;
  #refusal: Error | undefined;
  #released: Awaitable<void> | undefined;

  constructor(row: Omit<LogRow, "isHeld">, token: string, owner: WriterOwner) {
    this.name = row.name;
    this.token = token;
    this.#id = row.id;
    this.#createdAt = row.createdAt;
    this.#owner = owner;
    this.#head = this.#assigned = row.head;
    this.#cursor = row.cursor;
  }

  get head(): number {
    return this.#head;
  }

  get cursor(): unknown {
    return decodeCursor(this.#cursor, this.name);
  }

  get signal(): AbortSignal {
    return this.#life.signal;
  }

  append(record: unknown): Promise<number> {
    return this.appendAll([record]);
  }

  appendAll(records: readonly unknown[], { cursor, startAfter = 0 }: AppendOptions = {}): Promise<number> {
    if (this.#refusal) return Promise.reject(this.#refusal);
    try {
      const { maxRecordBytes, maxQueuedBytes } = this.#owner.limits;
      if (!Array.isArray(records)) throw new OutboxError("invalid_record", "appendAll takes an array of records");
      if (this.#waiting && this.#waiting.size > maxQueuedBytes) {
        const message = `Over ${maxQueuedBytes} bytes (maxQueuedBytes) wait to be committed; await the appends`;
        throw new OutboxError("queue_full", message);
      }
      const texts: string[] = [];
      for (const record of records) texts.push(encodeRecord(record, maxRecordBytes));
      const cursorText = cursor === undefined ? null : encodeRecord(cursor, maxRecordBytes);
      const skipped = this.#assigned === 0 && texts.length > 0 ? wholeNumber("startAfter", startAfter) : 0;

      const batch = this.#batch();
      if (skipped > 0) this.#assigned = batch.write.base = batch.write.trim = skipped;
      for (const text of texts) {
        batch.write.records.push(text);
        batch.size += text.length;
      }
      batch.write.cursor = cursorText ?? batch.write.cursor;
      const seq = (this.#assigned += texts.length);
      return batch.done.promise.then(() => seq);
    } catch (thrown) {
      // Later appends may already be on their way, and would leave a hole where this one belongs.
      this.#stop(asError(thrown));
      return Promise.reject(thrown);
    }
  }

  async trim(seq: number): Promise<void> {
    if (this.#refusal) throw this.#refusal;
    const upTo = Math.min(wholeNumber("seq", seq), this.#assigned);
    const { write, done } = this.#batch();
    write.trim = Math.max(write.trim, upTo);
    await done.promise;
  }

  async close(): Promise<void> {
    if (!this.#refusal) this.#stop(new OutboxError("closed", `The log "${this.name}" is closed`));
    await this.#lastBatch?.catch(() => {});
    await this.#released;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  take(): Batch | undefined {
    const batch = this.#waiting;
    this.#waiting = undefined;
    return batch;
  }

  settle({ write, done }: Batch, outcome: Outcome): void {
    if (outcome === "committed") {
      this.#head = write.base + write.records.length;
      this.#cursor = write.cursor ?? this.#cursor;
      done.resolve();
    } else {
      done.reject(this.fail(outcome));
    }
  }

  /** Ends the writer. A batch that is being committed is left to its own outcome. */
  fail(problem: "fenced" | Error): Error {
    const error =
      problem === "fenced"
        ? new OutboxError("fenced", `The log "${this.name}" was taken over by another writer, or deleted`)
        : problem;
    this.#refusal ??= error;
    this.take()?.done.reject(error);
    this.#end();
    return error;
  }

  /** Refuses further writes, and lets the accepted ones land. */
  #stop(reason: Error): void {
    this.#refusal = reason;
    const end = (): void => this.#end();
    if (this.#lastBatch) this.#lastBatch.then(end, end);
    else end();
  }

  #end(): void {
    if (this.signal.aborted) return;
    this.#released = this.#owner.onEnd(this);
    this.#life.abort(this.#refusal);
  }

  #batch(): Batch {
    if (this.#waiting) return this.#waiting;
    const { name, token } = this;
    const serial = ++this.#serial;
    const write: Write = {
      name,
      id: this.#id,
      createdAt: this.#createdAt,
      token,
      serial,
      base: this.#assigned,
      records: [],
      cursor: null,
      trim: 0,
    };
    this.#waiting = { write, size: 0, done: Promise.withResolvers() };
    this.#lastBatch = this.#waiting.done.promise;
    this.#owner.onPending(this);
    return this.#waiting;
  }
}
