import { promptTokens } from "@fairlead/internals/usage";
import type { SessionClient, SessionEntry } from "@fairlead/session-http/client";
import { count, dollars } from "../format.ts";
import { type Html, html } from "../html.ts";
import { linkTo } from "./app.ts";
import { fill, find, throttled } from "./dom.ts";

const POLL_MS = 2000;
const PAGE = 100;
const LONGEST_LIST = 1000;

export function renderStatus({ status, lastReason, isHosted }: SessionEntry): Html {
  const word = status === "idle" ? (lastReason ?? status) : status === "running" && !isHosted ? "interrupted" : status;
  return html`<span class="status ${word}">${word.replace("_", " ")}</span>`;
}

export class SessionList {
  readonly refresh: () => void = throttled(() => void this.#load(), 250);
  readonly #client: SessionClient;
  readonly #onOutcome: (error?: unknown) => void;
  readonly #poll = setInterval(() => document.hidden || this.refresh(), POLL_MS);
  #sessions: SessionEntry[] | undefined;
  #chosen: string | undefined;
  #limit = PAGE;
  #requests = 0;
  #shownRequest = 0;

  constructor(client: SessionClient, onOutcome: (error?: unknown) => void) {
    this.#client = client;
    this.#onOutcome = onOutcome;
    find(document, "#more").addEventListener("click", () => {
      this.#limit += PAGE;
      this.refresh();
    });
    this.refresh();
  }

  choose(name: string | undefined): void {
    this.#chosen = name;
    this.#render();
  }

  stop(): void {
    clearInterval(this.#poll);
  }

  async #load(): Promise<void> {
    const request = ++this.#requests;
    try {
      const { sessions, hasMore } = await this.#client.list({
        limit: this.#limit,
        signal: AbortSignal.timeout(10_000),
      });
      if (request < this.#shownRequest) return;
      [this.#shownRequest, this.#sessions] = [request, sessions];
      find(document, "#more").hidden = !hasMore || this.#limit >= LONGEST_LIST;
      this.#render();
      this.#onOutcome();
    } catch (error) {
      if (request > this.#shownRequest) this.#onOutcome(error);
    }
  }

  #render(): void {
    if (!this.#sessions) return;
    const list = find(document, "#sessions");
    const focused = list.contains(document.activeElement) && document.activeElement?.getAttribute("href");
    const items = this.#sessions.map((session) => renderItem(session, session.name === this.#chosen));
    fill(list, items.length > 0 ? html`${items}` : html`<li class="note">There are no sessions yet.</li>`);
    if (focused) [...list.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
  }
}

function renderItem(session: SessionEntry, isChosen: boolean): Html {
  const { name, firstMessage, usage } = session;
  const spent =
    usage.cost === undefined ? `${count(promptTokens(usage) + usage.outputTokens)} tokens` : dollars(usage.cost);
  return html`<li><a href="${linkTo(name)}" ${isChosen && html`aria-current="page"`}><div class="clip">${firstMessage ?? name}</div>
<div class="row">${renderStatus(session)}<span class="note grow clip">${name}</span><span class="note">${spent}</span></div></a></li>`;
}
