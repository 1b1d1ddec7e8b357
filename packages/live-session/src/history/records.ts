// The records of a rewind, which are written with no machine.
import { jsonBytes, sharedLength } from "@fairlead/internals";
import type { Journal } from "../journal/journal.ts";
import type { JournalRecord, NoteChange, RecordOf, Unstamped } from "../journal/records.ts";
import type { SessionState } from "../journal/state.ts";

const TRANSCRIPT_PIECE_BYTES = 8 * 2 ** 20;

/** All that a rewind takes back, but for the files. */
type Point = Pick<RecordOf<"rewound">, "unreported" | "lastResult"> & { transcript: unknown[]; notes: NoteChange[] };

export function pointOf({ transcript, unreported, lastResult, notes }: SessionState): Point {
  return { transcript: [...transcript], unreported: [...unreported], lastResult, notes: notes.toChanges() };
}

export function writeRewound(
  journal: Journal,
  { transcript, notes, ...rest }: Point,
  place: Pick<RecordOf<"rewound">, "to" | "keepsFiles" | "snapshot" | "steps" | "reverses" | "hasFailed">,
): Promise<void> {
  return write(journal, [
    ...transcriptPieces(journal.state.transcript, transcript),
    { type: "rewound", ...place, ...rest, notes: journal.state.notes.changesTo(notes) },
  ]);
}

/** All in one commit. */
export function write(journal: Journal, drafts: Unstamped<JournalRecord>[]): Promise<void> {
  const records = drafts.map((draft) => ({ ...draft, at: Date.now() }));
  for (const record of records) journal.state.apply(record);
  journal.append(records);
  journal.flush();
  return journal.written();
}

function transcriptPieces(present: readonly unknown[], wanted: readonly unknown[]): Unstamped<JournalRecord>[] {
  const keep = sharedLength(present, wanted);
  const pieces = [{ type: "transcript_set" as const, keep, append: [] as unknown[] }];
  let bytes = 0;
  for (const [index, entry] of wanted.slice(keep).entries()) {
    const size = jsonBytes(entry);
    if ((bytes += size) > TRANSCRIPT_PIECE_BYTES) {
      pieces.push({ type: "transcript_set", keep: keep + index, append: [] });
      bytes = size;
    }
    pieces.at(-1)?.append.push(entry);
  }
  return pieces;
}
