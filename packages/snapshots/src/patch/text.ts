import { formatPatch, OMIT_HEADERS, structuredPatch } from "diff";

/** The search takes time with the square of this. Past it, one hunk replaces the whole file. */
const MAX_CHANGED_LINES = 2000;

export function textHunks(before: string, after: string): string {
  const found = structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: MAX_CHANGED_LINES });
  if (found) return formatPatch(found, OMIT_HEADERS);
  const [old, next] = [marked("-", before), marked("+", after)];
  return `@@ -${old.range} +${next.range} @@\n${old.text}${next.text}`;
}

function marked(sign: string, text: string): { range: string; text: string } {
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const end = text === "" || text.endsWith("\n") ? "" : "\n\\ No newline at end of file\n";
  // An empty range is named by the line before it.
  return {
    range: lines.length === 0 ? "0,0" : `1,${lines.length}`,
    text: lines.map((line) => sign + line).join("") + end,
  };
}
