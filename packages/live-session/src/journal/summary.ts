// What a listing shows of a session. It is stored as the log's cursor, in the same commit as the records that it sums up.
import type { Store } from "@fairlead/durable-outbox";
import { z } from "zod";
import { invalid, SessionError } from "../errors.ts";
import { logName } from "./reader.ts";
import { JOURNAL_FORMAT, reasonSchema, usageSchema, waitSchema } from "./records.ts";
import type { SessionState } from "./state.ts";
import { previewWaits } from "./waits.ts";

const MAX_LABEL_CHARS = 1024;

export const summarySchema = z.object({
  format: z.int(),
  status: z.enum(["running", "idle", "waiting"]),
  model: z.string().optional(),
  usage: usageSchema,
  firstMessage: z.string().optional(),
  lastReason: reasonSchema.optional(),
  waits: z.array(waitSchema.omit({ arguments: true, details: true }).extend({ preview: z.string() })).optional(),
  owner: z.string().optional(),
  parent: z.string().optional(),
  forkedFrom: z.string().optional(),
  childCount: z.int().optional(),
  label: z.string().optional(),
  notes: z.record(z.string(), z.record(z.string(), z.unknown())).optional(),
  /** The `seq` of the latest `session_opened`. */
  openedSeq: z.int().optional(),
});
export type Summary = z.infer<typeof summarySchema>;

export function summarise(state: SessionState): Summary {
  const { status, opened, usage, firstMessage, lastResult, children } = state;
  const label = opened?.metadata?.label;
  return {
    format: JOURNAL_FORMAT,
    status,
    model: opened?.model,
    usage,
    firstMessage,
    lastReason: lastResult?.reason,
    waits: status === "waiting" ? previewWaits(state.waits.answerable()) : undefined,
    owner: state.owner,
    parent: opened?.parent?.name,
    forkedFrom: state.forkedFrom,
    childCount: children.size || undefined,
    label: typeof label === "string" && label.length <= MAX_LABEL_CHARS ? label : undefined,
    notes: state.notes.listed(),
    openedSeq: state.openedSeq,
  };
}

/** Undefined for a session that does not exist, or whose log has no summary. */
export async function readSummary(store: Store, name: string): Promise<Summary | undefined> {
  return summarySchema.safeParse((await store.stat(logName(name)))?.cursor).data;
}

/**
 * Only its own parent may open a child, which has that parent's budget and rights. No other session may become a child.
 */
export async function checkParent(store: Store, name: string, parent: string | undefined): Promise<void> {
  const log = await store.stat(logName(name));
  const actual = summarySchema.safeParse(log?.cursor).data?.parent;
  if (!log?.head || actual === parent) return;
  if (actual === undefined) throw new SessionError("name_taken", `Another session is already named "${name}"`);
  throw invalid(`Session "${name}" is a child of "${actual}": use that session instead`);
}
