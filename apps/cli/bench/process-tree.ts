// What a process and all below it use. Linux only.
import { readdirSync, readFileSync } from "node:fs";

const MS_PER_TICK = 10;

/** Empty for a process that has just ended. */
function read(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}

function treeOf(pid: number): number[] {
  const threads = read(`${pid}/stat`) ? readdirSync(`/proc/${pid}/task`) : [];
  const children = threads.flatMap((thread) => read(`${pid}/task/${thread}/children`).split(" ").filter(Boolean));
  return [pid, ...children.map(Number).flatMap(treeOf)];
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

/** With that of the children which have ended. */
export function cpuMsOf(pid: number): number {
  const ticks = (member: number): number[] =>
    read(`${member}/stat`).replace(/.*\) /s, "").split(" ").slice(11, 15).map(Number);
  return sum(treeOf(pid).flatMap(ticks)) * MS_PER_TICK;
}

/** PSS, which counts a page that several processes share once. */
export function megabytesOf(pid: number): number {
  return (
    sum(treeOf(pid).map((member) => Number(/^Pss:\s*(\d+)/m.exec(read(`${member}/smaps_rollup`))?.[1] ?? 0))) / 1024
  );
}
