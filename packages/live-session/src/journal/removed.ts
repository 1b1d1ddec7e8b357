// A name can be used again, while pages, printed commands and retries still hold numbers from the session that had it.
// So a removal leaves a log whose cursor says how far the numbers went, and the next session's events and calls go on from there.
import { setTimeout as sleep } from "node:timers/promises";
import type { Store } from "@fairlead/durable-outbox";
import { codeOf } from "@fairlead/internals";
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
  const isNoted = await note(store, name, lastSeq).catch(() => false);
  await store.delete(logName(name));
  if (!isNoted) await note(store, name, lastSeq);
}

async function note(store: Store, name: string, lastSeq: number): Promise<true> {
  while (lastSeq > 0 && (await startOf(store, name)) <= lastSeq) {
    try {
      await using log = await store.openLog(removedLog(name));
      // Its one record shows whether the store can start a log late.
      await log.appendAll(log.head > 0 ? [] : [null], { cursor: { lastSeq }, startAfter: 1 });
      break;
    } catch (error) {
      // Another process is removing the same session. Opening again at once would fence it in turn, for ever.
      if (codeOf(error) !== "fenced") throw error;
      await sleep(10 + Math.random() * 40);
    }
  }
  return true;
}

/** The `seq` before a new session's first record. It skips one, so that a read after an earlier session's last is refused. */
export async function startOf(store: Store, name: string): Promise<number> {
  const log = await store.stat(removedLog(name));
  const removed = removedSchema.safeParse(log?.cursor).data;
  return removed && log?.trimmed ? removed.lastSeq + 1 : 0;
}

function removedLog(name: string): string {
  return `removed/${digestOf(name)}`;
}
