// Some programs suspend themselves only on their controlling terminal. The user's must never be that, since any command
// could then type into their shell. So such a program gets a terminal of its own, which util-linux's `script` relays.
import { realpathSync } from "node:fs";
import { attempt } from "@fairlead/internals";
import { quoted } from "./hook-server.ts";

const RELAY = "/usr/bin/script";

/** The programs of that name in BusyBox and macOS take other flags. */
export const hasRelay = (): boolean => process.platform === "linux" && attempt(() => realpathSync(RELAY)) === RELAY;

/**
 * Gives the words that run `command` there, once `text` is in `file`. When the program stops, so does its shell, and then
 * the relay. The terminal's answer to a query shows that the program's last output has been relayed before that.
 */
export function inOwnTerminal(
  command: readonly string[],
  { file, shell }: { file: string; shell: string | undefined },
): { words: string[]; text: string } {
  // Bash hands the terminal over through its stderr. Since that is open only for reading, its reports of jobs are not seen.
  const text = `set -m
exec 9>&2 2</dev/tty
${shell === undefined ? "unset SHELL" : `SHELL=${quoted(shell)}`}
watch() {
  [ -n "$(jobs -s)" ] || exit $1
  read -rs -t 1 -d c -p $'\\e[c' 2>&9
  kill -STOP $$
  fg >/dev/null
  watch $?
}
${command.map(quoted).join(" ")} 2>&9 9>&-; watch $?
`;
  return { words: ["env", "SHELL=/bin/sh", RELAY, "-qec", `exec bash --norc ${quoted(file)}`, "/dev/null"], text };
}
