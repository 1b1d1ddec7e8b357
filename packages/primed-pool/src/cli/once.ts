import { abortable } from "@fairlead/internals";

export interface Once<T> {
  get(signal: AbortSignal): Promise<T>;
  /** Aborts the work if it still runs, and gives its value if there is one. */
  close(): Promise<T | undefined>;
}

/** Set-up that callers share. It starts on first use, and again after a failure. */
export function once<T>(create: (signal: AbortSignal) => Promise<T>): Once<T> {
  const controller = new AbortController();
  let creating: Promise<T> | undefined;
  return {
    get(signal) {
      creating ??= create(controller.signal).catch((error: unknown) => {
        creating = undefined;
        throw error;
      });
      return abortable(creating, signal);
    },
    async close() {
      controller.abort();
      return creating?.catch(() => undefined);
    },
  };
}
