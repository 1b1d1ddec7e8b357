import type { StoredEvent } from "@fairlead/live-session/host";
import { count } from "./format.ts";
import { type Html, html } from "./html.ts";

const MAX_PATCH_CHARS = 200_000;

type CallFiles = NonNullable<Extract<StoredEvent, { type: "tool_result" }>["files"]>;
export type RenderPatch = (step: { from: string; to: string }) => AsyncIterable<string>;

/** What one call changed. */
export async function renderDiff(files: CallFiles, patchOf: RenderPatch | undefined): Promise<Html> {
  let patch = "";
  try {
    for await (const piece of patchOf?.(files) ?? []) if ((patch += piece).length > MAX_PATCH_CHARS) break;
  } catch {
    // The snapshots may be on another machine. The files' names are in the journal.
  }
  const names = files.changes.map(({ path, kind }) => `${kind}: ${path}`);
  const lines = patch ? patch.slice(0, MAX_PATCH_CHARS).toWellFormed().split("\n") : names;
  const rest = patch.length > MAX_PATCH_CHARS && html`<p class="note">The rest is left out: see "fairlead diff".</p>`;
  const title = `Changed ${count(files.count)} ${files.count === 1 ? "file" : "files"}`;
  const paths = files.changes.slice(0, 5).map(({ path }) => path);
  return html`<details><summary>${title} <code>${paths.join(" ")}</code></summary><pre>${lines.map(renderLine)}</pre>${rest}</details>`;
}

function renderLine(line: string): Html {
  const look = /^(\+\+\+|---) /.test(line) ? undefined : { "+": "added", "-": "removed" }[line[0] ?? ""];
  return look ? html`<span class="${look}">${line}</span>\n` : html`${line}\n`;
}
