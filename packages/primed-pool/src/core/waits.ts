import { abortable, MAX_TIMER_MS } from "@fairlead/internals";

export async function sleep(ms: number, signal: AbortSignal): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const timer = setTimeout(resolve, Math.min(Math.ceil(ms), MAX_TIMER_MS));
  return abortable(promise, signal).finally(() => clearTimeout(timer));
}

const listeners = new WeakMap<AbortSignal, Set<() => void>>();

/** Like `addEventListener`, but any number of calls may share a user's signal without Node's leak warning. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  if (signal.aborted) listener();
  const known = listeners.get(signal);
  const group = known ?? new Set();
  if (!known) {
    listeners.set(signal, group);
    signal.addEventListener("abort", () => group.forEach((each) => each()), { once: true });
  }
  group.add(listener);
  return () => void group.delete(listener);
}

/** Work that nobody awaits, but that `close` must outlast. */
export class Background {
  readonly #tasks = new Set<Promise<unknown>>();

  add(work: Promise<unknown>): void {
    const forget = (): void => void this.#tasks.delete(task);
    const task: Promise<void> = work.then(forget, forget);
    this.#tasks.add(task);
  }

  async drain(): Promise<void> {
    while (this.#tasks.size > 0) await Promise.all(this.#tasks);
  }
}
