import { diffArrays } from "diff";
import type { Hunk } from "../types.ts";

/** The search takes time with the square of this. Past it, a stretch is split at its unique lines, or replaced whole. */
const MAX_CHANGED_LINES = 2000;
/** So many changes are searched for at once, before a stretch is split. */
const FEW_CHANGED_LINES = 100;

type Row = [sign: " " | "-" | "+", line: string];

/** Each with its end, if it has one. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function textHunks(before: string, after: string): string {
  return findHunks(before, after, 3)
    .map(({ oldStart, newStart, lines }) => {
      const range = (start: number, other: string): string => {
        const count = lines.filter(([sign]) => sign !== other && sign !== "\\").length;
        // An empty range is named by the line before it.
        return `${count === 0 ? start - 1 : start},${count}`;
      };
      return `@@ -${range(oldStart, "+")} +${range(newStart, "-")} @@\n${lines.join("\n")}\n`;
    })
    .join("");
}

export function findHunks(before: string, after: string, context: number): Hunk[] {
  const rows = align(splitLines(before), splitLines(after));
  const hunks: Hunk[] = [];
  let [oldLine, newLine, shownTo] = [1, 1, 0];
  const show = (end: number): void => {
    for (const [sign, line] of rows.slice(shownTo, end)) {
      const lines = line.endsWith("\n") ? [sign + line.slice(0, -1)] : [sign + line, "\\ No newline at end of file"];
      hunks.at(-1)?.lines.push(...lines);
    }
    shownTo = end;
  };
  for (const [at, [sign]] of rows.entries()) {
    if (sign !== " ") {
      if (hunks.length === 0 || at - shownTo > 2 * context) {
        if (hunks.length > 0) show(shownTo + context);
        const lead = Math.min(context, at);
        hunks.push({ oldStart: oldLine - lead, newStart: newLine - lead, lines: [] });
        shownTo = at - lead;
      }
      show(at + 1);
    }
    if (sign !== "+") oldLine++;
    if (sign !== "-") newLine++;
  }
  if (hunks.length > 0) show(shownTo + context);
  return hunks;
}

function align(old: string[], next: string[]): Row[] {
  const few = search(old, next, FEW_CHANGED_LINES);
  if (few) return few;
  const stretches: Row[][] = [];
  let [from, to] = [0, 0];
  for (const [oldAt, nextAt] of [...anchors(old, next), [old.length, next.length] as const]) {
    const [removed, added] = [old.slice(from, oldAt), next.slice(to, nextAt)];
    stretches.push(search(removed, added, MAX_CHANGED_LINES) ?? replaced(removed, added));
    stretches.push(signed(" ", old.slice(oldAt, oldAt + 1)));
    [from, to] = [oldAt + 1, nextAt + 1];
  }
  return stretches.flat();
}

function search(old: string[], next: string[], maxEditLength: number): Row[] | undefined {
  const known = new Set(old);
  if (!next.some((line) => known.has(line))) return replaced(old, next);
  const parts = diffArrays(old, next, { maxEditLength });
  return parts?.flatMap(({ added, removed, value }) => signed(added ? "+" : removed ? "-" : " ", value));
}

function replaced(old: string[], next: string[]): Row[] {
  return [...signed("-", old), ...signed("+", next)];
}

function signed(sign: Row[0], lines: string[]): Row[] {
  return lines.map((line) => [sign, line]);
}

/** The places of the most lines that occur once on each side, and in the same order. */
function anchors(old: string[], next: string[]): (readonly [number, number])[] {
  const placesOf = (lines: string[]): Map<string, number> => {
    const places = new Map<string, number>();
    for (const [at, line] of lines.entries()) places.set(line, places.has(line) ? -1 : at);
    return places;
  };
  type Link = { oldAt: number; nextAt: number; before: Link | undefined };
  const inNext = placesOf(next);
  // For each length, the chain that ends earliest in `next`.
  const ends: Link[] = [];
  for (const [line, oldAt] of placesOf(old)) {
    const nextAt = inNext.get(line) ?? -1;
    if (oldAt < 0 || nextAt < 0) continue;
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((ends[middle] as Link).nextAt < nextAt) low = middle + 1;
      else high = middle;
    }
    ends[low] = { oldAt, nextAt, before: ends[low - 1] };
  }
  const chain: (readonly [number, number])[] = [];
  for (let link = ends.at(-1); link; link = link.before) chain.push([link.oldAt, link.nextAt]);
  return chain.reverse();
}
