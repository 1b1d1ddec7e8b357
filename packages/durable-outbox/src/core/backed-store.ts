import { randomUUID } from "node:crypto";
import { codeOf, notify } from "@fairlead/internals";
import { OutboxError } from "../errors.ts";
import type { Entry, ListOptions, Log, LogInfo, OpenLogOptions, ReadOptions, Store, StoreLimits } from "../store.ts";
import { checkName, checkPrefix, wholeNumber } from "./arguments.ts";
import type { Awaitable, Backend, LogRow } from "./backend.ts";
import { Committer } from "./committer.ts";
import { type PageSource, readLog } from "./read.ts";
import { decodeCursor } from "./records.ts";
import { Releaser } from "./releaser.ts";
import { Watched } from "./watched.ts";
import { Writer, type WriterOwner } from "./writer.ts";

export function resolveLimits(limits: StoreLimits): Required<StoreLimits> {
  return {
    maxRecordBytes: wholeNumber("maxRecordBytes", limits.maxRecordBytes ?? 64 * 2 ** 20, 1),
    maxQueuedBytes: wholeNumber("maxQueuedBytes", limits.maxQueuedBytes ?? 256 * 2 ** 20, 1),
  };
}

export class BackedStore implements Store {
  readonly #backend: Backend;
  readonly #writerOwner: WriterOwner;
  readonly #releaser: Releaser;
  readonly #writers: Watched<Writer>;
  readonly #followers: Watched<() => void>;
  readonly #subscribers: Watched<(text: string) => void>;
  readonly #running = new Set<Promise<unknown>>();
  #closing: Promise<void> | undefined;

  constructor(backend: Backend, limits: Required<StoreLimits>) {
    this.#backend = backend;
    this.#releaser = new Releaser(backend);
    this.#writers = new Watched(() => backend.watch?.("writers", (name) => void this.#fenceReplaced(name)));
    this.#followers = new Watched(() => backend.watch?.("records", (name) => this.#wake(name)));
    this.#subscribers = new Watched(() =>
      backend.relay?.listen({
        topics: () => this.#subscribers.names(),
        deliver: (topic, text) => this.#deliver(topic, text),
      }),
    );
    const committer = new Committer(backend, (name) => this.#wake(name));
    this.#writerOwner = {
      limits,
      onPending: (writer) => committer.add(writer),
      onEnd: (writer) => {
        this.#writers.delete(writer.name, writer);
        return this.#releaser.release(writer);
      },
    };
  }

  async openLog(name: string, { create = true, takeOver = true }: OpenLogOptions = {}): Promise<Log> {
    checkName(name);
    const token = `${this.#backend.holder}/${randomUUID()}`;
    const row = await this.#run(() => this.#backend.claim(name, token, { create, takeOver })).catch(
      (error: unknown) => {
        // Only the reply may have been lost.
        if (codeOf(error) === "unavailable" && !this.#closing) void this.#releaser.release({ name, token });
        throw error;
      },
    );
    if (this.#closing) throw closedError();
    if (row === "held") throw new OutboxError("held", `The log "${name}" is held by a live writer`);
    if (!row) throw new OutboxError("not_found", `There is no log named "${name}"`);
    const writer = new Writer(row, token, this.#writerOwner);
    this.#writers.add(name, writer);
    if (this.#writers.of(name).length > 1) await this.#fenceReplaced(name);
    return writer;
  }

  read(name: string, options: ReadOptions = {}): AsyncIterable<Entry> {
    const source: PageSource = {
      page: (after, limit) => this.#run(() => this.#backend.page(name, after, limit)),
      subscribe: (onChange) => {
        if (!this.#closing) this.#followers.add(name, onChange);
        return () => this.#followers.delete(name, onChange);
      },
    };
    return readLog(name, source, options);
  }

  async stat(name: string): Promise<LogInfo | undefined> {
    checkName(name);
    const row = await this.#run(() => this.#backend.stat(name));
    return row && toInfo(row);
  }

  async list({ prefix = "", limit = Infinity, before = Infinity }: ListOptions = {}): Promise<LogInfo[]> {
    checkPrefix(prefix);
    const options = { prefix, limit: wholeNumber("limit", limit), before: wholeNumber("before", before) };
    return (await this.#run(() => this.#backend.list(options))).map(toInfo);
  }

  async delete(name: string): Promise<boolean> {
    checkName(name);
    const existed = await this.#run(() => this.#backend.delete(name));
    this.#wake(name);
    await this.#fenceReplaced(name);
    return existed;
  }

  publish(topic: string, message: unknown): void {
    const { relay } = this.#backend;
    if (this.#closing || !(relay ? relay.isWanted(topic) : this.#subscribers.has(topic))) return;
    const text = JSON.stringify(message) ?? "null";
    if (relay) relay.publish(topic, text);
    else this.#deliver(topic, text);
  }

  subscribe(topic: string, onMessage: (message: unknown) => void): () => void {
    checkName(topic);
    if (this.#closing) throw closedError();
    const subscriber = (text: string): void => onMessage(JSON.parse(text));
    this.#subscribers.add(topic, subscriber);
    this.#backend.relay?.want(topic);
    return () => this.#subscribers.delete(topic, subscriber);
  }

  close(): Promise<void> {
    this.#closing ??= this.#shutDown();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #shutDown(): Promise<void> {
    this.#wake();
    this.#followers.clear();
    this.#subscribers.clear();
    await Promise.allSettled([...this.#writers.of().map((writer) => writer.close()), ...this.#running]);
    await this.#releaser.close();
    await this.#backend.close();
  }

  async #run<T>(operation: () => Awaitable<T>): Promise<T> {
    if (this.#closing) throw closedError();
    const running = Promise.resolve(operation());
    this.#running.add(running);
    try {
      return await running;
    } finally {
      this.#running.delete(running);
    }
  }

  #deliver(topic: string, text: string): void {
    for (const subscriber of this.#subscribers.of(topic)) notify(() => subscriber(text), { type: "published" });
  }

  #wake(name?: string): void {
    for (const wake of this.#followers.of(name)) wake();
  }

  /** Only an early warning, so a failed check is dropped: the storage itself refuses a fenced writer's commit. */
  async #fenceReplaced(name?: string): Promise<void> {
    const writers = this.#writers.of(name);
    if (writers.length === 0) return;
    const names = writers.map((writer) => writer.name);
    const tokens = await this.#run(() => this.#backend.writers(names)).catch(() => undefined);
    if (!tokens) return;
    for (const writer of writers) if (tokens.get(writer.name) !== writer.token) writer.fail("fenced");
  }
}

function toInfo({ name, id, head, trimmed, cursor, isHeld, createdAt, updatedAt }: LogRow): LogInfo {
  return { name, id, head, trimmed, cursor: decodeCursor(cursor, name), isHeld, createdAt, updatedAt };
}

function closedError(): OutboxError {
  return new OutboxError("closed", "The store is closed");
}
