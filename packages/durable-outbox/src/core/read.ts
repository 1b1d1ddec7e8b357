import { abortable } from "@fairlead/internals";
import { OutboxError } from "../errors.ts";
import type { Entry, ReadOptions } from "../store.ts";
import { checkName, wholeNumber } from "./arguments.ts";
import { PAGE_RECORDS, type Page } from "./backend.ts";
import { decodeRecord } from "./records.ts";

export interface PageSource {
  page(after: number, limit: number): Promise<Page | undefined>;
  /** Calls back when the log may have changed, or the store has closed. */
  subscribe(onChange: () => void): () => void;
}

/** Holds one page at a time, and no lock or connection between pages. */
export async function* readLog(name: string, source: PageSource, options: ReadOptions): AsyncGenerator<Entry> {
  const { follow = false, signal } = options;
  checkName(name);
  let seq = wholeNumber("after", options.after ?? 0);
  let remaining = wholeNumber("limit", options.limit ?? Number.POSITIVE_INFINITY);
  let first: Page | undefined;

  let changed = Promise.withResolvers<void>();
  const unsubscribe = follow ? source.subscribe(() => changed.resolve()) : undefined;
  try {
    while (remaining > 0) {
      signal?.throwIfAborted();
      changed = Promise.withResolvers();
      const page = await abortable(source.page(seq, Math.min(remaining, PAGE_RECORDS)), signal);
      if (first && page?.id !== first.id) {
        throw new OutboxError("not_found", `The log "${name}" was deleted while it was being read`);
      }
      if (page) {
        first ??= { ...page, records: [] };
        seq = startOf(page, seq, name);
        for (const text of page.records) {
          if (!follow && seq >= first.head) return;
          remaining--;
          yield { seq: ++seq, record: decodeRecord(text, name) };
          signal?.throwIfAborted();
        }
        if (seq < (follow ? page.head : first.head)) continue;
      }
      if (!follow || remaining === 0) return;
      await keepingProcessAlive(abortable(changed.promise, signal));
    }
  } finally {
    unsubscribe?.();
  }
}

/** The number before the page's first record. Throws rather than skip records that the reader expects. */
function startOf({ trimmed, head, records }: Page, after: number, name: string): number {
  if (after > 0 && after < trimmed) {
    throw new OutboxError("trimmed", `Records ${after + 1} to ${trimmed} of the log "${name}" have been trimmed`);
  }
  const start = Math.max(after, trimmed);
  if (records.length === 0 && start < head) {
    throw new OutboxError("damaged", `Record ${start + 1} of the log "${name}" is missing or damaged`);
  }
  return start;
}

async function keepingProcessAlive(wait: Promise<void>): Promise<void> {
  const timer = setInterval(() => {}, 2 ** 30);
  await wait.finally(() => clearInterval(timer));
}
