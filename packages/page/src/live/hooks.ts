import { useEffect, useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";
import { messageOf } from "./app.ts";

/** State that lives outside the components. */
export class Watched {
  readonly listeners = new Set<() => void>();

  changed(): void {
    for (const listener of this.listeners) listener();
  }
}

export function useWatched(watched: Watched): void {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => {
    watched.listeners.add(redraw);
    return () => void watched.listeners.delete(redraw);
  }, [watched]);
}

/** Runs `work` whenever `inputs` change, with a signal that is aborted before the next time, and at the end. */
export function useWork(work: (signal: AbortSignal) => void, inputs: unknown[]): void {
  useLayoutEffect(() => {
    const life = new AbortController();
    work(life.signal);
    return () => life.abort();
  }, inputs);
}

/** The last value stays while the next is loaded. */
export function useLoad<Value>(
  load: (signal: AbortSignal) => Promise<Value> | undefined,
  inputs: unknown[],
): { value?: Value; error?: unknown } {
  const [state, setState] = useState<{ value?: Value; error?: unknown }>({});
  useWork((signal) => {
    load(signal)?.then(
      (value) => signal.aborted || setState({ value }),
      (error: unknown) => signal.aborted || setState({ error }),
    );
  }, inputs);
  return state;
}

/** One action at a time. `problem` says why the last one failed. */
export function useAction(): {
  run(this: void, action: () => Promise<unknown>): void;
  isBusy: boolean;
  problem: string;
} {
  const [state, setState] = useState({ isBusy: false, problem: "" });
  const isRunning = useRef(false);
  function run(action: () => Promise<unknown>): void {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true, problem: "" });
    void action()
      .then(() => "", messageOf)
      .then((problem) => {
        isRunning.current = false;
        setState({ isBusy: false, problem });
      });
  }
  return { run, ...state };
}

export function useNow(intervalMs: number): number {
  const [, setNow] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), intervalMs);
    return () => clearInterval(timer);
  }, [intervalMs]);
  return Date.now();
}

/** Gives a function that has `work` run soon, and not more often than `intervalMs` allows. */
export function throttled(work: () => void, intervalMs: number): () => void {
  let [isDue, last] = [false, Number.NEGATIVE_INFINITY];
  return () => {
    if (isDue) return;
    isDue = true;
    setTimeout(
      () => {
        [isDue, last] = [false, performance.now()];
        work();
      },
      Math.max(0, last + intervalMs - performance.now()),
    );
  };
}
