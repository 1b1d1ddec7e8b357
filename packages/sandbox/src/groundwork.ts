// Each mount costs every command time. So what is the same for all is mounted once, in the namespace that commands start
// from: in a root that each then binds whole, or in the scratch home.
import { statSync } from "node:fs";
import { join, relative } from "node:path";
import { attempt, isWithin, words } from "@fairlead/internals";
import { isWithinAny } from "@fairlead/internals/host-files";
import type { Bind, MountPlan } from "./mounts.ts";
import type { Premount } from "./network/namespace.ts";
import { isFolder } from "./paths.ts";
import type { SystemMount, SystemView } from "./system.ts";

const VIEW = "view";
/** What bubblewrap's own `--dev` makes, but for the terminals and `shm`. */
const DEVICES: SystemMount[] = [
  ...words("null zero full random urandom tty").map(
    (name): SystemMount => ["--dev-bind", `/dev/${name}`, `/dev/${name}`],
  ),
  ...words("stdin stdout stderr").map((name, at): SystemMount => ["--symlink", `/proc/self/fd/${at}`, `/dev/${name}`]),
  ["--symlink", "/proc/self/fd", "/dev/fd"],
  ["--symlink", "pts/ptmx", "/dev/ptmx"],
];

/** What a command's own mounts are added to. */
interface Base {
  /** Bubblewrap's arguments. */
  start: string[];
  premounted: MountPlan["premounted"];
  hasDevices?: boolean;
}

export interface Groundwork {
  /** Bubblewrap's arguments that lay it. */
  founding: string[];
  terminals: Premount;
  /** The mount of a file keeps showing the one that the host has replaced. From then on, commands do without the root. */
  base(): Base;
}

interface Ground {
  /** The sandbox's own folder, and the scratch folders in it. */
  root: string;
  scratch: { home: string; tmp: string; varTmp: string };
  home: string;
  hidden: readonly string[];
  /** Each command mounts these, which covers what is under them. */
  granted: readonly string[];
}

export function planGroundwork(system: SystemView, toolchains: readonly Bind[], ground: Ground): Groundwork {
  const { home, hidden, granted, scratch } = ground;
  const view = join(ground.root, VIEW);
  const installations = toolchains.filter(
    ({ source, target }) =>
      !toolchains.some((other) => other.target !== target && isWithin(target, other.target)) &&
      !hidden.some((path) => isWithin(path, source)) &&
      !isWithinAny(target, [...granted, ...system.paths]) &&
      (isWithin(target, home) ? isFolder(source) : !isWithinAny(target, ["/tmp", "/var/tmp"])),
  );
  const { inHome = [], outside = [] } = Object.groupBy(installations, ({ target }) =>
    isWithin(target, home) ? "inHome" : "outside",
  );
  const temporary = [
    { source: scratch.tmp, target: "/tmp" },
    { source: scratch.varTmp, target: "/var/tmp" },
  ];
  const inRoot = [
    ...system.mounts,
    ...DEVICES,
    ...temporary.map(({ source, target }): SystemMount => ["--bind", source, target]),
    ...outside.map(({ source, target }): SystemMount => ["--ro-bind-try", source, target]),
  ];
  const files = inRoot.flatMap(([flag, source]) => (flag === "--ro-bind-try" && !isFolder(source) ? source : []));
  const identify = (): string => files.map((path) => attempt(() => statSync(path, { bigint: true }).ino)).join();
  const laid = identify();
  return {
    founding: [
      ["--tmpfs", view],
      ...inRoot.map(([flag, source, target]) => [flag, source, join(view, target)]),
      ["--dir", join(view, "dev/pts")],
      ...inHome.map(({ source, target }) => ["--ro-bind-try", source, join(scratch.home, relative(home, target))]),
    ].flat(),
    terminals: { source: "devpts", point: `${VIEW}/dev/pts`, isTerminals: true },
    base: () =>
      identify() === laid
        ? { start: ["--dev-bind", view, "/"], premounted: [...temporary, ...installations], hasDevices: true }
        : { start: system.mounts.flat(), premounted: inHome },
  };
}
