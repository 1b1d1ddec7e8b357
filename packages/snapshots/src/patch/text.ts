import { structuredPatch } from "diff";

/** The search takes time with the square of this. Past it, one hunk replaces the whole file. */
const MAX_CHANGED_LINES = 2000;

export function textHunks(before: string, after: string): string {
  const found = structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: MAX_CHANGED_LINES });
  if (!found) {
    const [old, next] = [marked("-", before), marked("+", after)];
    return `@@ -${range(1, old.count)} +${range(1, next.count)} @@\n${old.text}${next.text}`;
  }
  return found.hunks
    .map(({ oldStart, oldLines, newStart, newLines, lines }) => {
      return `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@\n${lines.join("\n")}\n`;
    })
    .join("");
}

/** An empty range is named by the line before it. */
function range(start: number, count: number): string {
  return `${count === 0 ? start - 1 : start},${count}`;
}

function marked(sign: string, text: string): { count: number; text: string } {
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const end = text === "" || text.endsWith("\n") ? "" : "\n\\ No newline at end of file\n";
  return { count: lines.length, text: lines.map((line) => sign + line).join("") + end };
}
