// What /proc says of traced processes.
import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { attempt } from "@fairlead/internals";
import type { Kernel } from "./kernel.ts";

export interface ThreadState {
  /** It is running, or waiting for a disk, so it may be in the middle of a call. */
  isBusy: boolean;
  isZombie: boolean;
  parent: number;
  /** Hundredths of a second that it has run outside the kernel. */
  userTicks: number;
}

/** Undefined if the thread is gone. */
export function stateOf(thread: number): ThreadState | undefined {
  const line = attempt(() => readFileSync(`/proc/${thread}/task/${thread}/stat`, "latin1"));
  if (line === undefined) return undefined;
  const [state, parent, ...rest] = line.slice(line.lastIndexOf(")") + 2).split(" ");
  const isBusy = state === "R" || state === "D";
  return { isBusy, isZombie: state === "Z", parent: Number(parent), userTicks: Number(rest[9]) };
}

export function processesTagged(kernel: Kernel, tag: number): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 0 && kernel.tagOf(pid) === tag && stateOf(pid)?.isZombie === false);
}

/** Lists what these processes have open. For a file that one has open or mapped, gives a quick way to ask whether it still does. */
export function holderFinder(pids: readonly number[]): (file: FileId) => (() => boolean) | undefined {
  const idAt = (link: string): string | undefined => {
    const stats = attempt(() => statSync(link, { throwIfNoEntry: false }));
    return stats && idOf(stats);
  };
  const links = new Map<string | undefined, string>();
  for (const pid of pids)
    for (const fd of attempt(() => readdirSync(`/proc/${pid}/fd`)) ?? [])
      links.set(idAt(`/proc/${pid}/fd/${fd}`), `/proc/${pid}/fd/${fd}`);
  return (file) => {
    const link = links.get(idOf(file));
    if (link !== undefined) return () => idAt(link) === idOf(file);
    const mapping = new RegExp(`^\\S+ .w.s \\S+ \\S+ ${file.ino} `, "m");
    const maps = (pid: number): boolean =>
      mapping.test(attempt(() => readFileSync(`/proc/${pid}/maps`, "latin1")) ?? "");
    const pid = pids.find(maps);
    return pid === undefined ? undefined : () => maps(pid);
  };
}

type FileId = Pick<Stats, "dev" | "ino">;

function idOf({ dev, ino }: FileId): string {
  return `${dev} ${ino}`;
}
