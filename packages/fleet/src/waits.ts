// A waiting task has no worker. It has a job only if a wait has a deadline, and that job starts then.
import type { Store } from "@fairlead/durable-outbox";
import { codeOf } from "@fairlead/internals";
import { abortSession, inspectSession, type Wait } from "@fairlead/live-session/host";
import type { Database } from "./database.ts";
import { FleetError } from "./errors.ts";
import { guardedStore } from "./guarded-store.ts";
import { TASKS } from "./schema.ts";

/** A task that is woken before its deadline goes back to waiting. */
const LONGEST_SLEEP_SECONDS = 365 * 86_400;

export function secondsToDeadline(waits: readonly Wait[]): number | undefined {
  const deadlines = waits.flatMap(({ deadline }) => deadline ?? []);
  if (deadlines.length === 0) return undefined;
  return Math.min(Math.max(Math.ceil(Math.min(...deadlines) - Date.now()) / 1000, 0), LONGEST_SLEEP_SECONDS);
}

/** Ends the waits and children of a task that was aborted while no worker had its session open. */
export async function endWaits(db: Database, store: Store, name: string, signal?: AbortSignal): Promise<void> {
  if ((await inspectSession(store, name, { signal }))?.status !== "waiting") return;
  const revived = new FleetError("wrong_status", `"${name}" has been queued again`);
  const prove = async (): Promise<void> => {
    const select = `SELECT FROM ${TASKS} WHERE name = $1 AND status = 'aborted'`;
    if ((await db.query(select, [name], signal)).length === 0) throw revived;
  };
  await abortSession(guardedStore(store, prove), name, { signal }).catch((error: unknown) => {
    // The abort is still in the inbox, where the task's next worker finds it.
    if (error !== revived && codeOf(error) !== "taken_over") throw error;
  });
}
