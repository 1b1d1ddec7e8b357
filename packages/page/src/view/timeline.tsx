import type { Entry } from "@fairlead/live-session/story";
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { duration } from "../format.ts";
import { idOf, SiteContext } from "./site.ts";
import { describeEntry, describeStatus } from "./wording.ts";

/** A session may rest for days between two messages, which would leave no room for its work. */
const LONGEST_GAP_SHOWN_MS = 1000;
const PIXELS_PER_ENTRY = 5;
const LANES = ["Messages", "Model", "Tools", "Faults"];

/** Each mark links to its entry. A long session scrolls sideways, so that its marks stay apart. */
export function Timeline({ entries }: { entries: readonly Entry[] }): VNode {
  const site = useContext(SiteContext);
  const marks = entries
    .flatMap((entry) => markOf(entry) ?? [])
    .map((mark) => ({ ...mark, left: 0 }))
    .sort((a, b) => a.entry.start - b.entry.start);
  let skipped = marks[0]?.entry.start ?? 0;
  let busyUntil = skipped;
  for (const mark of marks) {
    skipped += Math.max(0, mark.entry.start - busyUntil - LONGEST_GAP_SHOWN_MS);
    busyUntil = Math.max(busyUntil, mark.entry.end);
    mark.left = mark.entry.start - skipped;
  }
  const span = Math.max(busyUntil - skipped, 1);
  const percent = (ms: number): string => ((ms / span) * 99.5).toFixed(3);
  return (
    <nav class="timeline" aria-label="Timeline">
      <div class="lanes">
        {LANES.map((lane) => (
          <span>{lane}</span>
        ))}
      </div>
      <div class="scroll">
        <div class="track" style={`min-width:${marks.length * PIXELS_PER_ENTRY}px`}>
          {marks.map(({ entry, left, look, title }) => (
            <a
              class={look}
              href={`#${idOf(site, entry)}`}
              style={`left:${percent(left)}%;width:${percent(entry.end - entry.start)}%`}
              title={title}
              tabIndex={-1}
            />
          ))}
        </div>
      </div>
      <p class="note">
        {duration(span)}, with each pause cut to {duration(LONGEST_GAP_SHOWN_MS)}. Choose a mark to go to its entry.
      </p>
    </nav>
  );
}

function markOf(entry: Entry): { entry: Entry; look: string; title: string } | undefined {
  const took = duration(entry.end - entry.start);
  switch (entry.type) {
    case "user_message":
      return { entry, look: "said", title: entry.text.slice(0, 100) };
    case "result":
      return { entry, look: "ended", title: describeStatus(entry.reason) };
    case "model_reply":
      return { entry, look: "model", title: `Model call, ${took}` };
    case "tool_call":
      return { entry, look: entry.result?.isError ? "tool failed" : "tool", title: `${entry.name}, ${took}` };
    default: {
      const title = entry.type.startsWith("wait_") ? undefined : describeEntry(entry)?.slice(0, 100);
      return title === undefined
        ? undefined
        : { entry, look: /_lost|_failed/.test(entry.type) ? "fault failed" : "fault", title };
    }
  }
}
