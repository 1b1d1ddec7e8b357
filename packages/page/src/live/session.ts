import { type HistoryPage, type SessionEntry, SessionHttpError } from "@fairlead/session-http/client";
import { renderPatch } from "../diff.ts";
import { describeUsage } from "../format.ts";
import { type Html, html } from "../html.ts";
import { renderTimeline } from "../timeline.ts";
import { type App, linkTo } from "./app.ts";
import { EntryList } from "./entry-list.ts";
import { askToFork, askToStopElsewhere, askToUndo, showChanges } from "./dialogs.ts";
import { build, fill, find, messageOf, onClick, onSubmit, throttled } from "./dom.ts";
import { Draft } from "./draft.ts";
import { renderStatus } from "./list.ts";
import { keepAtEnd, NEAR_END_PIXELS } from "./scrolling.ts";
import { shareConnections } from "./tabs.ts";
import { WaitForms } from "./waits.ts";

/** Only the end of a session is loaded at first, so a long one opens as fast as a short one. */
const EVENTS_PER_PAGE = 150;
const QUIET_REFRESH_MS = 5000;

/** Follows the session until the user leaves the screen. */
export async function showSession(main: HTMLElement, app: App, name: string): Promise<void> {
  const { client, signal } = app;
  main.replaceChildren(build(html`<p class="card note">Loading…</p>`));
  const page = await client.history(name, { limit: EVENTS_PER_PAGE, signal });
  const screen = new SessionScreen(main, app, page);
  const { entries } = screen;
  const onConnection = ({ isConnected }: { isConnected: boolean }): void => {
    app.setConnected(isConnected);
    entries.story.dropLive();
    screen.redraw();
    if (isConnected) screen.refreshSummary();
  };
  await shareConnections(signal, async (turn) => {
    for await (const event of client.events(name, { after: screen.seen, signal: turn, onConnection })) {
      entries.add(event);
      if ("seq" in event) {
        screen.seen = event.seq;
        screen.refreshSummary();
        screen.redrawTimeline();
      }
      screen.redraw();
    }
  });
}

class SessionScreen {
  /** The last event that has come. */
  seen: number;
  readonly entries: EntryList;
  readonly redraw: () => void = this.#later(() => this.#draw(), 50);
  readonly redrawTimeline: () => void = this.#later(() => this.#drawTimeline(), 500);
  readonly refreshSummary: () => void = this.#later(() => this.#loadSummary(), 200);
  readonly #main: HTMLElement;
  readonly #app: App;
  readonly #name: string;
  readonly #waits: WaitForms;
  readonly #problem: HTMLElement;
  /** Events up to this one have not been loaded. */
  #unloaded: number;
  #summarySeq = 0;

  constructor(main: HTMLElement, app: App, { session, events, after, through }: HistoryPage) {
    const { name, parent } = session;
    this.#main = main;
    this.#app = app;
    this.#name = name;
    this.#unloaded = after;
    this.seen = through;
    main.replaceChildren(...build(html`<div>${renderFrame(session)}</div>`).children);
    this.#problem = find(main, "#problem");
    this.#waits = new WaitForms(find(main, "#waits"), (id, answer) => app.client.answer(name, id, answer));
    this.entries = new EntryList(find(main, "#entries"), find(main, "#live"), { hasSteps: !parent });
    this.entries.prepend(events);
    keepAtEnd(find(main, "#scroller"), app.signal);
    this.#listen();
    this.#drawSummary(session);
    this.#drawTimeline();
    this.#draw();
    if (!matchMedia("(pointer: coarse)").matches) find(main, parent ? "#scroller" : "textarea").focus();
    // A fleet's task can change its status with no event.
    const timer = setInterval(() => document.hidden || this.refreshSummary(), QUIET_REFRESH_MS);
    app.signal.addEventListener("abort", () => clearInterval(timer));
  }

  #later(work: () => void, intervalMs: number): () => void {
    return throttled(() => this.#app.signal.aborted || work(), intervalMs);
  }

  #listen(): void {
    const [main, app, name] = [this.#main, this.#app, this.#name];
    onClick(find(main, "#changes"), this.#problem, () => showChanges(app, name));
    onClick(find(main, "#earlier"), this.#problem, () => this.#loadEarlier());
    onClick(find(main, "#stop"), this.#problem, () => this.#stop());
    find(main, "#undo").addEventListener("click", () => askToUndo(app, name, this.seen));
    find(main, "#fork").addEventListener("click", () => askToFork(app, name));
    find(main, "#entries").addEventListener("click", ({ target }) => {
      const { back, fork } = (target as HTMLElement).dataset;
      if (back) askToUndo(app, name, this.seen, Number(back));
      if (fork) askToFork(app, name, Number(fork));
    });
    find(main, "#entries").addEventListener(
      "toggle",
      ({ target }) => this.#loadStep(target as HTMLDetailsElement),
      true,
    );
    find(main, "#marks").addEventListener("click", (event) => {
      const entry = main.querySelector((event.target as Element).getAttribute("href") ?? ":not(*)");
      event.preventDefault();
      main.querySelector(".chosen")?.classList.remove("chosen");
      entry?.classList.add("chosen");
      entry?.scrollIntoView({ block: "center" });
    });
    find(main, "#timeline").addEventListener("toggle", this.redrawTimeline);
    this.#listenToComposer();
  }

  #listenToComposer(): void {
    const field = find<HTMLTextAreaElement>(this.#main, "textarea");
    const draft = new Draft(field, `message:${this.#name}`);
    onSubmit(find(this.#main, "#composer"), this.#problem, async () => {
      const text = field.value;
      if (text.trim() === "") return;
      await draft.send((id) => this.#app.client.send(this.#name, text, { id }));
      const scroller = find(this.#main, "#scroller");
      scroller.scrollTop = scroller.scrollHeight;
    });
  }

  async #stop(): Promise<void> {
    try {
      await this.#app.client.abort(this.#name);
    } catch (error) {
      if (!(error instanceof SessionHttpError && error.code === "busy")) throw error;
      askToStopElsewhere(this.#app, this.#name);
    }
  }

  async #loadEarlier(): Promise<void> {
    const { client, signal } = this.#app;
    const page = await client.history(this.#name, { through: this.#unloaded, limit: EVENTS_PER_PAGE, signal });
    const scroller = find(this.#main, "#scroller");
    const fromEnd = scroller.scrollHeight - scroller.scrollTop;
    this.#unloaded = page.after;
    this.entries.prepend(page.events);
    this.#draw();
    this.#drawTimeline();
    scroller.scrollTop = scroller.scrollHeight - fromEnd;
  }

  #loadStep(details: HTMLDetailsElement): void {
    const { step } = details.dataset;
    const slot = details.querySelector(":scope > div.note");
    if (!step || !slot || !details.open) return;
    this.#app.client.diff(this.#name, { step: Number(step), signal: this.#app.signal }).then(
      (diff) => slot.replaceWith(build(html`<div>${renderPatch(diff)}</div>`)),
      (error: unknown) => void (slot.textContent = messageOf(error)),
    );
  }

  #loadSummary(): void {
    const { client, signal, refreshList } = this.#app;
    client.history(this.#name, { limit: 0, signal }).then(
      ({ session, through }) => {
        if (signal.aborted || through < this.#summarySeq) return;
        this.#summarySeq = through;
        if (find(this.#main, "#about").dataset.status !== session.status) refreshList();
        this.#drawSummary(session);
      },
      // The stream says when the server is gone.
      () => {},
    );
  }

  #drawSummary(session: SessionEntry): void {
    const { status, model, usage, label, problem } = session;
    const facts = [model, describeUsage(usage), problem, label].filter(Boolean).join(" · ");
    const about = find(this.#main, "#about");
    about.dataset.status = status;
    fill(about, html`${renderStatus(session)}<span class="note clip" title="${facts}">${facts}</span>`);
    const isBusy = status === "running" || status === "waiting" || status === "queued";
    find(this.#main, "#stop").hidden = !isBusy;
    find<HTMLButtonElement>(this.#main, "#undo").disabled = isBusy;
    find(this.#main, "#send").textContent = isBusy ? "Steer" : "Send";
    find<HTMLTextAreaElement>(this.#main, "textarea").placeholder = isBusy ? "Steer the run" : "Send a message";
  }

  #draw(): void {
    find(this.#main, "#earlier").hidden = this.#unloaded === 0;
    this.entries.draw();
    this.#waits.draw(this.entries.story.waits);
  }

  #drawTimeline(): void {
    if (!find<HTMLDetailsElement>(this.#main, "#timeline").open) return;
    const marks = find(this.#main, "#marks");
    const old = marks.querySelector(".scroll");
    const isAtEnd = !old || old.scrollWidth - old.scrollLeft - old.clientWidth < NEAR_END_PIXELS;
    const left = old?.scrollLeft ?? 0;
    fill(marks, renderTimeline(this.entries.story.entries));
    const fresh = find(marks, ".scroll");
    fresh.scrollLeft = isAtEnd ? fresh.scrollWidth : left;
  }
}

/** A sub-agent is only shown: its parent takes its messages and answers. */
function renderFrame({ name, parent }: SessionEntry): Html {
  const ownOnly = parent !== undefined && html`hidden`;
  const hasRoom = matchMedia("(min-width: 46rem) and (min-height: 40rem)").matches;
  return html`<header><div class="row"><a class="button back" href="?" aria-label="All sessions">‹</a>
<div class="grow"><h1 class="clip">${name}</h1><div id="about" class="row"></div></div>
<button id="changes">Changes</button><button id="undo" ${ownOnly}>Undo</button><button id="fork" ${ownOnly}>Fork</button></div>
<details id="timeline" ${hasRoom && html`open`}><summary>Timeline</summary><div id="marks"></div></details></header>
<div id="scroller" tabindex="0" role="region" aria-label="Conversation"><button id="earlier" hidden>Show earlier</button>
<div id="entries" role="log"></div><div id="live"></div></div>
<footer><div id="waits" aria-live="polite" ${ownOnly}></div><p id="problem" class="problem" role="alert"></p>
${parent !== undefined && html`<p class="note">A sub-agent of <a href="${linkTo(parent)}">${parent}</a>.</p>`}
<form id="composer" class="row" ${ownOnly}><textarea rows="1" aria-label="Message"></textarea>
<button id="send" class="primary">Send</button><button id="stop" type="button" class="danger">Stop</button></form></footer>`;
}
