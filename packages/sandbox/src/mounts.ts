import { existsSync, lstatSync, mkdirSync, unlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { attempt, isWithin, messageOf } from "@fairlead/internals";
import { fromText } from "@fairlead/internals/byte-paths";
import { isSteerable, isWithinAny } from "@fairlead/internals/host-files";
import { SandboxError } from "./errors.ts";
import { canonical, isFolder } from "./paths.ts";

/** The host's `source`, seen by a child at `target`. */
export interface Bind {
  source: string;
  target: string;
  writable: boolean;
  /** Set on the private stand-ins for the home, and for /tmp and /var/tmp. */
  scratch?: "home" | "tmp";
  /** Set on a copy that takes its original's place. */
  isCopy?: true;
  /** For a package cache: the folders that show through where `source` lacks a file, nearest first. */
  beneath?: readonly string[];
  /** Wait for this before you read those. */
  ready?: Promise<unknown>;
}

export interface StandIn {
  copy: string;
  original: string;
}

export interface MountPlan {
  /** System paths that every child can read. */
  system: readonly string[];
  /** The private stand-ins for the temporary folders and the home. */
  scratch: readonly Bind[];
  grants: readonly Bind[];
  hidden: readonly string[];
  /** Hidden paths that show another's content, in place of none. */
  maskedAs?: ReadonlyMap<string, string> | undefined;
  /** Paths that must seem to exist. Each that is out of sight becomes an empty folder. */
  standIns: readonly string[];
  /** Paths in a writable grant that cannot be removed or renamed. */
  pinned: readonly Bind[];
  /** What is mounted already. */
  premounted: readonly Pick<Bind, "source" | "target">[];
}

type View = Pick<MountPlan, "system" | "scratch" | "grants" | "hidden">;

interface Mount {
  target: string;
  args: string[];
}

/** A path that goes through a link is granted under both of its names. */
export function bindsFor(paths: readonly string[], writable: boolean): Bind[] {
  return paths.flatMap((path) => {
    const source = canonical(path);
    return [...new Set([source, path])].map((target) => ({ source, target, writable }));
  });
}

/** The path at which a child sees one of the host's. */
export function pathInside(path: string, standIn: StandIn | undefined): string {
  return standIn && isWithin(path, standIn.copy) ? standIn.original + path.slice(standIn.copy.length) : path;
}

/** Puts what is in the copy in the original's place, and leaves out what is in the original. */
export function withStandIn(binds: readonly Bind[], standIn: StandIn | undefined): Bind[] {
  return binds.flatMap((bind): Bind | [] => {
    if (!standIn) return bind;
    if (isWithin(bind.source, standIn.copy)) return { ...bind, target: pathInside(bind.source, standIn), isCopy: true };
    return isWithin(bind.target, standIn.original) ? [] : bind;
  });
}

/** Gives the host's path for one that a child writes, or undefined for a private or read-only one. All are byte strings. */
export function hostPaths(binds: readonly Bind[]): (path: string) => string | undefined {
  const deepestFirst = binds
    .map((bind) => ({ ...bind, source: fromText(bind.source), target: fromText(bind.target) }))
    .filter(({ writable }) => writable)
    .sort((a, b) => byDepth(b, a));
  return (path) => {
    const bind = deepestFirst.find(({ target }) => isWithin(path, target));
    return bind && !bind.scratch ? bind.source + path.slice(bind.target.length) : undefined;
  };
}

/** Mounts each path read-only, and each folder on the way as it is, since a mount point cannot be renamed. */
export function readOnlyPins(paths: readonly string[], view: View): Bind[] {
  const binds = visibleBinds(view);
  const writable = view.grants.flatMap((bind) => (bind.writable ? bind.source : []));
  const [fixed, ways] = [[] as string[], new Set<string>()];
  for (const path of paths) {
    const place = locate(path, binds, view.hidden);
    // A pin must not uncover what the scratch home or a mask hides.
    if (!place?.bind.writable || place.bind.scratch || place.isHidden || isSteerable(path, writable)) continue;
    fixed.push(path);
    for (let way = dirname(path); !isWithin(place.bind.target, way); way = dirname(way)) ways.add(way);
  }
  return [...[...ways].filter((way) => !isWithinAny(way, fixed)), ...fixed]
    .filter((path) => existsSync(path))
    .map((path) => ({ source: path, target: path, writable: !fixed.includes(path) }));
}

/** Every bind that a child sees. Hidden paths inside them are not taken out. */
export function visibleBinds(plan: View): Bind[] {
  const grants = withoutCovered(plan);
  return [
    ...plan.system.map((path) => ({ source: canonical(path), target: path, writable: false })),
    ...plan.scratch.filter(({ target }) => !grants.some((grant) => grant.target === target)),
    ...grants,
  ];
}

/** The bind through which a child reaches `path`, and the host's name for it. No link is followed. */
export function locate(
  path: string,
  binds: readonly Bind[],
  hidden: readonly string[],
): { bind: Bind; source: string; isHidden: boolean } | undefined {
  const deepest = binds
    .filter(({ target }) => isWithin(path, target))
    .sort(byDepth)
    .at(-1);
  if (!deepest) return undefined;
  const way = relative(deepest.target, path);
  const has = (layer: string, name = way): boolean => {
    const stats = attempt(() => lstatSync(join(layer, name)));
    // What is no folder hides all that the layers beneath have under its name.
    return stats ? name === way || !stats.isDirectory() : name !== "." && has(layer, dirname(name));
  };
  const layer = deepest.beneath && [deepest.source, ...deepest.beneath].find((one) => has(one));
  const bind = layer ? { ...deepest, source: layer } : deepest;
  const source = join(bind.source, way);
  return { bind, source, isHidden: hidden.some((kept) => isWithin(source, kept) && isWithin(kept, bind.source)) };
}

/** Bubblewrap's arguments. Mounts go from shallow to deep, so the most specific rule for a path wins. */
export function mountArguments(plan: MountPlan): string[] {
  const grants = withoutCovered(plan);
  const system = plan.system.map((path) => ({ source: path, target: path, writable: false }));
  // No mount point can be made in a cover.
  const inner = [...grants.map(({ source }) => source), ...plan.standIns];
  const coverOf = (path: string): string | undefined =>
    inner.some((one) => one !== path && isWithin(one, path)) ? undefined : plan.maskedAs?.get(path);
  const masks = plan.hidden
    .filter(
      (path) =>
        !plan.hidden.some(
          (other) => other !== path && isWithin(path, other) && !grants.some(({ source }) => isWithin(source, other)),
        ),
    )
    .flatMap((path) => [...system, ...grants].flatMap((bind) => mask(path, bind, coverOf(path))))
    .filter(({ target }) => !plan.scratch.some((bind) => bind.target === target));
  const scratch = plan.scratch.filter(({ target }) => !grants.some((grant) => grant.target === target));
  const pins = plan.pinned.map(bindMount);
  for (const target of plan.standIns) {
    const place = locate(target, [...system, ...scratch, ...grants], plan.hidden);
    if (!place || place.isHidden || place.bind.scratch) masks.push({ target, args: ["--tmpfs", target] });
  }
  const isLaid = (bind: Bind): boolean =>
    !bind.isCopy &&
    bind.writable === Boolean(bind.scratch) &&
    plan.premounted.some(({ source, target }) => source === bind.source && target === bind.target);
  const added = [...scratch, ...grants].filter((bind) => !isLaid(bind));
  // A mount covers what was laid under it.
  const covered = scratch.filter((bind) => isLaid(bind) && added.some(({ target }) => isWithin(bind.target, target)));
  const mounts = [...[...covered, ...added].map(bindMount), ...pins, ...masks].sort(byDepth);
  for (const bind of scratch) for (const { target } of mounts) clearLinks(bind, target);
  const sealed = masks.filter(({ args }) => args[0] === "--tmpfs").map(({ target }) => target);
  return [...mounts.flatMap(({ args }) => args), ...[...sealed, "/"].flatMap((target) => ["--remount-ro", target])];
}

/** Drops each grant that a wider one gives already. A child could swap the source of such a grant for a link. */
function withoutCovered({ system, scratch, grants, hidden }: View): Bind[] {
  const barriers = [...hidden, ...[...scratch, ...grants.filter(({ isCopy }) => isCopy)].map(({ target }) => target)];
  const kept: Bind[] = [];
  for (const bind of grants.toSorted((a, b) => byDepth(a, b) || Number(b.writable) - Number(a.writable))) {
    const reaches = (outer: string): boolean =>
      isWithin(bind.target, outer) &&
      !barriers.some((barrier) => barrier !== outer && isWithin(barrier, outer) && isWithin(bind.target, barrier));
    const needsWriting = bind.writable && (bind.source === bind.target || bind.isCopy);
    const isCovered =
      kept.some(
        (outer) => reaches(outer.target) && outer.isCopy === bind.isCopy && (outer.writable || !needsWriting),
      ) ||
      (!needsWriting && !bind.isCopy && system.some(reaches));
    if (!isCovered) kept.push(bind);
  }
  return kept;
}

function mask(path: string, bind: Bind, cover: string | undefined): Mount[] {
  if (!isWithin(path, bind.source)) return [];
  try {
    // Only what exists can be covered, and the host may create it while a child runs.
    if (!existsSync(path)) mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch (cause) {
    throw new SandboxError("invalid_path", `Could not create ${path} in order to hide it: ${messageOf(cause)}`, {
      cause,
    });
  }
  const inside = (source: string): string => join(bind.target, relative(bind.source, source));
  const target = inside(path);
  const mounts = [
    { target, args: isFolder(path) && !cover ? ["--tmpfs", target] : ["--ro-bind", cover ?? "/dev/null", target] },
  ];
  // A mount point cannot be renamed. Otherwise a child could move the hidden path to where the next child sees it.
  for (let source = dirname(path); bind.writable && !isWithin(bind.source, source); source = dirname(source)) {
    mounts.push(bindMount({ source, target: inside(source), writable: true }));
  }
  return mounts;
}

/** Bubblewrap follows links as it makes mount points, and an earlier child may have left one on the way. */
function clearLinks(scratch: Bind, target: string): void {
  if (target === scratch.target || !isWithin(target, scratch.target)) return;
  let path = scratch.source;
  for (const name of relative(scratch.target, target).split("/")) {
    path = join(path, name);
    const entry = attempt(() => lstatSync(path, { throwIfNoEntry: false }));
    if (entry?.isSymbolicLink()) unlinkSync(path);
    if (!entry?.isDirectory()) return;
  }
}

function bindMount({ source, target, writable }: Bind): Mount {
  return { target, args: [writable ? "--bind" : "--ro-bind-try", source, target] };
}

function byDepth(a: { target: string }, b: { target: string }): number {
  return a.target.length - b.target.length;
}
