import { spawn } from "node:child_process";
import type { Writable } from "node:stream";
import { attempt } from "../thrown.ts";
import { DEFAULT_PATH } from "./environment.ts";

// Reads "+ PID", "- PID", and "variable", "cgroup", "folder" or "nothing" with a slot's number and a name or path. The
// pipe ends however the host does, SIGKILL included.
const SCRIPT = `
trap '' HUP INT TERM
groups= slots=0
while read -r change id path; do
  case $id in '' | *[!0-9]*) continue ;; esac
  case $change in
  +) groups="$groups $id" ;;
  -)
    kept=
    for group in $groups; do [ "$group" = "$id" ] || kept="$kept $group"; done
    groups=$kept ;;
  *)
    eval "kind$id=\\$change path$id=\\$path"
    [ "$id" -lt $slots ] || slots=$((id + 1)) ;;
  esac
done
for group in $groups; do kill -s KILL -- "-$group"; done
heirs() {
  if [ -d /proc/self ]; then grep -lsF "$1=" /proc/[0-9]*/environ | cut -d/ -f3
  else all=$(ps -axEww -o pid= -o command=); printf '%s\\n' "$all" | grep -F " $1=" | awk '{ print $1 }'; fi
}
variable() {
  tries=0
  while pids=$(heirs "$1"); [ -n "$pids" ] && [ $((tries += 1)) -le 100 ]; do
    for pid in $pids; do kill -s KILL -- "-$pid" "$pid"; done
  done
}
cgroup() {
  tries=0
  while [ -d "$1" ] && ! rmdir -- "$1" && [ $((tries += 1)) -le 200 ]; do
    while read -r pid; do kill -s KILL "$pid"; done < "$1/cgroup.procs"
    sleep 0.05
  done
}
folder() { rm -rf -- "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf -- "$1"; }; }
for wanted in variable cgroup folder; do
  id=-1
  while [ $((id += 1)) -lt $slots ]; do
    eval "kind=\\$kind$id path=\\$path$id"
    case $path in *\\\\*) path=$(printf %b "$path") ;; esac
    [ "$kind" != $wanted ] || $wanted "$path"
  done
done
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
  /** Clears up what it was started for now. The last to close ends the shell. */
  close(): Promise<void>;
}

type Leftover = readonly [kind: "variable" | "folder" | "cgroup" | "nothing", path: string];

interface Shell {
  pipe: Writable;
  users: number;
  /** Slots that were used and are free again, and how many there are in all. */
  slots: { free: number[]; count: number };
  end(): Promise<void>;
}

/** All of a host's watchdogs are one shell, so that an idle sandbox holds no process. */
let shared: Shell | undefined;

/**
 * Has the watched process groups killed, and `folder` and `cgroups` removed, when the host ends. Start it before those
 * are made, so that they are never unwatched. It never keeps the host alive.
 *
 * `variable` is a unique name in a child's environment. Each process that has inherited it is killed too, even in a
 * session of its own, and so is that one's group, since a member may have cleared its environment.
 */
export function startWatchdog(folder?: string, cgroups: readonly string[] = [], variable?: string): Watchdog {
  const shell = shared?.pipe.writable ? shared : (shared = startShell());
  const { pipe, slots } = shell;
  const leftovers = cgroups.map((path): Leftover => ["cgroup", path]).concat(folder ? [["folder", folder]] : []);
  if (variable) leftovers.push(["variable", variable]);
  const taken = leftovers.map((leftover) => note(shell, slots.free.pop() ?? slots.count++, leftover));
  let closing: Promise<void> | undefined;
  shell.users++;

  async function close(): Promise<void> {
    if (leftovers.length > 0 && (shell.users > 1 || !pipe.writable)) {
      // With no process to spare, they stay noted, and go when the shared shell ends.
      const cleaner = attempt(startShell);
      leftovers.forEach((leftover, slot) => cleaner && note(cleaner, slot, leftover));
      await cleaner?.end();
      if (cleaner) for (const slot of taken) slots.free.push(note(shell, slot, ["nothing", ""]));
    }
    if (--shell.users === 0) await shell.end();
  }

  return {
    pipe,
    watch: (group) => void pipe.write(`+ ${group}\n`),
    forget: (group) => void pipe.write(`- ${group}\n`),
    close: () => (closing ??= close()),
  };
}

function note({ pipe }: Shell, slot: number, [kind, path]: Leftover): number {
  const octal = (byte: string): string => `\\0${byte.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const escaped = Buffer.from(path)
    .toString("latin1")
    .replace(/[^\w/.-]/g, octal);
  pipe.write(`${kind} ${slot} ${escaped}\n`);
  return slot;
}

function startShell(): Shell {
  const shell = spawn("/bin/sh", ["-c", SCRIPT, "fairlead-watchdog"], {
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
  const end = (): Promise<void> => (shell.ref(), pipe.end(), exited);
  return { pipe, users: 0, slots: { free: [], count: 0 }, end };
}
