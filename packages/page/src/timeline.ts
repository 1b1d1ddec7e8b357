import type { Entry } from "@fairlead/live-session/story";
import { describeEntry, isShown, LOOKS } from "./entries.ts";
import { duration } from "./format.ts";
import { type Html, html } from "./html.ts";

/** A session may rest for days between two messages, which would leave no room for its work. */
const LONGEST_GAP_SHOWN_MS = 1000;
const PIXELS_PER_ENTRY = 5;
const LANES = { user: 0, result: 0, wait: 0, model: 1, tool: 2, fault: 3, recovery: 3 } as const;

/** Each mark links to its entry. A long session scrolls sideways, so that its marks stay apart. */
export function renderTimeline(entries: readonly Entry[]): Html {
  const byStart = entries
    .map((entry, index) => ({ entry, index, left: 0 }))
    .filter(({ entry }) => isShown(entry))
    .sort((a, b) => a.entry.start - b.entry.start);
  let skipped = byStart[0]?.entry.start ?? 0;
  let busyUntil = skipped;
  for (const mark of byStart) {
    skipped += Math.max(0, mark.entry.start - busyUntil - LONGEST_GAP_SHOWN_MS);
    busyUntil = Math.max(busyUntil, mark.entry.end);
    mark.left = mark.entry.start - skipped;
  }
  const span = Math.max(busyUntil - skipped, 1);
  const percent = (ms: number): string => ((ms / span) * 99.5).toFixed(4);
  const marks = byStart.map(({ entry, index, left }) => {
    const look = entry.type === "tool_call" && entry.result?.isError ? "fault" : LOOKS[entry.type];
    const place = `left:${percent(left)}%;width:${percent(entry.end - entry.start)}%;top:${LANES[LOOKS[entry.type]] * 22 + 3}px`;
    return html`<a class="${look}" href="#e${index}" style="${place}" title="${label(entry)}" tabindex="-1"></a>`;
  });
  return html`<nav class="timeline" aria-label="Timeline">
<div class="lanes"><span>Messages</span><span>Model</span><span>Tools</span><span>Faults</span></div>
<div class="scroll"><div class="track" style="min-width:${entries.length * PIXELS_PER_ENTRY}px">${marks}</div></div>
</nav><p class="note">${duration(span)}, with each pause cut to ${duration(LONGEST_GAP_SHOWN_MS)}. Choose a mark to go to its entry.</p>`;
}

function label(entry: Entry): string {
  const took = duration(entry.end - entry.start);
  if (entry.type === "model_reply") return `Model call, ${took}`;
  if (entry.type === "tool_call") return `${entry.name}, ${took}`;
  return entry.type === "result" ? entry.reason : describeEntry(entry).slice(0, 100).toWellFormed();
}
