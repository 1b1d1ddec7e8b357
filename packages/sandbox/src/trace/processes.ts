// What /proc says of traced processes.
import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { attempt } from "@fairlead/internals";
import type { Kernel } from "./kernel.ts";

export interface ThreadState {
  /** It is running, or waiting for a disk, so it may be in the middle of a call. */
  isBusy: boolean;
  isZombie: boolean;
  parent: number;
  session: number;
  /** Hundredths of a second that it has run outside the kernel. */
  userTicks: number;
}

/** Undefined if the thread is gone. */
export function stateOf(thread: number): ThreadState | undefined {
  const line = attempt(() => readFileSync(`/proc/${thread}/task/${thread}/stat`, "latin1"));
  if (line === undefined) return undefined;
  const [state, parent, ...rest] = line.slice(line.lastIndexOf(")") + 2).split(" ");
  const isBusy = state === "R" || state === "D";
  return {
    isBusy,
    isZombie: state === "Z",
    parent: Number(parent),
    session: Number(rest[1]),
    userTicks: Number(rest[9]),
  };
}

export function processesTagged(kernel: Kernel, tag: number): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 0 && kernel.tagOf(pid) === tag && stateOf(pid)?.isZombie === false);
}

/** Lists what these processes have open. For a file, gives a quick test of each of their descriptors and mappings of it. */
export function holderFinder(pids: readonly number[]): (file: FileId) => (() => boolean)[] {
  const idAt = (link: string): string | undefined => {
    const stats = attempt(() => statSync(link, { throwIfNoEntry: false }));
    return stats && idOf(stats);
  };
  const all = pids.flatMap(
    (pid) => attempt(() => readdirSync(`/proc/${pid}/fd`))?.map((fd) => `/proc/${pid}/fd/${fd}`) ?? [],
  );
  const links = Map.groupBy(all, idAt);
  return (file) => {
    const open = links.get(idOf(file));
    if (open) return open.map((link) => () => idAt(link) === idOf(file));
    const mapping = new RegExp(`^\\S+ .w.s \\S+ \\S+ ${file.ino} `, "m");
    const maps = (pid: number): boolean =>
      mapping.test(attempt(() => readFileSync(`/proc/${pid}/maps`, "latin1")) ?? "");
    return pids.filter(maps).map((pid) => () => maps(pid));
  };
}

type FileId = Pick<Stats, "dev" | "ino">;

function idOf({ dev, ino }: FileId): string {
  return `${dev} ${ino}`;
}
