import { randomBytes } from "node:crypto";
import { jsonBytes } from "@fairlead/internals";
import { asError, OutboxError } from "../errors.ts";
import type { Log, Store } from "../store.ts";
import { cursorSchema, type LinkCursor } from "./packets.ts";

interface Outbound {
  frame: unknown;
  /** Total size of the frames queued before this one. */
  offset: number;
}

interface Step {
  frames: unknown[];
  effects: Promise<unknown>[];
}

export interface LedgerListener {
  onCommitted(): void;
  onFailed(error: Error): void;
}

/**
 * What one end of a link knows, and how much of that is durable. Frames sent and frames received in one tick are
 * committed in one step, and the peer is only ever told what is durable.
 */
export class Ledger {
  readonly log: Log;
  readonly cursor: LinkCursor;
  durable: LinkCursor;
  acknowledged = 0;
  /** The last frame queued. Those up to `log.head` are durable. */
  queued = 0;
  /** No frame after this one can have reached the peer. */
  exposed: number;
  listener: LedgerListener | undefined;
  readonly #frames = new Map<number, Outbound>();
  #totalBytes = 0;
  #step: Step | undefined;
  #committing: Promise<void> | undefined;

  static async open(store: Store, name: string): Promise<Ledger> {
    const log = await store.openLog(name);
    try {
      if (log.cursor === undefined && log.head === 0) {
        await log.appendAll([], { cursor: { id: randomBytes(12).toString("base64url"), peer: null, received: 0 } });
      }
      const cursor = cursorSchema.safeParse(log.cursor);
      if (!cursor.success) throw new OutboxError("damaged", `The log "${name}" is not a link's; choose another name`);
      const ledger = new Ledger(log, cursor.data);
      for await (const { seq, record } of store.read(name)) {
        ledger.#remember(seq, record, jsonBytes(record));
      }
      ledger.queued = log.head;
      ledger.acknowledged = log.head - ledger.#frames.size;
      return ledger;
    } catch (error) {
      await log.close();
      throw error;
    }
  }

  private constructor(log: Log, cursor: LinkCursor) {
    this.log = log;
    this.cursor = cursor;
    this.durable = { ...cursor };
    this.exposed = log.head;
  }

  frame(seq: number): unknown {
    return this.#frames.get(seq)?.frame;
  }

  /** Size of the unacknowledged frames up to and including `seq`. */
  bytesUpTo(seq: number): number {
    return this.#offset(seq + 1) - this.#offset(this.acknowledged + 1);
  }

  enqueue(frame: unknown, size: number): void {
    this.#remember(++this.queued, frame, size);
    this.#openStep().frames.push(frame);
  }

  acknowledge(seq: number): void {
    while (this.acknowledged < seq) this.#frames.delete(++this.acknowledged);
    // A failure ends the log, and the link through the log's signal.
    this.log.trim(seq).catch(() => {});
  }

  isDuplicate(seq: number): boolean {
    return seq <= this.cursor.received;
  }

  update(change: Partial<LinkCursor>): void {
    Object.assign(this.cursor, change);
    this.#openStep();
  }

  holdFor(effect: Promise<unknown>): void {
    this.#openStep().effects.push(effect);
    effect.catch((thrown: unknown) => this.listener?.onFailed(asError(thrown)));
  }

  get isSettled(): boolean {
    return this.#committing === undefined;
  }

  #offset(seq: number): number {
    return this.#frames.get(seq)?.offset ?? this.#totalBytes;
  }

  #remember(seq: number, frame: unknown, size: number): void {
    this.#frames.set(seq, { frame, offset: this.#totalBytes });
    this.#totalBytes += size;
  }

  #openStep(): Step {
    this.#committing ??= Promise.resolve().then(() => this.#commit());
    return (this.#step ??= { frames: [], effects: [] });
  }

  async #commit(): Promise<void> {
    const { frames, effects } = this.#step as Step;
    const cursor = { ...this.cursor };
    this.#step = undefined;
    try {
      if (effects.length > 0) await Promise.all(effects);
      await this.log.appendAll(frames, { cursor });
    } catch (thrown) {
      return this.listener?.onFailed(asError(thrown));
    }
    this.durable = cursor;
    this.#committing = this.#step && Promise.resolve().then(() => this.#commit());
    this.listener?.onCommitted();
  }
}
