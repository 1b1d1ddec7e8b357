import { codeOf } from "@fairlead/internals";
import type { SessionEvent } from "@fairlead/live-session/host";
import { SessionHttpError } from "../errors.ts";
import type { Settings } from "../options.ts";
import { Backlog } from "./backlog.ts";
import { Feed, type FeedParts, type Followed } from "./feed.ts";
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
  /** How many of them each owner has. */
  readonly #counts = new Map<string, number>();
  readonly #heartbeat: NodeJS.Timeout;

  constructor(parts: FeedParts & { settings: Settings }) {
    this.#parts = parts;
    const beat = (): void => this.#followers.forEach((follower) => follower.beat());
    this.#heartbeat = setInterval(beat, parts.settings.heartbeatMs).unref();
  }

  /** `signal` is the request's. */
  follow(followed: Followed, after: number, signal: AbortSignal): Response {
    const { name, owner } = followed;
    const { store, settings, report } = this.#parts;
    const { maxStreams, maxUnreadBytes } = settings;
    signal.throwIfAborted();
    if (this.#followers.size >= maxStreams)
      throw new SessionHttpError("queue_full", `${maxStreams} streams are open, which is the limit`);
    const own = owner === undefined ? 0 : (this.#counts.get(owner) ?? 0);
    if (own >= maxStreams / 4)
      throw new SessionHttpError("queue_full", `${own} streams of your sessions are open, which is the limit`);
    this.#count(owner, 1);
    const known = this.#feeds.get(name);
    if (known && !known.feed.isOf(followed)) known.feed.close();
    const feed = known && !known.feed.isClosed ? known.feed : new Feed(followed, this.#parts);
    const shared =
      known?.feed === feed ? known : { feed, backlog: new Backlog(store, name, () => feed.confirm()), users: 0 };
    this.#feeds.set(name, shared);
    shared.users++;
    const leave = (): void => follower.end();
    const follower: Follower = new Follower({
      feed: shared.feed,
      backlog: shared.backlog,
      after,
      maxUnreadBytes,
      onEnd: (error) => {
        if (error && codeOf(error) !== "not_found") report(`Session "${name}" cannot be read`, error);
        signal.removeEventListener("abort", leave);
        this.#followers.delete(follower);
        this.#count(owner, -1);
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

  /** The session has been removed. */
  end(name: string): void {
    this.#feeds.get(name)?.feed.close();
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

  #count(owner: string | undefined, change: number): void {
    if (owner === undefined) return;
    const count = (this.#counts.get(owner) ?? 0) + change;
    if (count > 0) this.#counts.set(owner, count);
    else this.#counts.delete(owner);
  }
}
