// A terminal UI runs as the job of a small shell. The UI has no controlling terminal, so without that parent the system would
// drop the signal by which it suspends itself, and nobody would learn that it had stopped.
import type { Child } from "@fairlead/sandbox";

/**
 * Descriptor 3 takes the names of signals for the job, since a trap would break into the shell's waits. On descriptor 4 it
 * writes `-` when the job has stopped, waits for a line, and writes `+` when the job runs again.
 */
const SCRIPT = `exec 9>&2 2>/dev/null
set -m
"$@" 2>&9 3>&- 4>&- 9>&- &
job=$!
trap '' TERM
(while read -r name <&3; do kill -s "$name" -- -$job; done &)
# Bash leaves every loop when a job is suspended, so the way on from a stop is a call.
watch() {
  while [ -n "$(jobs -r)" ]; do wait $job; done
  if [ -z "$(jobs -s)" ]; then wait $job; exit; fi
  printf - >&4
  read -r line <&4 || exit
  bg >/dev/null
  printf + >&4
  watch
}
watch`;

export const asJob = (path: string, args: readonly string[]): [string, string[]] => [
  "bash",
  ["--norc", "-c", SCRIPT, "fairlead-job", path, ...args],
];

export class Job {
  readonly #child: Child;
  #onFrozen: (() => void) | undefined;
  /** Resolved unless the job is stopped. */
  #running: PromiseWithResolvers<void> | undefined;

  /** `child` was started with `asJob`. If the program suspends itself, it goes on once `onSuspended` has returned. */
  constructor(child: Child, onSuspended: () => void) {
    this.#child = child;
    child.pipe(4).on("data", (news: Buffer) => {
      if (news.includes("+")) this.#running?.resolve();
      if (!news.toString().endsWith("-")) return;
      this.#running = Promise.withResolvers();
      if (this.#onFrozen) return this.#onFrozen();
      onSuspended();
      child.pipe(4).write("\n");
    });
  }

  signal(name: NodeJS.Signals): void {
    this.#child.pipe(3).write(`${name}\n`);
  }

  /** The program is stopped while `work` runs. */
  async frozen<Result>(work: () => Promise<Result>): Promise<Result> {
    const { exited } = this.#child;
    // A stop that came before the last one had ended would be lost.
    await Promise.race([this.#running?.promise, exited]);
    const stopped = new Promise<void>((resolve) => (this.#onFrozen = resolve));
    this.signal("SIGSTOP");
    await Promise.race([stopped, exited]);
    try {
      return await work();
    } finally {
      this.#onFrozen = undefined;
      this.#child.pipe(4).write("\n");
    }
  }
}
