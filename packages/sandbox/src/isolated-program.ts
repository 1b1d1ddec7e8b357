import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { attempt } from "@fairlead/internals";

/**
 * The host's pid for the program that bubblewrap runs, or undefined while it starts. Bubblewrap forwards no signal.
 * Its child is process 1 of the new namespace, and the program is process 2.
 */
export function findIsolatedProgram(bubblewrap: number): number | undefined {
  return childrenOf(bubblewrap)
    .flatMap(childrenOf)
    .find((pid) => /^NSpid:.*\s2$/m.test(readProc(`${pid}/status`) ?? ""));
}

/** The host's pid for that process 1. */
export function findIsolatedInit(bubblewrap: number): number | undefined {
  return childrenOf(bubblewrap)[0];
}

/** The files that its processes have open, by their own names for them. */
export function findOpenFiles(bubblewrap: number): string[] {
  const program = findIsolatedProgram(bubblewrap);
  const entries = (folder: string): string[] =>
    attempt(() => readdirSync(folder))?.flatMap((name) => (/^\d+$/.test(name) ? `${folder}/${name}` : [])) ?? [];
  return (program === undefined ? [] : entries(`/proc/${program}/root/proc`))
    .flatMap((one) => entries(`${one}/fd`))
    .flatMap((link) => attempt(() => readlinkSync(link)) ?? []);
}

function childrenOf(parent: number): number[] {
  const listed = readProc(`${parent}/task/${parent}/children`);
  if (listed !== undefined) return listed.split(" ").filter(Boolean).map(Number);
  // Some kernels are built without the `children` file.
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 0 && readProc(`${pid}/status`)?.includes(`\nPPid:\t${parent}\n`));
}

function readProc(path: string): string | undefined {
  return attempt(() => readFileSync(`/proc/${path}`, "latin1"));
}
