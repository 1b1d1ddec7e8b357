// Gives the user's terminal to the program, and takes it back in working order, even if the host is killed.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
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

/** Gives the function that restores the terminal. A process of its own does so, and clears up unless all is in order. */
export function guardTerminal(writable: readonly string[]): (isInOrder: boolean) => Promise<void> {
  const stty = hostProgram("stty", writable) ?? "/bin/stty";
  const saved = execFileSync(stty, ["-g"], { stdio: ["inherit", "pipe", "pipe"], encoding: "utf8" }).trim();
  const guard = spawn("/bin/sh", ["-c", GUARD, "sh", stty, saved, RESET], {
    detached: true,
    env: {},
    stdio: ["pipe", "inherit", "ignore", 0],
  });
  const ended = once(guard, "exit");
  guard.stdin?.on("error", () => {});
  return async (isInOrder) => {
    guard.stdin?.end(isInOrder ? "\n" : "");
    await ended;
  };
}
