import type { SessionEvent } from "@fairlead/live-session/host";
import { SessionHttpError } from "../errors.ts";
import type { Settings } from "../options.ts";
import { Backlog } from "./backlog.ts";
import { Feed, type FeedParts } from "./feed.ts";
import { Follower } from "./follower.ts";

const HEADERS = {
  "content-type": "text/event-stream; charset=utf-8",
  // These ask proxies neither to compress nor to hold back.
  "cache-control": "no-store, no-transform",
  "x-accel-buffering": "no",
};

/** All event streams of a handler. A session has a feed for as long as someone follows it. */
export class Streams {
  readonly #parts: FeedParts & { settings: Settings };
  readonly #feeds = new Map<string, { feed: Feed; backlog: Backlog; users: number }>();
  readonly #followers = new Set<Follower>();
  readonly #heartbeat: NodeJS.Timeout;

  constructor(parts: FeedParts & { settings: Settings }) {
    this.#parts = parts;
    const beat = (): void => this.#followers.forEach((follower) => follower.beat());
    this.#heartbeat = setInterval(beat, parts.settings.heartbeatMs).unref();
  }

  /** `signal` is the request's. */
  follow(name: string, { after, lastSeq }: { after: number; lastSeq: number }, signal: AbortSignal): Response {
    const { store, settings, report } = this.#parts;
    const { maxStreams, maxUnreadBytes } = settings;
    signal.throwIfAborted();
    if (this.#followers.size >= maxStreams)
      throw new SessionHttpError("queue_full", `${maxStreams} streams are open, which is the limit`);
    const known = this.#feeds.get(name);
    const shared =
      known && !known.feed.isClosed
        ? known
        : { feed: new Feed(name, lastSeq, this.#parts), backlog: new Backlog(store, name), users: 0 };
    this.#feeds.set(name, shared);
    shared.users++;
    const leave = (): void => follower.end();
    const follower: Follower = new Follower({
      feed: shared.feed,
      backlog: shared.backlog,
      after,
      maxUnreadBytes,
      onEnd: (error) => {
        if (error) report(`Session "${name}" cannot be read`, error);
        signal.removeEventListener("abort", leave);
        this.#followers.delete(follower);
        if (--shared.users > 0) return;
        shared.feed.close();
        if (this.#feeds.get(name) === shared) this.#feeds.delete(name);
      },
    });
    this.#followers.add(follower);
    signal.addEventListener("abort", leave);
    return new Response(follower.body, { headers: HEADERS });
  }

  static headers(): Response {
    return new Response(null, { headers: HEADERS });
  }

  switchSource(name: string): void {
    this.#feeds.get(name)?.feed.switchSource();
  }

  emit(name: string, event: SessionEvent): void {
    this.#feeds.get(name)?.feed.add(event);
  }

  async close(): Promise<void> {
    clearInterval(this.#heartbeat);
    const ended = Array.from(this.#feeds.values(), ({ feed }) => feed.ended);
    for (const follower of this.#followers) follower.end();
    await Promise.all(ended);
  }
}
