// Without isolation nothing ends a command that has a session of its own, and it would run beside the program's next start.
// So the program gets a variable, and a shell ends all that has inherited it once the program or the host has gone.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { DEFAULT_PATH } from "@fairlead/internals/children";

/** A process's group goes with it, since a member may have cleared its environment. */
const SCRIPT = `trap '' HUP INT TERM
read -r name; read -r line
strays() {
  if [ -d /proc/self ]; then grep -lsF "$name=" /proc/[0-9]*/environ | cut -d/ -f3
  else ps -axEww -o pid= -o command= | grep " [F]\${name#F}=" | awk '{ print $1 }'; fi
}
tries=0
while pids=$(strays); [ -n "$pids" ] && [ $((tries += 1)) -le 100 ]; do
  for pid in $pids; do kill -s KILL -- "-$pid" "$pid"; done
done`;

export interface Strays {
  env: Record<string, string>;
  /** Resolves once they have been killed. */
  end(this: void): Promise<void>;
}

export function watchStrays(): Strays {
  const name = `FAIRLEAD_AGENT_${randomBytes(8).toString("hex")}`;
  const shell = spawn("/bin/sh", ["-c", SCRIPT, "fairlead-strays"], {
    cwd: "/",
    detached: true,
    env: { PATH: DEFAULT_PATH },
    stdio: ["pipe", "ignore", "ignore"],
  });
  const ended = new Promise<void>((resolve) => shell.once("error", () => resolve()).once("exit", () => resolve()));
  shell.stdin.on("error", () => {}).write(`${name}\n`);
  return { env: { [name]: "1" }, end: () => (shell.stdin.end(), ended) };
}
