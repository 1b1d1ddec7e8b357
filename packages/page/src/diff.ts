import type { CallFiles } from "./entries.ts";
import { count } from "./format.ts";
import { type Html, html } from "./html.ts";

export const MAX_PATCH_CHARS = 200_000;

export function summariseFiles(files: CallFiles): Html {
  const title = `Changed ${count(files.count)} ${files.count === 1 ? "file" : "files"}`;
  const paths = files.changes.slice(0, 5).map(({ path }) => path);
  return html`<summary>${title} <code>${paths.join(" ")}</code></summary>`;
}

/** Without a patch, it names the files. */
export function renderPatch(diff: { patch: string; changes: CallFiles["changes"]; isCut?: boolean }): Html {
  const { patch, changes, isCut = false } = diff;
  const names = changes.map(({ path, kind }) => `${kind}: ${path}`);
  const lines = patch ? patch.slice(0, MAX_PATCH_CHARS).toWellFormed().trimEnd().split("\n") : names;
  const isWhole = !isCut && patch.length <= MAX_PATCH_CHARS;
  const rest = !isWhole && html`<p class="note">The rest is left out: see "fairlead diff".</p>`;
  return html`<pre class="patch">${lines.filter((line) => !line.startsWith("index ")).map(renderLine)}</pre>${rest}`;
}

function renderLine(line: string): Html {
  const isHeader = /^(diff --git |(\+\+\+|---) ("?[ab]\/|\/dev\/null))/.test(line);
  const look = isHeader ? "file" : { "+": "added", "-": "removed", "@": "hunk" }[line[0] ?? ""];
  return look ? html`<span class="${look}">${line}</span>\n` : html`${line}\n`;
}
