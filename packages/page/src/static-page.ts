import { addUsage, promptTokens } from "@fairlead/internals/usage";
import type { SessionUsage, StoredEvent } from "@fairlead/live-session/host";
import { type Entry, Story } from "@fairlead/live-session/story";
import { renderArticle } from "./article.ts";
import { MAX_PATCH_CHARS, renderPatch, summariseFiles } from "./diff.ts";
import { type CallFiles, describeStatus, isShown } from "./entries.ts";
import { count, describeUsage, dollars } from "./format.ts";
import { Html, html } from "./html.ts";
import { STYLE } from "./style.ts";
import { renderTimeline } from "./timeline.ts";

/** The page runs no script and loads nothing, whatever a model or a tool has said. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

export interface PageSources {
  events(session: string): AsyncIterable<StoredEvent>;
  /** Of one step. Without it, the page only names the files. */
  patch?(this: void, step: { from: string; to: string }): AsyncIterable<string>;
}

/** One self-contained page, in pieces. */
export async function* renderPage(name: string, sources: PageSources): AsyncGenerator<string> {
  const story = await tellStory(sources.events(name));
  const articles = await renderArticles(story, sources, "e");
  const models = new Set(story.entries.flatMap((entry) => (entry.type === "session_opened" ? entry.model : [])));
  yield html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>${name} · Fairlead</title>
<style>${new Html(STYLE)}</style></head><body>
<header><h1>${name}</h1><p class="note">${[...models].join(", ")} · ${describeStatus(story)}</p>
<dl>${renderTotals(story)}</dl></header>${renderTimeline(story.entries)}<main>
`.markup;
  for (const article of articles) yield article.markup;
  yield '</main><p class="note">Times are UTC.</p></body></html>\n';
}

async function tellStory(events: AsyncIterable<StoredEvent>): Promise<Story> {
  const story = new Story();
  for await (const event of events) story.add(event);
  return story;
}

/** It adds what each sub-agent used to `story.usage`. */
async function renderArticles(story: Story, sources: PageSources, idPrefix: string): Promise<Html[]> {
  const articles: Html[] = [];
  for (const [index, entry] of story.entries.entries()) {
    if (!isShown(entry)) continue;
    const id = `${idPrefix}${index}`;
    const files = entry.type === "tool_call" && entry.result?.files;
    const diff = files && files.count > 0 && (await renderDiff(files, sources));
    // The children that a fork was copied with were paid for by its original.
    const total = entry.seq > story.forkedAt ? story.usage : undefined;
    const child =
      entry.type === "tool_call" && entry.child !== undefined && (await renderChild(entry.child, total, sources, id));
    articles.push(renderArticle(entry, { id, extra: html`${child}${diff}` }));
  }
  return articles;
}

async function renderDiff(files: CallFiles, sources: PageSources): Promise<Html> {
  let patch = "";
  try {
    for await (const piece of sources.patch?.(files) ?? []) if ((patch += piece).length > MAX_PATCH_CHARS) break;
  } catch {
    // The snapshots may be on another machine. The files' names are in the journal.
  }
  return html`<details>${summariseFiles(files)}${renderPatch({ ...files, patch })}</details>`;
}

async function renderChild(
  name: string,
  total: SessionUsage | undefined,
  sources: PageSources,
  id: string,
): Promise<Html> {
  const story = await tellStory(sources.events(name)).catch(() => undefined);
  if (!story) return html`<p class="note">The sub-agent ${name} cannot be read.</p>`;
  const articles = await renderArticles(story, sources, `${id}-`);
  if (total) addUsage(total, story.usage);
  return html`<details class="child"><summary>Sub-agent ${name} <span class="note">${describeStatus(story)} · ${describeUsage(story.usage)}</span></summary>${articles}</details>`;
}

function renderTotals({ entries, usage }: Story): Html[] {
  const number = (...types: Entry["type"][]): string =>
    count(entries.filter(({ type }) => types.includes(type)).length);
  const cachedShare = Math.round((100 * usage.cacheReadTokens) / Math.max(promptTokens(usage), 1));
  return Object.entries({
    "Model calls": number("model_reply"),
    "Tool calls": number("tool_call"),
    Crashes: number("host_lost", "runner_lost"),
    "Tokens in": count(promptTokens(usage)),
    "Cache reads": `${count(usage.cacheReadTokens)} (${cachedShare}%)`,
    "Tokens out": count(usage.outputTokens),
    Cost: usage.cost === undefined ? "no price" : dollars(usage.cost),
  }).map(([term, value]) => html`<div><dt>${term}</dt><dd>${value}</dd></div>`);
}
