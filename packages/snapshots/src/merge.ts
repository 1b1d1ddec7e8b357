// Joins two sets of changes to the lines of one file. Unlike git, it also joins changes to lines that are next to each other.
import { readWhole } from "./store/contents.ts";
import type { Objects } from "./store/objects.ts";
import type { Entry } from "./store/trees.ts";

const MAX_TEXT_BYTES = 16 * 2 ** 20;
/** The search takes time with the square of this. */
const MAX_CHANGED_LINES = 5000;

/** A file that may exist only in memory. */
export interface Version extends Entry {
  bytes?: Buffer | undefined;
}

/** The lines of the base from `start` up to `end` become `text`. */
interface Hunk {
  start: number;
  end: number;
  text: string;
}

/** What `ours` would be if it also had the change from `base` to `theirs`. Undefined if the two overlap, or are no texts. */
export async function merge(
  objects: Objects,
  ...[base, ours, theirs]: [base: Version | undefined, ours: Version | undefined, theirs: Version | undefined]
): Promise<Version | undefined> {
  if (!base || !ours || !theirs || base.kind !== ours.kind || base.kind !== theirs.kind || base.kind === "link")
    return undefined;
  const mode = ours.mode === base.mode ? theirs.mode : ours.mode;
  if (mode !== theirs.mode && theirs.mode !== base.mode) return undefined;
  if (base.kind === "folder" || (base.ref && base.ref === theirs.ref)) return { ...ours, mode };
  if (base.ref && base.ref === ours.ref) return { ...theirs, mode };

  const [old, one, other] = [base, ours, theirs].map((version) => linesOf(objects, version));
  if (!old || !one || !other) return undefined;
  const sides = [await hunksOf(old, one), await hunksOf(old, other)];
  if (!sides[0] || !sides[1]) return undefined;
  let [text, last]: [string, Hunk] = ["", { start: -1, end: 0, text: "" }];
  for (const hunk of [...sides[0], ...sides[1]].sort((a, b) => a.start - b.start || a.end - b.end)) {
    const isAtSamePlace = hunk.start === last.start && hunk.end === last.end;
    if (isAtSamePlace && hunk.text === last.text) continue;
    // A line with no end must stay the last.
    if (isAtSamePlace || hunk.start < last.end || /[^\n]$/.test(last.text)) return undefined;
    text += old.slice(last.end, hunk.start).join("") + hunk.text;
    last = hunk;
  }
  const bytes = Buffer.from(text + old.slice(last.end).join(""), "latin1");
  return { kind: "file", mode, size: bytes.length, ref: "", bytes };
}

function linesOf(objects: Objects, version: Version): string[] | undefined {
  const bytes =
    version.bytes ?? (version.ref && version.size <= MAX_TEXT_BYTES ? readWhole(objects, version) : undefined);
  return !bytes || bytes.includes(0) ? undefined : (bytes.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? []);
}

async function hunksOf(base: string[], lines: string[]): Promise<Hunk[] | undefined> {
  // Most sessions merge nothing, and should not wait for this library to load.
  const { diffArrays } = await import("diff");
  const parts = diffArrays(base, lines, { maxEditLength: MAX_CHANGED_LINES });
  const hunks: Hunk[] = [];
  let at = 0;
  for (const { added, removed, value } of parts ?? []) {
    if ((added || removed) && hunks.at(-1)?.end !== at) hunks.push({ start: at, end: at, text: "" });
    if (!added) at += value.length;
    const hunk = hunks.at(-1);
    if (hunk && added) hunk.text += value.join("");
    if (hunk && removed) hunk.end = at;
  }
  return parts && hunks;
}
