import { addUsage, promptTokens } from "@fairlead/internals";
import type { StoredEvent } from "@fairlead/live-session/host";
import { type RenderPatch, renderDiff } from "./diff.ts";
import { type Entry, type Story, tellStory } from "./entries.ts";
import { count, describeUsage, duration } from "./format.ts";
import { Html, html } from "./html.ts";
import { STYLE } from "./style.ts";
import { renderTimeline } from "./timeline.ts";

/** The page runs no script and loads nothing, whatever a model or a tool has said. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp|svg\+xml)$/;

export interface PageSources {
  events(session: string): AsyncIterable<StoredEvent>;
  /** Of one step. Without it, the page only names the files. */
  patch?: RenderPatch;
}

/** One self-contained page, in pieces. */
export async function* renderPage(name: string, sources: PageSources): AsyncGenerator<string> {
  const story = await tellStory(sources.events(name));
  const articles = await renderArticles(story, sources, "e");
  yield html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>${name} · Fairlead</title>
<style>${new Html(STYLE)}</style></head><body>
<header><h1>${name}</h1><p class="note">${[...story.models].join(", ")} · ${story.status.replace("_", " ")}</p>
<dl>${renderTotals(story)}</dl></header>${renderTimeline(story.entries)}<main>
`.markup;
  for (const article of articles) yield article.markup;
  yield '</main><p class="note">Times are UTC.</p></body></html>\n';
}

/** It adds what each sub-agent used to `story.usage`. */
async function renderArticles(story: Story, sources: PageSources, idPrefix: string): Promise<Html[]> {
  const articles: Html[] = [];
  for (const [index, entry] of story.entries.entries()) {
    const [id, time] = [`${idPrefix}${index}`, new Date(entry.start).toISOString()];
    const clock = html`<time datetime="${time}" title="${time}">${time.slice(11, 19)}</time>`;
    const files = entry.kind === "tool" && entry.result?.files;
    const diff = files && files.count > 0 && (await renderDiff(files, sources.patch));
    const child =
      entry.kind === "tool" && entry.child !== undefined && (await renderChild(entry.child, story, sources, id));
    articles.push(
      html`<article id="${id}" class="${entry.kind}">${clock}<div>${renderEntry(entry)}${child}${diff}</div></article>\n`,
    );
  }
  return articles;
}

async function renderChild(name: string, parent: Story, sources: PageSources, id: string): Promise<Html> {
  const story = await tellStory(sources.events(name)).catch(() => undefined);
  if (!story) return html`<p class="note">The sub-agent ${name} cannot be read.</p>`;
  const articles = await renderArticles(story, sources, `${id}-`);
  if (!parent.inherited.has(name)) addUsage(parent.usage, story.usage);
  return html`<details class="child"><summary>Sub-agent ${name} <span class="note">${story.status} · ${describeUsage(story.usage)}</span></summary>${articles}</details>`;
}

function renderTotals({ entries, usage, crashes }: Story): Html[] {
  const number = (kind: Entry["kind"]): string => count(entries.filter((entry) => entry.kind === kind).length);
  const cachedShare = Math.round((100 * usage.cacheReadTokens) / Math.max(promptTokens(usage), 1));
  return Object.entries({
    "Model calls": number("model"),
    "Tool calls": number("tool"),
    Crashes: count(crashes),
    "Tokens in": count(promptTokens(usage)),
    "Cache reads": `${count(usage.cacheReadTokens)} (${cachedShare}%)`,
    "Tokens out": count(usage.outputTokens),
    Cost: usage.cost === undefined ? "no price" : `$${usage.cost.toFixed(4)}`,
  }).map(([term, value]) => html`<div><dt>${term}</dt><dd>${value}</dd></div>`);
}

function renderEntry(entry: Entry): Html {
  const took = duration(entry.end - entry.start);
  switch (entry.kind) {
    case "model": {
      const { text, usage, isCompaction } = entry.reply;
      const said = isCompaction
        ? html`<details><summary>The older conversation was summarised</summary><pre>${text}</pre></details>`
        : text && html`<p>${text}</p>`;
      return html`${said}<p class="note">${took} · ${describeUsage(usage)}</p>`;
    }
    case "tool":
      return renderCall(entry, took);
    case "result": {
      const { reason, answer, error, usage, turns } = entry.result;
      return html`<p><b>${reason.replace("_", " ")}</b> ${error ?? answer}</p><p class="note">Turns: ${turns} · ${describeUsage(usage)}</p>`;
    }
    default:
      return html`<p>${entry.text}</p>`;
  }
}

function renderCall({ call, result }: Entry & { kind: "tool" }, took: string): Html {
  const values = Object.values(call.arguments);
  const input =
    values.length === 1 && typeof values[0] === "string" ? values[0] : JSON.stringify(call.arguments, null, 2);
  const trouble = { unknown: "outcome unknown", not_run: "not run" };
  const flag = result ? (result.outcome ? trouble[result.outcome] : result.isError && "error") : "no result";
  const figures = (result?.parts ?? []).map(
    (part) =>
      part.type === "image" &&
      IMAGE_TYPE.test(part.mimeType) &&
      html`<img alt="A figure from ${call.name}" loading="lazy" src="data:${part.mimeType};base64,${part.data}">`,
  );
  return html`<details class="${call.parentCallId ? "nested" : ""}"><summary><b>${call.name}</b> ${flag && html`<mark>${flag}</mark>`}
<span class="note">${took}${result && ` · event ${result.seq}`}</span> <code>${input.slice(0, 200).toWellFormed()}</code></summary>
<pre>${input}</pre>${result && html`<pre class="output">\n${result.content}</pre>`}</details>${figures}`;
}
