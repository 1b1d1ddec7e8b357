import { setImmediate } from "node:timers/promises";

/** Whether a write failed only because nobody reads any more, as after `head` or a closed terminal. */
export function isReaderGone({ code }: NodeJS.ErrnoException): boolean {
  return code === "EPIPE" || code === "ECONNRESET" || (code === "EIO" && process.stdout.isTTY);
}

/**
 * Watches for output that is lost, as on a full disk. The function that it returns gives the first such error.
 * The listener stays, since a reader can leave while the last output drains, after the command has ended.
 */
export function watchStdout(): () => Promise<Error | undefined> {
  let failure: Error | undefined;
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (!isReaderGone(error)) failure ??= error;
  });
  // A file is written at once, but its error is emitted a tick later.
  return () => setImmediate().then(() => failure);
}
