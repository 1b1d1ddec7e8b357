/** Settles as `work` does, or rejects with the signal's reason if that comes first. The work itself goes on. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort, { once: true });
    const unlisten = (): void => signal.removeEventListener("abort", abort);
    work.then(resolve, reject);
    work.then(unlisten, unlisten);
  });
}

/** `abortable` for something that must be closed if it opens after the caller has left. */
export async function abortableOpening<T extends { close(): Promise<void> }>(
  opening: Promise<T>,
  signal: AbortSignal | undefined,
): Promise<T> {
  try {
    return await abortable(opening, signal);
  } catch (error) {
    opening.then((late) => late.close()).catch(() => {});
    throw error;
  }
}
