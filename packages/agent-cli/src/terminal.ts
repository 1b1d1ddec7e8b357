// Gives the user's terminal to the program, and takes it back in working order, even if the host is killed.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt } from "@fairlead/internals";
import { hostProgram } from "@fairlead/internals/host-files";

/**
 * Leaves the alternate screen, which may move the cursor anywhere, and so goes on to the last line. Then it turns off the
 * reports of the mouse, the focus, pastes and keys, and shows the cursor.
 */
const RESET = [
  "?1049l",
  "999E",
  ...[1000, 1002, 1003, 1004, 1006, 2004, 2026, 2031].map((mode) => `?${mode}l`),
  "<9u",
  ">4m",
  "0m",
  "?25h",
]
  .map((sequence) => `\x1b[${sequence}`)
  .join("");
const GUARD = `trap '' HUP INT QUIT TERM TTOU; read -r line || printf '%s\\r\\n' "$3"; "$1" "$2" <&3`;

/** A program that is told of a new size may look at it a little later. */
const RESIZE_MS = 150;

export interface GuardedTerminal {
  /** Makes the terminal fit for the host's own lines while `work` runs. The program must be stopped meanwhile. */
  borrow<Result>(work: () => Promise<Result>): Promise<Result>;
  /** As Ctrl-Z would, stops the host and all of its job. Returns when the user's shell lets them go on. */
  suspend(): void;
  /** Has the program draw all anew. Some do so only if the size has really changed. */
  redraw(): Promise<void>;
  /** A process of its own does this, and clears up unless all is in order. */
  restore(isInOrder: boolean): Promise<void>;
}

export function guardTerminal(writable: readonly string[]): GuardedTerminal {
  const path = hostProgram("stty", writable) ?? "/bin/stty";
  const stty = (...args: string[]): string =>
    execFileSync(path, args, { stdio: ["inherit", "pipe", "pipe"], encoding: "utf8" }).trim();
  const users = stty("-g");
  const guard = spawn("/bin/sh", ["-c", GUARD, "sh", path, users, RESET], {
    detached: true,
    env: {},
    stdio: ["pipe", "inherit", "ignore", 0],
  });
  const ended = once(guard, "exit");
  guard.stdin?.on("error", () => {});
  return {
    async borrow(work) {
      const programs = stty("-g");
      stty("opost", "onlcr");
      try {
        return await work();
      } finally {
        process.stderr.write("\x1b[H\x1b[J");
        stty(programs);
      }
    },
    suspend() {
      // A relay neither gives up its raw mode nor takes it again. Both fail if the terminal has gone.
      const programs = attempt(() => stty("-g"));
      attempt(() => stty(users));
      process.kill(0, "SIGTSTP");
      if (programs) attempt(() => stty(programs));
    },
    async redraw() {
      const columns = (): number => Number(stty("size").split(" ")[1]);
      const before = columns();
      if (before < 2) return;
      stty("cols", String(before - 1));
      await sleep(RESIZE_MS);
      if (columns() === before - 1) stty("cols", String(before));
    },
    async restore(isInOrder) {
      guard.stdin?.end(isInOrder ? "\n" : "");
      await ended;
    },
  };
}
