// A terminal UI runs as the job of a small shell. The UI has no controlling terminal, so without that parent the system would
// drop the signal by which it suspends itself, and nobody would learn that it had stopped.
import type { Child } from "@fairlead/sandbox";

/** It passes signals on. When the job stops it writes a line to descriptor 3, and the job goes on once a line comes back. */
const SCRIPT = `exec 4>&2 2>/dev/null
set -m
"$@" 2>&4 3>&- 4>&- &
job=$!
for name in INT TERM WINCH; do trap "kill -$name -- -$job" $name; done
trap "kill -STOP -- -$job" USR1
# Bash leaves every loop when a job is suspended, so the way on from a stop is a call.
watch() {
  while [ -n "$(jobs -r)" ]; do wait $job; done
  if [ -z "$(jobs -s)" ]; then wait $job; exit; fi
  echo >&3
  read -r line <&3 || exit
  bg >/dev/null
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

  /** `child` was started with `asJob`. If the program suspends itself, it goes on once `onSuspended` has returned. */
  constructor(child: Child, onSuspended: () => void) {
    this.#child = child;
    child.pipe(3).on("data", () => {
      if (this.#onFrozen) return this.#onFrozen();
      onSuspended();
      this.#goOn();
    });
  }

  /** The program is stopped while `work` runs. */
  async frozen<Result>(work: () => Promise<Result>): Promise<Result> {
    const stopped = new Promise<void>((resolve) => (this.#onFrozen = resolve));
    this.#child.kill("SIGUSR1");
    await Promise.race([stopped, this.#child.exited]);
    try {
      return await work();
    } finally {
      this.#onFrozen = undefined;
      this.#goOn();
    }
  }

  #goOn(): void {
    this.#child.pipe(3).write("\n");
  }
}
