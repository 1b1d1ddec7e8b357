import { spawn } from "node:child_process";
import type { Writable } from "node:stream";
import { attempt } from "../thrown.ts";
import { DEFAULT_PATH } from "./environment.ts";

// Reads "+ PID", "- PID", and "folder", "cgroup" or "nothing" with a slot's number and a path. The pipe ends however the
// host does, SIGKILL included.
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
cgroup() {
  tries=0
  while [ -d "$1" ] && ! rmdir -- "$1" && [ $((tries += 1)) -le 200 ]; do
    while read -r pid; do kill -s KILL "$pid"; done < "$1/cgroup.procs"
    sleep 0.05
  done
}
folder() { rm -rf -- "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf -- "$1"; }; }
for wanted in cgroup folder; do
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
  /** Removes the folder and the cgroups now. The last to close ends the shell. */
  close(): Promise<void>;
}

type Leftover = readonly [kind: "folder" | "cgroup" | "nothing", path: string];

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
 */
export function startWatchdog(folder?: string, cgroups: readonly string[] = []): Watchdog {
  const shell = shared?.pipe.writable ? shared : (shared = startShell());
  const { pipe, slots } = shell;
  const leftovers = cgroups.map((path): Leftover => ["cgroup", path]).concat(folder ? [["folder", folder]] : []);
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
