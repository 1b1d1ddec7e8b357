import type { LiveEvent, StoredEvent } from "@fairlead/live-session/host";
import { renderArticle } from "../article.ts";
import { summariseFiles } from "../diff.ts";
import { type Entry, Story } from "../entries.ts";
import { type Html, html } from "../html.ts";
import { renderMarkdown } from "../markdown.ts";
import { linkTo } from "./app.ts";
import { build, fill } from "./dom.ts";

const MAX_LIVE_CHARS = 8192;
const MAX_NOTICES = 5;

/** The entries on the page. Each is drawn once, and again only if an event changes it. */
export class EntryList {
  story: Story = new Story();
  readonly #list: HTMLElement;
  readonly #live: HTMLElement;
  readonly #hasSteps: boolean;
  #events: StoredEvent[] = [];
  #drawn = new Map<Entry, HTMLElement>();
  readonly #stale = new Set<Entry>();
  /** Streamed text and output, shown until a stored event has all of it. */
  #text = "";
  #reasoning = "";
  readonly #outputs = new Map<string, string>();
  readonly #children = new Map<string, string>();
  #notices: string[] = [];

  constructor(list: HTMLElement, live: HTMLElement, { hasSteps }: { hasSteps: boolean }) {
    this.#list = list;
    this.#live = live;
    this.#hasSteps = hasSteps;
  }

  /** An earlier call may have its result among the events already shown, so all entries are built again. */
  prepend(earlier: StoredEvent[]): void {
    this.#events = [...earlier, ...this.#events];
    [this.story, this.#drawn] = [new Story(), new Map<Entry, HTMLElement>()];
    for (const event of this.#events) this.story.add(event);
    this.#list.replaceChildren();
  }

  addStored(event: StoredEvent): void {
    this.#events.push(event);
    for (const entry of this.story.add(event)) this.#stale.add(entry);
    if (event.type === "model_reply" || event.type === "model_failed") this.#text = this.#reasoning = "";
    if (event.type === "tool_result") this.#outputs.delete(event.callId);
    if (event.type === "user_message") this.#notices = [];
    if (event.type === "result" || event.type === "session_opened" || event.type === "runner_lost") this.dropLive();
  }

  addLive(event: LiveEvent): void {
    if (event.type === "text_delta") this.#text += event.text;
    else if (event.type === "reasoning_delta") this.#reasoning = (this.#reasoning + event.text).slice(-300);
    else if (event.type === "tool_output")
      this.#outputs.set(event.callId, ((this.#outputs.get(event.callId) ?? "") + event.text).slice(-MAX_LIVE_CHARS));
    else if (event.type === "warning") this.#notices = [...this.#notices, event.message].slice(-MAX_NOTICES);
    else if (event.type === "child_event" && event.event.type === "result") this.#children.delete(event.session);
    else if (event.type === "child_event" && event.event.type === "tool_call")
      this.#children.set(event.session, event.event.name);
  }

  /** Drops the streamed text. After a disconnect it has gaps, and would mislead. */
  dropLive(): void {
    this.#text = this.#reasoning = "";
    this.#outputs.clear();
    this.#children.clear();
  }

  draw(): void {
    const { entries } = this.story;
    for (const entry of this.#stale) {
      const old = this.#drawn.get(entry);
      if (!old) continue;
      const fresh = this.#build(entry, old.id);
      const wasOpen = Array.from(old.querySelectorAll("details"), ({ open }) => open);
      fresh.querySelectorAll("details").forEach((details, index) => (details.open = wasOpen[index] ?? false));
      const hadFocus = old.contains(document.activeElement);
      old.replaceWith(fresh);
      if (hadFocus) fresh.querySelector("summary")?.focus();
    }
    this.#stale.clear();
    for (const entry of entries.slice(this.#drawn.size)) this.#list.append(this.#build(entry, `e${this.#drawn.size}`));
    fill(this.#live, this.#renderLive());
  }

  #build(entry: Entry, id: string): HTMLElement {
    const element = build(renderArticle(entry, { id, extra: this.#renderExtra(entry), isLive: true }));
    this.#drawn.set(entry, element);
    return element;
  }

  #renderExtra(entry: Entry): Html {
    if (entry.kind !== "tool" && entry.kind !== "result") return html``;
    const { result } = entry;
    const isStep = result && this.#hasSteps && !(entry.kind === "tool" && entry.call.parentCallId);
    const steps =
      isStep &&
      html`<div class="steps"><button data-back="${result.seq}">Back to here</button><button data-fork="${result.seq}">Fork here</button></div>`;
    if (entry.kind === "result") return html`${steps}`;
    const files = entry.result?.files;
    const diff =
      !!files?.count &&
      html`<details data-step="${result?.seq}">${summariseFiles(files)}<div class="note">Loading…</div></details>`;
    const child = entry.child && html`<p><a href="${linkTo(entry.child)}">Sub-agent ${entry.child}</a></p>`;
    return html`${child}${diff}${steps}`;
  }

  #renderLive(): Html {
    const article = (look: string, content: Html): Html =>
      html`<article class="${look}"><time></time><div>${content}</div></article>`;
    const lastLines = (text: string): string => text.trimEnd().split("\n").slice(-12).join("\n").toWellFormed();
    return html`${[
      ...Array.from(this.#outputs.values(), (text) =>
        article("tool", html`<pre class="output">${lastLines(text)}</pre>`),
      ),
      ...Array.from(this.#children, ([name, tool]) =>
        article("tool", html`<p class="note">Sub-agent ${name}: ${tool}</p>`),
      ),
      this.#reasoning && !this.#text && article("model", html`<p class="note">Thinking: ${this.#reasoning}</p>`),
      this.#text && article("model", renderMarkdown(this.#text)),
      ...this.#notices.map((text) => article("recovery", html`<p>${text}</p>`)),
    ]}`;
  }
}
