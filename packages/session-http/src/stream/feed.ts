import type { Store } from "@fairlead/durable-outbox";
import { codeOf } from "@fairlead/internals";
import { describeSession, type Session, type SessionEvent, watchSession } from "@fairlead/live-session/host";
import { notFound } from "../errors.ts";
import { encode, type Frame, toFrame } from "./frames.ts";

const MAX_BATCH_CHARS = 64 * 1024;

export interface Listener {
  /** `bytes` are the frames, encoded once for all listeners. */
  take(frames: readonly Frame[], bytes: Uint8Array): void;
  end(): void;
}

export interface FeedParts {
  store: Store;
  hosted(name: string): Session | undefined;
  report(message: string, cause: unknown): void;
}

/** A name can be used again, even by another owner. A fleet's task has no `createdAt` until a worker takes it. */
export interface Followed {
  name: string;
  owner: string | undefined;
  createdAt: number | undefined;
  lastSeq: number;
}

type Delta = Extract<SessionEvent, { type: "text_delta" | "reasoning_delta" }>;

/** One reader of a session's newest events, however many follow it. It reads from the host if that is in this process. */
export class Feed {
  /** Listeners have been given all stored events up to this one. */
  seq: number;
  /** For a listener that joins now: the text that the others have been given of the reply under way. */
  soFar: Delta | undefined;
  readonly listeners: Set<Listener> = new Set();
  readonly ended: Promise<void>;
  readonly #name: string;
  readonly #owner: string | undefined;
  #createdAt: number | undefined;
  readonly #parts: FeedParts;
  #source = new AbortController();
  #isClosed = false;
  #batch: Frame[] = [];
  #batchChars = 0;
  /** What `soFar` will be after this batch. */
  #draft: Delta | undefined;

  constructor({ name, owner, createdAt, lastSeq }: Followed, parts: FeedParts) {
    this.seq = lastSeq;
    this.#owner = owner;
    this.#createdAt = createdAt;
    this.#name = name;
    this.#parts = parts;
    this.ended = this.#pump()
      .catch((error: unknown) => {
        if (codeOf(error) !== "not_found") parts.report(`Session "${name}" cannot be followed`, error);
      })
      .then(() => {
        this.#isClosed = true;
        this.#flush();
        for (const listener of this.listeners) listener.end();
      });
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  isOf({ owner, createdAt }: Partial<Followed>): boolean {
    return (this.#owner === undefined || owner === this.#owner) && createdAt === (this.#createdAt ?? createdAt);
  }

  /** Rejects with `not_found` unless the name is still this session's. Call it after reading by name, and before passing on. */
  async confirm(): Promise<void> {
    const found = await describeSession(this.#parts.store, this.#name);
    if (!found || !this.isOf(found)) throw notFound(this.#name);
    this.#createdAt = found.createdAt;
  }

  /** The session has been opened or closed in this process. */
  switchSource(): void {
    this.#source.abort();
  }

  /** Events of one turn of the event loop go out in one write. */
  add(event: SessionEvent): void {
    const frame = toFrame(event);
    if (this.#batch.push(frame) === 1) setImmediate(() => this.#flush());
    if ((this.#batchChars += frame.text.length) >= MAX_BATCH_CHARS) this.#flush();
  }

  close(): void {
    this.#isClosed = true;
    this.#source.abort();
  }

  async #pump(): Promise<void> {
    const { store, hosted } = this.#parts;
    let after = this.seq;
    let spent: Session | undefined;
    while (!this.#isClosed) {
      const { signal } = (this.#source = new AbortController());
      const host = hosted(this.#name);
      const session = host === spent ? undefined : host;
      try {
        if (after > 0 && !session) await this.confirm();
        let isConfirmed = false;
        const events = session?.events({ after, signal }) ?? watchSession(store, this.#name, { after, signal });
        for await (const event of events) {
          if (!isConfirmed) await this.confirm();
          isConfirmed = true;
          if ("seq" in event) after = event.seq;
          // Only a host in this process tells of all that has been said.
          this.add(session ? this.#track(event) : event);
        }
      } catch (error) {
        // If the host has failed or was taken over, the store has whatever comes next.
        if (!signal.aborted && !session) throw error;
      }
      this.soFar = this.#draft = undefined;
      if (!signal.aborted) spent = session;
    }
  }

  /** Marks a reply's first text, so that a listener which has just joined knows that it has missed none. */
  #track(event: SessionEvent): SessionEvent {
    if (event.type === "text_delta") {
      const known = this.#draft?.callId === event.callId ? this.#draft.before : undefined;
      const before = event.before ?? known ?? "";
      this.#draft = { ...event, text: "", before: before + event.text };
      return known === undefined ? { ...event, before } : event;
    }
    const isOver =
      event.type === "model_reply" || event.type === "model_failed"
        ? event.callId === this.#draft?.callId
        : event.type === "runner_lost" || event.type === "result";
    if (isOver) this.#draft = undefined;
    return event;
  }

  #flush(): void {
    const frames = this.#batch;
    if (frames.length === 0) return;
    [this.#batch, this.#batchChars] = [[], 0];
    this.seq = frames.findLast(({ seq }) => seq !== undefined)?.seq ?? this.seq;
    this.soFar = this.#draft;
    const bytes = encode(frames);
    for (const listener of this.listeners) listener.take(frames, bytes);
  }
}
