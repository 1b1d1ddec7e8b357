import type { FileDiff } from "@fairlead/session-http/client";
import type { ComponentChildren, VNode } from "preact";
import { useContext, useMemo, useState } from "preact/hooks";
import { count } from "../format.ts";
import { highlight, type Token } from "./highlight.ts";
import { SiteContext } from "./site.ts";

const [FIRST_LINES, MORE_LINES] = [150, 2000];
const LOOKS: Record<string, string> = { "+": "added", "-": "removed", "\\": "gap" };
const IMAGE = /^data:image\//;

export function Diff({ path, diff }: { path: string; diff: FileDiff }): VNode {
  const { isLive } = useContext(SiteContext);
  const { hunks, notes, images = {} } = diff;
  const total = hunks.reduce((sum, { lines }) => sum + lines.length, 0);
  const [limit, setLimit] = useState(isLive && total > 4 * FIRST_LINES ? FIRST_LINES : MORE_LINES);
  const rows = useMemo(() => renderHunks(hunks, path.split(".").at(-1) ?? "", limit), [hunks, path, limit]);
  const shown = Object.entries({ Before: images.before, After: images.after }).filter(([, src]) =>
    IMAGE.test(src ?? ""),
  );
  const left = count(total - limit, "line");
  return (
    <div class="diff">
      {notes.map((note) => (
        <p class="note">{note}</p>
      ))}
      {shown.length > 0 && (
        <div class="images">
          {shown.map(([side, src]) => (
            <figure>
              <figcaption>{side}</figcaption>
              <img alt={`${path}, ${side.toLowerCase()}`} src={src} />
            </figure>
          ))}
        </div>
      )}
      {total + notes.length + shown.length === 0 && <p class="note">No line has changed.</p>}
      {rows}
      {total > limit && isLive && (
        <button type="button" class="more" onClick={() => setLimit(limit + MORE_LINES)}>
          Show more · {left} left
        </button>
      )}
      {total > limit && !isLive && <p class="note">{left} are left out: see "fairlead diff".</p>}
    </div>
  );
}

function renderHunks(hunks: FileDiff["hunks"], language: string, limit: number): VNode[] {
  const rows: VNode[] = [];
  let [room, oldLine] = [limit, 1];
  for (const hunk of hunks) {
    if (room <= 0) break;
    const lines = hunk.lines.slice(0, room);
    room -= lines.length;
    if (hunk.oldStart > oldLine)
      rows.push(<div class="line gap">{count(hunk.oldStart - oldLine, "unchanged line")}</div>);
    const texts = lines.map((line) => line.slice(1).replace(/\r$/, "␍"));
    // Each side is highlighted as a whole, since a comment or a string may span lines.
    const [old, next] = ["-", "+"].map((sign) =>
      highlight(texts.filter((_text, at) => [" ", sign].includes(lines[at]?.[0] ?? "")).join("\n"), language).values(),
    );
    const partners = pairLines(lines);
    let newLine = hunk.newStart;
    oldLine = hunk.oldStart;
    for (const [at, [sign = " "]] of lines.entries()) {
      const [isOld, isNew] = [sign === " " || sign === "-", sign === " " || sign === "+"];
      const sides = [isOld && old?.next().value, isNew && next?.next().value];
      const tokens = sides[1] || sides[0];
      rows.push(
        <div
          class={`line ${LOOKS[sign] ?? ""}`}
          data-old={isOld ? oldLine++ : undefined}
          data-new={isNew ? newLine++ : undefined}
        >
          {tokens ? <code>{renderTokens(tokens, texts[partners.get(at) ?? -1])}</code> : texts[at]}
        </div>,
      );
    }
  }
  return rows;
}

/** Where as many lines are added as removed, each is taken for an edit of its counterpart. */
function pairLines(lines: string[]): Map<number, number> {
  const signs = lines.map((line) => line[0]).join("");
  const partners = new Map<number, number>();
  for (const { index, 1: removed = "", 2: added = "" } of signs.matchAll(/(-+)(\+*)/g))
    for (let at = index; removed.length === added.length && at < index + added.length; at++)
      partners.set(at, at + added.length).set(at + added.length, at);
  return partners;
}

/** Marks the stretch in which the line differs from `other`, unless that is most of it. */
function renderTokens(tokens: Token[], other: string | undefined): ComponentChildren {
  const line = tokens.map(([text]) => text).join("");
  let [start, end] = [0, 0];
  if (other !== undefined) {
    const shortest = Math.min(line.length, other.length);
    while (start < shortest && line[start] === other[start]) start++;
    while (start + end < shortest && line.at(-1 - end) === other.at(-1 - end)) end++;
  }
  const middle = line.slice(start, line.length - end);
  const isMarked = other !== undefined && middle.isWellFormed() && middle.length < 0.7 * line.trim().length;
  let at = 0;
  return tokens.map(([text, look]) => {
    const [from, to] = [Math.max(0, start - at), Math.max(0, line.length - end - at)];
    at += text.length;
    const marked = isMarked && text.slice(from, to);
    const parts = marked ? [text.slice(0, from), <mark>{marked}</mark>, text.slice(to)] : text;
    return look ? <span class={look}>{parts}</span> : parts;
  });
}

export function Code({ text, language }: { text: string; language: string }): VNode {
  const lines = useMemo(() => highlight(text, language), [text, language]);
  return (
    <pre>
      <code>{lines.map((tokens, at) => [at > 0 && "\n", renderTokens(tokens, undefined)])}</code>
    </pre>
  );
}
