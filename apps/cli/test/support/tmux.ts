import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { until as untilSoon } from "@fairlead/testkit";
import { expect, onTestFinished } from "vitest";
import { CLI } from "./processes.ts";
import type { newUser } from "./user.ts";

/** Runs the command, and says whether the terminal's settings are as they were before it. */
const WATCHED = `before=$(stty -g); sh -c 'echo $$ > "$TMPDIR/../pid"; exec "$@"' sh "$@"; status=$?
[ "$before" = "$(stty -g)" ] && echo "exit status $status, restored"; cat -v`;
let servers = 0;

/** `fairlead ARGS` in a tmux server of its own, once it shows `ready`. */
export async function openTerminal(
  user: Awaited<ReturnType<typeof newUser>>,
  args: string[],
  { script = WATCHED, ready = /· context/, until = untilSoon } = {},
) {
  const socket = join(user.root, `tmux${servers++}`);
  const { PATH, NODE_COMPILE_CACHE } = process.env;
  const run = (args: string[], input?: string) =>
    execFileSync("tmux", ["-u", "-S", socket, "-f", "/dev/null", ...args], {
      cwd: user.project,
      env: { PATH, ...user.env, NODE_COMPILE_CACHE, LANG: "C.UTF-8" },
      encoding: "utf8",
      input,
    });
  const tmux = (...args: string[]) => run(args);
  tmux("new-session", "-d", "-x", "110", "-y", "50", "/bin/sh", "-c", script, "sh", process.execPath, CLI, ...args);
  onTestFinished(() => void tmux("kill-server"));
  const screen = (...flags: string[]) => tmux("capture-pane", "-p", "-S", "-", ...flags);
  const sees = (pattern: RegExp) => until(() => pattern.test(screen())).catch(() => expect(screen()).toMatch(pattern));
  await sees(ready);
  return {
    tmux,
    screen,
    sees,
    keys: (...keys: string[]) => tmux("send-keys", ...keys),
    enter: (text: string) => tmux("send-keys", "-l", text, ";", "send-keys", "Enter"),
    paste: (text: string) => run(["load-buffer", "-", ";", "paste-buffer", "-p"], text),
  };
}
