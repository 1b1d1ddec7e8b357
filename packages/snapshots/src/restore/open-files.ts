// Which files some process has open for writing. Replacing one would send that process's later writes to nowhere.
import { execFile } from "node:child_process";
import { lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { promisify } from "node:util";
import { attempt } from "@fairlead/internals";
import { hostProgram } from "@fairlead/internals/host-files";
import type { Pace } from "../pace.ts";

const LSOF_LIMITS = { timeout: 30_000, maxBuffer: 256 * 2 ** 20 };

/** Gives a test for a file. It sees this user's processes, or for root all. */
export async function findOpenFiles(pace: Pace): Promise<(file: { dev: number; ino: number }) => boolean> {
  const open = process.platform === "linux" ? await fromProc(pace) : await fromLsof();
  return ({ dev, ino }) => open.has(`${dev} ${ino}`);
}

async function fromProc(pace: Pace): Promise<Set<string>> {
  const open = new Set<string>();
  for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    for (const fd of attempt(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const link = `/proc/${pid}/fd/${fd}`;
      // The link's own mode says how the file was opened.
      const isWritten = attempt(() => lstatSync(link).mode & 0o200 && readlinkSync(link).startsWith("/"));
      const stats = isWritten ? attempt(() => statSync(link)) : undefined;
      if (stats) open.add(`${stats.dev} ${stats.ino}`);
    }
    const maps = attempt(() => readFileSync(`/proc/${pid}/maps`, "utf8")) ?? "";
    for (const [, path] of maps.matchAll(/^\S+ .w.s \S+ \S+ \d+ +(\/.*)$/gm)) {
      const stats = attempt(() => statSync(`/proc/${pid}/root${path}`, { throwIfNoEntry: false }));
      if (stats) open.add(`${stats.dev} ${stats.ino}`);
    }
    await pace();
  }
  return open;
}

/** Exported for its test, since Linux has lsof too. */
export async function fromLsof(): Promise<Set<string>> {
  const listing = promisify(execFile)(hostProgram("lsof") ?? "/usr/sbin/lsof", ["-nPw", "-FfaDi"], LSOF_LIMITS);
  // It fails if any one process cannot be read.
  const { stdout = "" } = await listing.catch((error: unknown) => error as { stdout?: string });
  return new Set(Array.from(stdout.matchAll(/^a[wu]\nD(\w+)\ni(\d+)$/gm), ([, dev, ino]) => `${Number(dev)} ${ino}`));
}
