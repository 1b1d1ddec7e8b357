// A model object hides its client, the more so once it is wrapped. So where it leads is found by a request that is aborted
// before it can be sent.
import { AsyncLocalStorage } from "node:async_hooks";

interface Probe {
  reached?: object;
  /** A queue or timer that was made during the probe keeps its async context. */
  isOver?: true;
}

const probes = new AsyncLocalStorage<Probe>();

/** A `fetch` that tells a probe whose it is, and passes any other request on. */
export function catchingProbes(owner: object, next: typeof fetch): typeof fetch {
  return (url, init) => {
    const probe = probes.getStore();
    if (!probe || probe.isOver) return next(url, init);
    probe.reached = owner;
    return Promise.reject(new DOMException("This request only checks the model", "AbortError"));
  };
}

/** Whether the request that `ask` makes comes to a `fetch` of this owner's. */
export async function reaches(owner: object, ask: (signal: AbortSignal) => PromiseLike<unknown>): Promise<boolean> {
  const probe: Probe = {};
  const controller = new AbortController();
  const { signal } = controller;
  let isAborted = false;
  const abort = (): void => {
    controller.abort();
    isAborted = true;
  };
  // A client does not call its `fetch` with a signal that is aborted already. So this one aborts just after that check.
  Object.defineProperty(signal, "aborted", {
    get() {
      if (!isAborted) queueMicrotask(abort);
      return isAborted;
    },
  });
  await probes.run(probe, async () => ask(signal)).catch(() => {});
  probe.isOver = true;
  return probe.reached === owner;
}
