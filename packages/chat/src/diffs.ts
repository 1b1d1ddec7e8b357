import { structuredPatch } from "diff";
import { safeText } from "@fairlead/cli-kit";
import { paint } from "./style.ts";

const MAX_PATCH_CHARS = 500_000;
/** Past this many edits the search for a short diff would hold up the screen, and both texts are shown whole. */
const MAX_EDIT_LENGTH = 2000;
const HEADER = /^(index |--- |\+\+\+ )/;

/** A patch of git's form in colour, with one line to name each file. `rest` says where to find what is left out. */
export async function renderPatch(pieces: AsyncIterable<string>, maxLines: number, rest: string): Promise<string> {
  let patch = "";
  for await (const piece of pieces) if ((patch += piece).length > MAX_PATCH_CHARS) break;
  const shown: string[] = [];
  let part: "header" | "hunks" | "binary" = "header";
  for (const line of safeText(patch.slice(0, MAX_PATCH_CHARS)).split("\n")) {
    if (line.startsWith("diff --git ")) {
      part = "header";
      shown.push(paint("bold", /^diff --git a\/(.*) b\/\1$/.exec(line)?.[1] ?? line.slice("diff --git ".length)));
    } else if (part === "binary" || line === "") continue;
    else if (line === "GIT binary patch") {
      part = "binary";
      shown.push(paint("dim", "binary file"));
    } else if (part === "hunks" || line.startsWith("@@")) {
      part = "hunks";
      shown.push(paintLine(line.length > 1000 ? `${line.slice(0, 1000)}…` : line));
    } else if (!HEADER.test(line)) shown.push(paint("dim", line));
  }
  const isCut = shown.length > maxLines || patch.length > MAX_PATCH_CHARS;
  return [...shown.slice(0, maxLines), ...(isCut ? [paint("dim", `… ${rest}`)] : [])].join("\n");
}

/** The whole difference between two texts, in colour. */
export function renderChange(before: string, after: string): string {
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: MAX_EDIT_LENGTH });
  const marked = (mark: string, text: string): string[] => (text ? text.split("\n").map((line) => mark + line) : []);
  const lines = patch?.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldLines && oldStart},${oldLines} +${newLines && newStart},${newLines} @@`,
    ...lines,
  ]) ?? [...marked("-", before), ...marked("+", after)];
  return lines.length > 0
    ? lines.map((line) => paintLine(safeText(line))).join("\n")
    : paint("dim", "No line changes.");
}

function paintLine(line: string): string {
  const style = ({ "+": "green", "-": "red", "@": "cyan", "\\": "dim" } as const)[line.charAt(0)];
  return style ? paint(style, line) : line;
}
