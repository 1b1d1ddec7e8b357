import type { Backlog } from "./backlog.ts";
import type { Feed, Listener } from "./feed.ts";
import { encode, type Frame, HEARTBEAT, toFrame } from "./frames.ts";

interface FollowerParts {
  feed: Feed;
  backlog: Backlog;
  after: number;
  maxUnreadBytes: number;
  onEnd(error?: unknown): void;
}

/**
 * One client's stream. It reads from the store at the client's pace until it has caught up, and then joins the feed.
 */
export class Follower implements Listener {
  readonly body: ReadableStream<Uint8Array>;
  readonly #parts: FollowerParts;
  #controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  /**
   * The `seq` of the last stored event sent. It becomes 0 once the feed has passed it, since nothing need be skipped
   * then.
   */
  #seq: number;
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
    // The client is ahead of the feed, after reading from the store or another server. Skip what it already has.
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
    const { feed, backlog } = this.#parts;
    for (let isSent = false; !isSent && this.#seq < feed.seq; ) {
      const { bytes, through } = await backlog.read(this.#seq, feed.seq);
      if (!this.#controller) return;
      this.#seq = through;
      isSent = bytes.length > 0;
      if (isSent) this.#send(bytes);
    }
    this.#joinIfLevel();
  }

  #joinIfLevel(): void {
    const { feed } = this.#parts;
    if (this.#seq < feed.seq) return;
    this.#hasJoined = true;
    if (feed.isClosed) return this.end();
    feed.listeners.add(this);
    if (feed.soFar) this.#send(encode([toFrame(feed.soFar)]));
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

  #finish(error?: unknown): void {
    if (!this.#controller) return;
    [this.#controller, this.#unread] = [undefined, []];
    this.#parts.feed.listeners.delete(this);
    this.#parts.onEnd(error);
  }
}
