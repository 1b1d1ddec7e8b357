// A name can be used again, while pages, printed commands and retries still hold numbers from the session that had it.
// So a removal leaves a log whose cursor says how far the numbers went, and the next session's events and calls go on from there.
import type { Store } from "@fairlead/durable-outbox";
import { z } from "zod";
import { digestOf } from "./digest.ts";
import { logName } from "./reader.ts";

/** A stored format. */
const removedSchema = z.object({ lastSeq: z.int() });

/** Stops the session's host too. */
export async function removeJournal(store: Store, name: string): Promise<void> {
  // A journal that is damaged, or on a full disk, cannot be opened, and must still go.
  await using fence = await store.openLog(logName(name), { create: false }).catch(() => undefined);
  const lastSeq = fence?.head ?? (await store.stat(logName(name)))?.head ?? 0;
  const note = async (): Promise<true> => {
    await using log = lastSeq > 0 ? await store.openLog(removedLog(name)) : undefined;
    await log?.appendAll([], { cursor: { lastSeq } });
    return true;
  };
  const isNoted = await note().catch(() => false);
  await store.delete(logName(name));
  if (!isNoted) await note();
}

/** The `seq` before a new session's first record. It skips one, so that a read after an earlier session's last is refused. */
export async function startOf(store: Store, name: string): Promise<number> {
  const removed = removedSchema.safeParse((await store.stat(removedLog(name)))?.cursor).data;
  return removed ? removed.lastSeq + 1 : 0;
}

function removedLog(name: string): string {
  return `removed/${digestOf(name)}`;
}
