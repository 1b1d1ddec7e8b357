import { accessSync, constants, existsSync, mkdirSync, rmdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "@fairlead/internals";
import { readSmallText } from "@fairlead/internals/host-files";

const MOUNT = "/sys/fs/cgroup";

export type Controller = "memory" | "pids";

/** A cgroup that this user may make, for one controller. In version 2 both have the same folder. */
export interface Cgroup {
  controller: Controller;
  version: 1 | 2;
  folder: string;
}

/** Where a cgroup called `name` could go without freeing its members from a limit that the host is under. */
export function placeCgroup(
  controller: Controller,
  name: string,
  { mount = MOUNT, memberships = readSmallText("/proc/self/cgroup") } = {},
): Cgroup | undefined {
  const mayWrite = (path: string): boolean => attempt(() => accessSync(path, constants.W_OK) ?? true) ?? false;
  const legacy = new RegExp(`^\\d+:(?:[^:]*,)?${controller}(?:,[^:]*)?:(.*)$`, "m").exec(memberships)?.[1];
  if (legacy !== undefined) {
    // A container sees its own cgroup at the top.
    const parent = [join(mount, controller, legacy), join(mount, controller)].find((path) => existsSync(path));
    return parent && mayWrite(parent) ? { controller, version: 1, folder: join(parent, name) } : undefined;
  }
  const unified = /^0::(.*)$/m.exec(memberships)?.[1];
  if (unified === undefined) return undefined;
  // Version 2 gives no controller to the children of a cgroup that has processes, so the new one usually goes beside it.
  const own = join(mount, unified);
  const isLimited = ["memory.max", "memory.high", "cpu.max"].some((file) => /^\d/.test(readSmallText(join(own, file))));
  const parent = (isLimited || unified === "/" ? [own] : [own, dirname(own)]).find(
    (folder) =>
      readSmallText(join(folder, "cgroup.subtree_control")).split(" ").includes(controller) &&
      mayWrite(folder) &&
      mayWrite(join(folder, "cgroup.procs")),
  );
  return parent === undefined ? undefined : { controller, version: 2, folder: join(parent, name) };
}

/** False if the system refuses. The caller removes the cgroup. */
export function createCgroup({ controller, version, folder }: Cgroup, limit: number): boolean {
  const set = (file: string, value: number): boolean =>
    attempt(() => writeFileSync(join(folder, file), String(value), { flag: "r+" }) ?? true) ?? false;
  attempt(() => mkdirSync(folder));
  if (controller === "pids") return set("pids.max", limit);
  if (!set(version === 1 ? "memory.limit_in_bytes" : "memory.max", limit)) return false;
  // Swap would turn the limit into a crawl. These files exist only where swap is counted.
  if (version === 1) set("memory.memsw.limit_in_bytes", limit);
  else set("memory.swap.max", 0);
  return true;
}

export function canCreateCgroup(cgroup: Cgroup, limit: number): boolean {
  const isMade = createCgroup(cgroup, limit);
  attempt(() => rmdirSync(cgroup.folder));
  return isMade;
}

/** How many processes the limit has killed, or how many forks it has refused. */
export function countHits({ controller, version, folder }: Cgroup): number {
  const memoryFile = version === 1 ? "memory.oom_control" : "memory.events";
  const counters = readSmallText(join(folder, controller === "pids" ? "pids.events" : memoryFile));
  return Number((controller === "pids" ? /^max (\d+)/m : /^oom_kill (\d+)/m).exec(counters)?.[1] ?? 0);
}
