import type { SessionEvent, StoredEvent } from "@fairlead/live-session/host";
import { type Entry, Story } from "@fairlead/live-session/story";
import { renderArticle } from "../article.ts";
import { summariseFiles } from "../diff.ts";
import { isShown } from "../entries.ts";
import { type Html, html } from "../html.ts";
import { renderMarkdown } from "../markdown.ts";
import { linkTo } from "./app.ts";
import { build, fill } from "./dom.ts";

const MAX_OUTPUT_CHARS = 8192;
const MAX_REASONING_CHARS = 300;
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
  /** How many of the entries have been dealt with. */
  #passed = 0;
  #notices: string[] = [];

  constructor(list: HTMLElement, live: HTMLElement, { hasSteps }: { hasSteps: boolean }) {
    this.#list = list;
    this.#live = live;
    this.#hasSteps = hasSteps;
  }

  /** An earlier call may have its result among the events already shown, so all entries are built again. */
  prepend(earlier: StoredEvent[]): void {
    const before = this.story;
    this.#events = [...earlier, ...this.#events];
    [this.story, this.#drawn, this.#passed] = [new Story(), new Map<Entry, HTMLElement>(), 0];
    for (const event of this.#events) this.story.add(event);
    for (const [callId, { text }] of before.drafts) this.story.add({ type: "text_delta", at: 0, callId, text });
    for (const [callId, text] of before.outputs) this.story.add({ type: "tool_output", at: 0, callId, text });
    this.#list.replaceChildren();
  }

  add(event: SessionEvent): void {
    if ("seq" in event) this.#events.push(event);
    for (const update of this.story.add(event)) {
      if (update.type === "changed") this.#stale.add(update.entry);
      if (update.type === "user_message") this.#notices = [];
      if (update.type === "notice") this.#notices = [...this.#notices, update.message].slice(-MAX_NOTICES);
    }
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
    for (const entry of entries.slice(this.#passed)) {
      const id = `e${this.#passed++}`;
      if (isShown(entry)) this.#list.append(this.#build(entry, id));
    }
    fill(this.#live, this.#renderLive());
  }

  #build(entry: Entry, id: string): HTMLElement {
    const element = build(renderArticle(entry, { id, extra: this.#renderExtra(entry), isLive: true }));
    this.#drawn.set(entry, element);
    return element;
  }

  #renderExtra(entry: Entry): Html {
    if (entry.type !== "tool_call" && entry.type !== "result") return html``;
    const result = entry.type === "result" ? entry : entry.result;
    const isStep = result && this.#hasSteps && !(entry.type === "tool_call" && entry.parentCallId);
    const steps =
      isStep &&
      html`<div class="steps"><button data-back="${result.seq}">Back to here</button><button data-fork="${result.seq}">Fork here</button></div>`;
    if (entry.type === "result") return html`${steps}`;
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
    const lastLines = (text: string): string =>
      text.slice(-MAX_OUTPUT_CHARS).trimEnd().split("\n").slice(-12).join("\n").toWellFormed();
    const { outputs, children, drafts } = this.story;
    return html`${[
      ...Array.from(outputs.values(), (text) => article("tool", html`<pre class="output">${lastLines(text)}</pre>`)),
      ...Array.from(children, ([name, child]) => {
        const doing = Array.from(child.calls.values(), (call) => call.name).join(", ") || "working";
        return article("tool", html`<p class="note">Sub-agent ${name}: ${doing}</p>`);
      }),
      ...Array.from(drafts.values(), ({ text, reasoning }) => {
        const thought = reasoning.slice(-MAX_REASONING_CHARS);
        return article("model", text ? renderMarkdown(text) : html`<p class="note">Thinking: ${thought}</p>`);
      }),
      ...this.#notices.map((text) => article("recovery", html`<p>${text}</p>`)),
    ]}`;
  }
}
