import type { SessionEvent, StoredEvent } from "@fairlead/live-session/host";
import { Story } from "@fairlead/live-session/story";
import type { HistoryPage, SessionEntry } from "@fairlead/session-http/client";
import type { App } from "./app.ts";
import { throttled, Watched } from "./hooks.ts";
import { forget } from "./outbox.ts";
import { shareConnections } from "./tabs.ts";

/** Only the end of a session is loaded at first, so a long one opens as fast as a short one. */
export const EVENTS_PER_PAGE = 150;
const QUIET_REFRESH_MS = 5000;
const MAX_NOTICES = 5;

/** A session as the page knows it. */
export class Followed extends Watched {
  readonly name: string;
  entry: SessionEntry;
  story = new Story();
  /** The last event that has come. */
  seen: number;
  /** The last event after which the files may differ. */
  filesSeq = 0;
  /** Where each loaded page begins, the earliest first. Nothing comes before 0. */
  edges: number[] = [];
  notices: string[] = [];
  /** When the run last got further, and when the model or a tool last said anything. */
  steppedAt = 0;
  heardAt = 0;
  readonly #app: App;
  readonly #signal: AbortSignal;
  #events: StoredEvent[] = [];
  #entrySeq: number;
  readonly #redraw = throttled(() => this.changed(), 50);
  readonly #refreshEntry = throttled(() => this.#loadEntry(), 200);

  constructor(app: App, page: HistoryPage, signal: AbortSignal) {
    super();
    [this.#app, this.#signal] = [app, signal];
    [this.name, this.entry] = [page.session.name, page.session];
    this.seen = this.#entrySeq = page.through;
    this.#prepend(page);
  }

  /** The stream is ahead of the listing, which alone knows of a fleet's queue and of a host that has died. */
  get status(): string {
    const [{ status: listed, isHosted, lastReason }, { status: told }] = [this.entry, this.story];
    const isCurrent = this.#entrySeq >= this.seen;
    if (listed === "running" && !isHosted && isCurrent) return "interrupted";
    if (listed !== "idle" && isCurrent) return listed;
    return told === "empty" || told === "forked" || (isCurrent && told !== "rewound") ? (lastReason ?? "idle") : told;
  }

  get isBusy(): boolean {
    return ["running", "waiting", "queued", "interrupted"].includes(this.status);
  }

  /** Ends when the signal aborts, and rejects if the server refuses. */
  async follow(): Promise<void> {
    const { client, setConnected } = this.#app;
    const onConnection = ({ isConnected }: { isConnected: boolean }): void => {
      setConnected(isConnected);
      // The text so far comes again on the new connection.
      if (isConnected) this.story.dropLive();
      if (isConnected) this.#refreshEntry();
      this.#redraw();
    };
    // A fleet's task can change its status with no event.
    const timer = setInterval(() => document.hidden || this.#refreshEntry(), QUIET_REFRESH_MS);
    try {
      await shareConnections(this.#signal, async (signal) => {
        for await (const event of client.events(this.name, { after: this.seen, signal, onConnection })) {
          this.#add(event);
          this.#redraw();
          if (!("seq" in event)) continue;
          this.#events.push(event);
          this.seen = event.seq;
          this.#refreshEntry();
        }
      });
    } finally {
      clearInterval(timer);
      setConnected(true);
    }
  }

  async loadEarlier(): Promise<void> {
    const request = { through: this.edges[0], limit: EVENTS_PER_PAGE, signal: this.#signal };
    this.#prepend(await this.#app.client.history(this.name, request));
    this.changed();
  }

  /** An earlier call may have its result among the later events, so the story is told anew. */
  #prepend({ events, after }: HistoryPage): void {
    const [{ drafts, outputs }, { notices }] = [this.story, this];
    [this.story, this.edges, this.#events] = [new Story(), [after, ...this.edges], [...events, ...this.#events]];
    for (const event of this.#events) this.#add(event);
    for (const [callId, draft] of drafts) this.story.drafts.set(callId, draft);
    for (const [callId, text] of outputs) this.story.outputs.set(callId, text);
    this.notices = notices;
  }

  #add(event: SessionEvent): void {
    for (const update of this.story.add(event)) {
      if (update.type === "notice") this.notices = [...this.notices, update.message].slice(-MAX_NOTICES);
      if (update.type !== "user_message") continue;
      this.notices = [];
      forget(this.name, update.messageId);
      if (update.isSteer) return;
    }
    if (!("seq" in event)) this.heardAt = Math.max(this.heardAt, event.at);
    else this.steppedAt = event.at;
    const hasFiles = event.type === "tool_result" ? event.files : ["result", "rewound", "warning"].includes(event.type);
    if (hasFiles && "seq" in event) this.filesSeq = event.seq;
  }

  #loadEntry(): void {
    const signal = this.#signal;
    this.#app.hastyClient.history(this.name, { limit: 0, signal }).then(
      ({ session, through }) => {
        if (signal.aborted || through < this.#entrySeq) return;
        if (session.status !== this.entry.status) this.#app.refreshList();
        [this.entry, this.#entrySeq] = [session, through];
        this.changed();
      },
      // The stream says when the server is gone.
      () => {},
    );
  }
}
