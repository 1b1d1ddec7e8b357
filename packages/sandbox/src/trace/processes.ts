// What /proc says of traced processes.
import { readdirSync, readFileSync, statSync } from "node:fs";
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

/** If one of the processes has this file open or mapped, gives a quick way to ask whether it still does. */
export function findHolder(pids: readonly number[], file: { dev: number; ino: number }): (() => boolean) | undefined {
  const isFile = (path: string): boolean => {
    const stats = attempt(() => statSync(path, { throwIfNoEntry: false }));
    return stats?.ino === file.ino && stats.dev === file.dev;
  };
  const mapping = new RegExp(`^\\S+ .w.s \\S+ \\S+ ${file.ino} `, "m");
  const maps = (pid: number): boolean => mapping.test(attempt(() => readFileSync(`/proc/${pid}/maps`, "latin1")) ?? "");
  for (const pid of pids) {
    const folder = `/proc/${pid}/fd`;
    const fd = attempt(() => readdirSync(folder))?.find((name) => isFile(`${folder}/${name}`));
    if (fd !== undefined) return () => isFile(`${folder}/${fd}`);
  }
  const pid = pids.find(maps);
  return pid === undefined ? undefined : () => maps(pid);
}
