import type { Store } from "@fairlead/durable-outbox";
import { invalid } from "../errors.ts";
import { ofEarlierSession, readRecords } from "../journal/reader.ts";
import type { JournalRecord } from "../journal/records.ts";

/** Each of these takes the conversation or the files a step further. */
const STEPS = new Set<JournalRecord["type"]>([
  "user_message",
  "model_reply",
  "tool_call",
  "tool_result",
  "transcript_set",
  "rewound",
  "forked",
]);

/**
 * The last record that belongs to the state just after the event `seq`. An agent reports its transcript a little after
 * the events that it holds, so the records up to the next step count too.
 */
export async function findCut(store: Store, name: string, seq: number, head: number): Promise<number> {
  if (!Number.isInteger(seq) || seq < 0 || seq > head) {
    throw invalid(`Session "${name}" has no event ${seq}: its events go up to ${head}`);
  }
  if (seq === 0) return 0;
  let cut = seq - 1;
  for await (const { seq: next, record } of readRecords(store, name, { after: seq - 1, limit: head - seq + 1 })) {
    if (next > cut + 1) throw ofEarlierSession(name);
    const isStep = record && (STEPS.has(record.type) || (record.type === "snapshot" && record.steps));
    if (next > seq && isStep) break;
    cut = next;
    if (record?.type === "result") break;
  }
  return cut;
}
