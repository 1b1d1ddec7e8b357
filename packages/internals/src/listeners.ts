import { messageOf } from "./thrown.ts";

/** Calls an `onEvent` option. A listener only observes: what it throws or rejects with becomes a process warning. */
export function notify<Event extends { type: string }>(
  listener: ((event: Event) => unknown) | undefined,
  event: Event,
): void {
  try {
    const result = listener?.(event);
    if (result instanceof Promise) result.catch((error: unknown) => warn(event, error));
  } catch (error) {
    warn(event, error);
  }
}

function warn({ type }: { type: string }, cause: unknown): void {
  const warning = new Error(`A listener failed on "${type}": ${messageOf(cause)}`, { cause });
  process.emitWarning(Object.assign(warning, { name: "FairleadListenerWarning" }));
}
