import { once } from "node:events";
import type { Entry, ReadOptions, Store } from "../store.ts";

/** Each check gets two stores on the same storage. */
export type Checks = Record<string, (store: Store, other: Store) => Promise<void>>;

export async function entries(store: Store, name: string, options?: ReadOptions): Promise<Entry[]> {
  const found: Entry[] = [];
  for await (const entry of store.read(name, options)) found.push(entry);
  return found;
}

export async function records(store: Store, name: string, options?: ReadOptions): Promise<unknown[]> {
  return (await entries(store, name, options)).map(({ record }) => record);
}

export function numbers(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index + 1);
}

/** Rejects with the signal's reason. The timer ends a hang, and keeps the process alive meanwhile. */
export async function abortOf(signal: AbortSignal): Promise<void> {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), 30_000);
  if (!signal.aborted) await once(signal, "abort", { signal: patience.signal });
  clearTimeout(timer);
  signal.throwIfAborted();
}
