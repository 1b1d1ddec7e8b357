// A host may have inherited descriptors, such as the terminals that an editor leaks or a script's `exec 200>lock`. Node passes
// most of them on to every child, and so does bubblewrap. An isolated child gets /dev/null under those numbers instead.
import { openSync, readdirSync } from "node:fs";
import { readSmallText } from "@fairlead/internals/host-files";

const CLOSE_ON_EXEC = 0o2000000;

let covers: Map<number, number> | undefined;

export function withoutInherited<Entry>(stdio: readonly Entry[]): (Entry | number | "ignore")[] {
  covers ??= findCovers();
  const length = Math.max(stdio.length - 1, ...covers.keys()) + 1;
  return Array.from({ length }, (_, fd) => {
    const entry = stdio[fd] ?? "ignore";
    return entry === "ignore" ? (covers?.get(fd) ?? entry) : entry;
  });
}

function findCovers(): Map<number, number> {
  const isPassedOn = (fd: number): boolean => {
    const flags = /^flags:\s*(\d+)/m.exec(readSmallText(`/proc/self/fdinfo/${fd}`))?.[1];
    return fd > 2 && flags !== undefined && (Number.parseInt(flags, 8) & CLOSE_ON_EXEC) === 0;
  };
  const inherited = readdirSync("/proc/self/fd").map(Number).filter(isPassedOn);
  // Deno cannot give a child one descriptor under two numbers.
  return new Map(inherited.map((fd) => [fd, openSync("/dev/null", "r")]));
}
