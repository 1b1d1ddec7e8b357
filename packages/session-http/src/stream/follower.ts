import type { StoredEvent } from "@fairlead/live-session/host";
import type { Feed, Listener } from "./feed.ts";
import { encode, type Frame, HEARTBEAT, toFrame } from "./frames.ts";

const CATCH_UP_CHARS = 64 * 1024;

interface FollowerParts {
  feed: Feed;
  after: number;
  maxUnreadBytes: number;
  read(after: number): AsyncGenerator<StoredEvent, undefined>;
  onEnd(error?: unknown): void;
}

/** One client's stream. It reads from the store, at the client's pace, until it is level with the feed, and then joins that. */
export class Follower implements Listener {
  readonly body: ReadableStream<Uint8Array>;
  readonly #parts: FollowerParts;
  #controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  /** The last stored event that was sent. Once the feed has caught up with it, it is 0: nothing need be skipped. */
  #seq: number;
  #stored: AsyncGenerator<StoredEvent, undefined> | undefined;
  #hasJoined = false;
  #isWanted = false;
  /** Kept here and not in the stream, so that it can be thrown away. The first bytes make a server send its headers. */
  #unread: Uint8Array[] = [HEARTBEAT];
  #unreadBytes = 0;

  constructor(parts: FollowerParts) {
    this.#parts = parts;
    this.#seq = parts.after;
    this.body = new ReadableStream<Uint8Array>(
      {
        start: (controller) => void (this.#controller = controller),
        pull: () => this.#pull(),
        cancel: () => this.#finish(),
      },
      { highWaterMark: 0 },
    );
    this.#joinIfLevel();
  }

  take(frames: readonly Frame[], bytes: Uint8Array): void {
    if (this.#seq === 0) return this.#send(bytes);
    // The client came from a server, or a read of the store, that was ahead of the feed.
    const seen = frames.findLastIndex(({ seq }) => seq !== undefined && seq <= this.#seq);
    if (this.#parts.feed.seq >= this.#seq) this.#seq = 0;
    if (seen + 1 < frames.length) this.#send(seen < 0 ? bytes : encode(frames.slice(seen + 1)));
  }

  beat(): void {
    if (this.#isWanted) this.#send(HEARTBEAT);
  }

  /** The stream ends between two events, so the client can resume. */
  end(error?: unknown): void {
    this.#controller?.close();
    this.#finish(error);
  }

  #pull(): Promise<void> | undefined {
    this.#isWanted = true;
    if (this.#unread.length > 0) {
      const chunks = this.#unread;
      [this.#unread, this.#unreadBytes] = [[], 0];
      this.#isWanted = false;
      for (const chunk of chunks) this.#controller?.enqueue(chunk);
    } else if (!this.#hasJoined) return this.#catchUp().catch((error: unknown) => this.end(error));
    return undefined;
  }

  async #catchUp(): Promise<void> {
    const { feed, read } = this.#parts;
    const frames: Frame[] = [];
    for (let chars = 0; chars < CATCH_UP_CHARS && this.#seq < feed.seq; ) {
      const reached = this.#stored ? 0 : feed.seq;
      const { value: event } = await (this.#stored ??= read(this.#seq)).next();
      if (!this.#controller) return;
      if (!event) {
        // The journal may end in records that are no events.
        [this.#stored, this.#seq] = [undefined, Math.max(this.#seq, reached)];
        continue;
      }
      const frame = toFrame(event);
      frames.push(frame);
      chars += frame.text.length;
      this.#seq = event.seq;
    }
    if (frames.length > 0) this.#send(encode(frames));
    this.#joinIfLevel();
  }

  #joinIfLevel(): void {
    const { feed } = this.#parts;
    if (this.#seq < feed.seq) return;
    this.#hasJoined = true;
    this.#stopReading();
    if (feed.isClosed) this.end();
    else feed.listeners.add(this);
  }

  #send(bytes: Uint8Array): void {
    if (this.#isWanted) {
      this.#isWanted = false;
      this.#controller?.enqueue(bytes);
    } else if (this.#unreadBytes > this.#parts.maxUnreadBytes) this.end();
    else {
      this.#unread.push(bytes);
      this.#unreadBytes += bytes.length;
    }
  }

  #stopReading(): void {
    this.#stored?.return(undefined).catch(() => {});
    this.#stored = undefined;
  }

  #finish(error?: unknown): void {
    if (!this.#controller) return;
    [this.#controller, this.#unread] = [undefined, []];
    this.#stopReading();
    this.#parts.feed.listeners.delete(this);
    this.#parts.onEnd(error);
  }
}
