/** One Ctrl-C can arrive several times: from the terminal, and again from npm and our launcher, which pass it on. */
const SAME_KEYPRESS_MS = 300;

export function onInterrupt(listener: () => void): Disposable {
  let last = Number.NEGATIVE_INFINITY;
  return listen(["SIGINT"], () => {
    const now = performance.now();
    if (now - last < SAME_KEYPRESS_MS) return;
    last = now;
    listener();
  });
}

/** A request to end, or the loss of whoever read our output. */
export function onTerminate(listener: () => void): Disposable {
  process.stdout.on("error", listener);
  process.stderr.on("error", listener);
  return listen(["SIGTERM", "SIGHUP"], listener);
}

function listen(signals: NodeJS.Signals[], listener: () => void): Disposable {
  for (const signal of signals) process.on(signal, listener);
  return {
    [Symbol.dispose]() {
      for (const signal of signals) process.off(signal, listener);
    },
  };
}
