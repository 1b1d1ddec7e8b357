// What a process and all below it use. Linux only.
import { readdirSync, readFileSync } from "node:fs";
import { cpus } from "node:os";

const MS_PER_TICK = 10;

/** Empty for a process that has just ended. */
function read(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}

/** Of all its threads, since a traced child does not belong to the main one. */
export function childrenOf(pid: number): number[] {
  const threads = read(`${pid}/stat`) ? readdirSync(`/proc/${pid}/task`) : [];
  return threads.flatMap((thread) => read(`${pid}/task/${thread}/children`).match(/\d+/g) ?? []).map(Number);
}

function treeOf(pid: number): number[] {
  return [pid, ...childrenOf(pid).flatMap(treeOf)];
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

/** With that of the children which have ended, unless `isAlone` asks for the process's own. */
export function cpuMsOf(pid: number, { isAlone = false }: { isAlone?: boolean } = {}): number {
  const ticks = (member: number): number[] =>
    read(`${member}/stat`).replace(/.*\) /s, "").split(" ").slice(11, 15).map(Number);
  return sum(isAlone ? ticks(pid).slice(0, 2) : treeOf(pid).flatMap(ticks)) * MS_PER_TICK;
}

/** For work with sandboxed commands, whose time is in no tree's: bubblewrap does not wait for its own child. */
export function machineCpuMs(): number {
  return sum(cpus().map(({ times }) => times.user + times.nice + times.sys + times.irq));
}

/** PSS, which counts a page that several processes share once. */
export function megabytesOf(pid: number): number {
  return (
    sum(treeOf(pid).map((member) => Number(/^Pss:\s*(\d+)/m.exec(read(`${member}/smaps_rollup`))?.[1] ?? 0))) / 1024
  );
}
