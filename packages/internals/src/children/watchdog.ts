import { spawn } from "node:child_process";
import type { Writable } from "node:stream";
import { DEFAULT_PATH } from "./environment.ts";

// Reads "+ PID" and "- PID" lines. The pipe ends however the host does, SIGKILL included.
const SCRIPT = `
trap '' HUP INT TERM
groups=
while read -r change pid; do
  if [ "$change" = + ]; then groups="$groups $pid"; continue; fi
  kept=
  for group in $groups; do [ "$group" = "$pid" ] || kept="$kept $group"; done
  groups=$kept
done
for group in $groups; do kill -s KILL -- "-$group"; done
folder=$1
shift
for cgroup; do
  tries=0
  while [ -d "$cgroup" ] && ! rmdir -- "$cgroup" && [ $((tries += 1)) -le 200 ]; do
    while read -r pid; do kill -s KILL "$pid"; done < "$cgroup/cgroup.procs"
    sleep 0.05
  done
done
[ -z "$folder" ] || rm -rf -- "$folder" || { sleep 1; chmod -R u+rwx "$folder"; rm -rf -- "$folder"; }
`;

/** On Node, a child's pipe is a socket. On Bun its stdin is not, lacks these methods, and never keeps the host alive. */
export interface Pipe {
  ref?(): void;
  unref?(): void;
}

export interface Watchdog {
  pipe: Writable;
  watch(group: number): void;
  forget(group: number): void;
  /** Cleans up now, as the watchdog would if the host died. */
  close(): Promise<void>;
}

/**
 * A shell that kills the watched process groups, and removes `folder` and `cgroups`, when the host ends. Start it
 * before those are made, so that they are never unwatched. It never keeps the host alive.
 */
export function startWatchdog(folder = "", cgroups: readonly string[] = []): Watchdog {
  const shell = spawn("/bin/sh", ["-c", SCRIPT, "fairlead-watchdog", folder, ...cgroups], {
    cwd: "/",
    detached: true,
    env: { PATH: `${DEFAULT_PATH}:/run/current-system/sw/bin` },
    stdio: ["pipe", "ignore", "ignore"],
  });
  shell.on("error", () => {});
  if (shell.pid === undefined) {
    throw new Error("Could not start /bin/sh. Check the limits on processes and open files; on Windows, use WSL");
  }
  const exited = new Promise<void>((resolve) => shell.once("exit", () => resolve()));
  const pipe = shell.stdin as Writable & Pipe;
  pipe.on("error", () => {}).unref?.();
  shell.unref();
  return {
    pipe,
    watch: (group) => void pipe.write(`+ ${group}\n`),
    forget: (group) => void pipe.write(`- ${group}\n`),
    close() {
      shell.ref();
      pipe.end();
      return exited;
    },
  };
}
