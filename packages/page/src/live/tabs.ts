// A browser makes six connections to a server at most, for all its tabs together, and each stream keeps one.
const streams = new BroadcastChannel("fairlead-streams");

/** Runs `follow`. A hidden tab stops it when another tab starts a stream, and runs it again once it is shown. */
export async function shareConnections(
  signal: AbortSignal,
  follow: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  while (!signal.aborted) {
    const pause = new AbortController();
    const turn = AbortSignal.any([signal, pause.signal]);
    streams.addEventListener("message", () => document.hidden && pause.abort(), { signal: turn });
    streams.postMessage("started");
    await follow(turn).catch((error: unknown) => {
      if (!turn.aborted) throw error;
    });
    await shownOrAborted(signal);
  }
}

async function shownOrAborted(signal: AbortSignal): Promise<void> {
  if (!document.hidden || signal.aborted) return;
  const over = new AbortController();
  await new Promise((resolve) => {
    document.addEventListener("visibilitychange", resolve, { signal: over.signal });
    signal.addEventListener("abort", resolve, { signal: over.signal });
  });
  over.abort();
}
