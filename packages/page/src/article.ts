import type { Entry, EntryOf } from "@fairlead/live-session/story";
import { describeEntry, LOOKS } from "./entries.ts";
import { describeUsage, duration } from "./format.ts";
import { type Html, html } from "./html.ts";
import { renderMarkdown } from "./markdown.ts";

const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp|svg\+xml)$/;

interface ArticleOptions {
  id: string;
  /** Goes below the entry's own content. */
  extra: Html;
  /** The page is live: times are local, and a call that has no result yet is running. */
  isLive?: boolean;
}

export function renderArticle(entry: Entry, { id, extra, isLive = false }: ArticleOptions): Html {
  const date = new Date(entry.start);
  const time = date.toISOString();
  const shown = isLive ? date.toTimeString().slice(0, 8) : time.slice(11, 19);
  const clock = html`<time datetime="${time}" title="${time}">${shown}</time>`;
  const look = `${LOOKS[entry.type]}${entry.isUndone ? " undone" : ""}`;
  return html`<article id="${id}" class="${look}" data-seq="${entry.seq}">${clock}<div>${renderEntry(entry, isLive)}${extra}</div></article>\n`;
}

/** A call's one argument, or all of them as JSON. */
function describeArguments(input: Record<string, unknown>): string {
  const values = Object.values(input);
  return values.length === 1 && typeof values[0] === "string" ? values[0] : JSON.stringify(input, null, 2);
}

function renderEntry(entry: Entry, isLive: boolean): Html {
  const took = duration(entry.end - entry.start);
  switch (entry.type) {
    case "model_reply": {
      const { text, usage, isCompaction } = entry;
      const said = isCompaction
        ? html`<details><summary>The older conversation was summarised</summary><pre>${text}</pre></details>`
        : text && renderMarkdown(text);
      return html`${said}<p class="note">${took} · ${describeUsage(usage)}</p>`;
    }
    case "tool_call":
      return renderCall(entry, took, isLive);
    case "result": {
      const { reason, answer, error, usage, turns } = entry;
      const said = error === undefined ? !entry.isSaid && renderMarkdown(answer) : html`<p>${error}</p>`;
      return html`<p><b>${reason.replace("_", " ")}</b></p>${said}<p class="note">Turns: ${turns} · ${describeUsage(usage)}</p>`;
    }
    default:
      return html`<p>${describeEntry(entry)}</p>`;
  }
}

function renderCall(call: EntryOf<"tool_call">, took: string, isLive: boolean): Html {
  const { result } = call;
  const isRunning = isLive && !call.isAbandoned;
  const input = describeArguments(call.arguments);
  const trouble = { unknown: "outcome unknown", not_run: "not run" };
  const flag = result
    ? result.outcome
      ? trouble[result.outcome]
      : result.isError && "error"
    : !isRunning && "no result";
  const figures = (result?.parts ?? []).map(
    (part) =>
      part.type === "image" &&
      IMAGE_TYPE.test(part.mimeType) &&
      html`<img alt="A figure from ${call.name}" loading="lazy" src="data:${part.mimeType};base64,${part.data}">`,
  );
  return html`<details class="${call.parentCallId ? "nested" : ""}"><summary><b>${call.name}</b> ${flag && html`<mark>${flag}</mark>`}
<span class="note">${result ? `${took} · event ${result.seq}` : isRunning && "no result yet"}</span> <code>${input.slice(0, 200).toWellFormed()}</code></summary>
<pre>${input}</pre>${result && html`<pre class="output">\n${result.content}</pre>`}</details>${figures}`;
}
