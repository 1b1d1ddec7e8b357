// Each mount costs every command time. So the read-only folders are mounted once, in the namespace that commands start
// from: in a root that each then binds whole, or in the scratch home. A file is left out, since the host may replace it.
import { join, relative } from "node:path";
import { isWithin } from "@fairlead/internals";
import { isWithinAny } from "@fairlead/internals/host-files";
import type { Bind } from "./mounts.ts";
import { isFolder } from "./paths.ts";
import type { SystemMount, SystemView } from "./system.ts";

export interface Groundwork {
  /** Bubblewrap's arguments that lay it. */
  founding: string[];
  /** The arguments that a command starts with, in place of the system's mounts. */
  start: string[];
  /** The targets of the toolchains that no command needs to be given. */
  premounted: string[];
}

interface Ground {
  /** The sandbox's own folder, and the scratch home in it. */
  root: string;
  scratchHome: string;
  home: string;
  hidden: readonly string[];
  /** Each command mounts these, which covers what is under them. */
  granted: readonly string[];
}

export function planGroundwork(system: SystemView, toolchains: readonly Bind[], ground: Ground): Groundwork {
  const { home, hidden, granted } = ground;
  const view = join(ground.root, "view");
  const lasts = ([flag, source]: SystemMount): boolean => flag === "--symlink" || isFolder(source);
  const installations = toolchains.filter(
    ({ source, target }) =>
      isFolder(source) &&
      !toolchains.some((other) => other.target !== target && isWithin(target, other.target)) &&
      !hidden.some((path) => isWithin(path, source)) &&
      !isWithinAny(target, [...granted, ...system.paths]) &&
      (isWithin(target, home) || !isWithinAny(target, ["/tmp", "/var/tmp"])),
  );
  const pointOf = (target: string): string =>
    isWithin(target, home) ? join(ground.scratchHome, relative(home, target)) : join(view, target);
  return {
    founding: [
      ["--tmpfs", view],
      ...system.mounts.filter(lasts).map(([flag, source, target]) => [flag, source, join(view, target)]),
      ...installations.map(({ source, target }) => ["--ro-bind-try", source, pointOf(target)]),
    ].flat(),
    start: ["--bind", view, "/", ...system.mounts.filter((mount) => !lasts(mount)).flat()],
    premounted: installations.map(({ target }) => target),
  };
}
