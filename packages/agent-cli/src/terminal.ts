// Gives the user's terminal to the program, and takes it back in working order, even if the host is killed.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { hostProgram } from "@fairlead/internals/host-files";

/** Leaves the alternate screen without moving the cursor, and turns off mouse, focus, paste and key reports. */
const RESET =
  "\x1b[?1047l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[?2026l\x1b[?2031l\x1b[<9u\x1b[>4m\x1b[0m\x1b[?25h";
const GUARD = `trap '' HUP INT QUIT TERM TTOU; read -r line; "$1" "$2" <&3; printf %s "$3"`;

/** Gives the function that restores the terminal. A process of its own does that, when its stdin ends. */
export function guardTerminal(writable: readonly string[]): () => Promise<void> {
  const stty = hostProgram("stty", writable) ?? "/bin/stty";
  const saved = execFileSync(stty, ["-g"], { stdio: ["inherit", "pipe", "pipe"], encoding: "utf8" }).trim();
  const guard = spawn("/bin/sh", ["-c", GUARD, "sh", stty, saved, RESET], {
    detached: true,
    env: {},
    stdio: ["pipe", "inherit", "ignore", 0],
  });
  const ended = once(guard, "exit");
  return async () => {
    guard.stdin?.end();
    await ended;
  };
}
