import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isWithin } from "@fairlead/internals";
import { CERTIFICATE_VARIABLES } from "@fairlead/internals/children";
import { isWithinAny } from "@fairlead/internals/host-files";
import { SandboxError } from "./errors.ts";
import type { RepositoryAccess } from "./git/access.ts";
import { findGitPlaces } from "./git/git-folders.ts";
import { worktreePointers } from "./git/worktrees.ts";
import type { Groundwork } from "./groundwork.ts";
import {
  type Bind,
  bindsFor,
  mountArguments,
  pathInside,
  readOnlyPins,
  type StandIn,
  visibleBinds,
  withStandIn,
} from "./mounts.ts";
import type { Reach } from "./network/allowlist.ts";
import { isFolder } from "./paths.ts";
import type { SpawnOptions } from "./spawn-child.ts";
import { namespaceArguments, type SystemView, systemView } from "./system.ts";
import type { CacheView } from "./toolchains/caches.ts";
import { narrowPaths, programPaths, toolchainPaths } from "./toolchains/programs.ts";

export interface Grants {
  /** Further files and folders that children may read. */
  readable?: readonly string[];
  /** Further files and folders that children may read and write. */
  writable?: readonly string[];
}

export interface ChildGrants extends Grants {
  /** The paths of further programs that it starts. Their installations are readable, as its own is. */
  programs?: readonly string[];
  /** Real paths that are masked for this child, under isolation. */
  masked?: readonly string[];
  /** Under isolation, it sees at each of these paths a file or folder of the host's, read-only. Keep those in `privateDir`. */
  copies?: ReadonlyMap<string, string>;
}

export interface JailOptions extends Grants {
  bubblewrap: string;
  workspace?: string;
  system: SystemView;
  /** Set if it has been laid. */
  groundwork: Groundwork | undefined;
  /** Whether its pseudo-terminals could be mounted. */
  hasTerminals: boolean;
  standIn: StandIn | undefined;
  /** The user's home, or undefined if there is none to hide. */
  home: string | undefined;
  /** The host's folders that children see as the home, /tmp and /var/tmp. */
  scratch: { home: string; tmp: string; varTmp: string };
  hidden: readonly string[];
  maskedAs: ReadonlyMap<string, string> | undefined;
  /** Real paths in a writable folder. */
  readOnly: readonly string[];
  /** What `toolchainBinds` gave. */
  toolchains: readonly Bind[];
  caches: CacheView | undefined;
  /** Folders that the user's settings name as registries. */
  localRegistries: readonly string[];
  repository: RepositoryAccess;
  /** False if a child gets a network of its own, and not the one that bubblewrap is started in. */
  sharesNetwork: boolean;
  reach: Reach;
  env: Record<string, string>;
}

export interface Jail {
  /** What every child sees. */
  binds: Bind[];
  /** Gives the command line that runs `argv` in isolation. It waits for a byte on the descriptor `gate`. */
  wrap(
    argv: readonly [string, ...string[]],
    cwd: string | undefined,
    grants: ChildGrants & Pick<SpawnOptions, "stdio">,
    gate: number | undefined,
  ): string[];
}

/** The scratch home stands where the real one does, so that toolchains find their parts under it. */
export function isolatedHome(home: string | undefined): string {
  return home ?? "/home/sandbox";
}

type Layout = Pick<JailOptions, "workspace" | "standIn" | "home" | "hidden" | keyof Grants>;

/** What children must see of the user's toolchains. */
export function toolchainBinds(layout: Layout, env: Record<string, string | undefined>): Bind[] {
  const named = grantedBinds({ writable: [layout.workspace ?? [], layout.writable ?? []].flat() });
  const search = { home: isolatedHome(layout.home), skip: unsearched(layout, systemView().paths, named) };
  return impliedBinds(toolchainPaths(env, search), layout.hidden);
}

function unsearched({ home, hidden, standIn }: Layout, system: readonly string[], named: readonly Bind[]): string[] {
  const inside = isolatedHome(home);
  const open = writableTargets(named).filter((target) => !isWithin(inside, target) || target === inside);
  return [...system, ...hidden, ...(standIn ? [standIn.original] : []), ...open];
}

function impliedBinds(paths: string[], hidden: readonly string[]): Bind[] {
  return bindsFor(paths, false).filter(({ source }) => !isWithinAny(source, hidden));
}

export function createJail(options: JailOptions): Jail {
  const { workspace, hidden, env, repository, standIn, system, groundwork } = options;
  const home = isolatedHome(options.home);
  // The program leads its own process group, as it does without isolation.
  const setsid = ["/usr/bin/setsid", "/bin/setsid"].filter(existsSync).slice(0, 1);
  const named = grantedBinds({
    readable: options.readable,
    writable: [...(workspace ? [workspace] : []), ...(options.writable ?? []), ...repository.writable],
  });
  const skip = unsearched(options, system.paths, named);
  const implied = (paths: string[]): Bind[] => impliedBinds(paths, hidden);
  const shared = [
    ...named,
    ...options.toolchains,
    ...implied([...narrowPaths(options.localRegistries, { home, skip }), ...repository.readable]),
    ...implied(
      options.reach !== "off"
        ? CERTIFICATE_VARIABLES.flatMap((name) => env[name] || [])
            .map((path) => resolve(path))
            .filter((path) => existsSync(path) && !isWithinAny(path, skip))
        : [],
    ),
  ];
  const { gitFolders } = findGitPlaces(writableSources(named));
  // A pinned file is read-only too.
  const pins = repository.pinned.map((path) => ({ source: path, target: path, writable: isFolder(path) }));

  const cached = options.caches?.layers.map(({ target }) => target) ?? [];

  const wrap: Jail["wrap"] = (argv, cwd, grants, gate) => {
    const own = grantedBinds(grants, writableTargets(named));
    const binds = [...shared, ...own];
    const visible = [...system.paths, ...binds.map(({ target }) => target)];
    if (cwd !== undefined && !isWithinAny(cwd, visible)) {
      throw new SandboxError(
        "invalid_path",
        `The working folder ${cwd} is outside the sandbox. Grant it as readable or writable`,
      );
    }
    const search = { home, skip: [...skip, ...writableTargets(binds), ...cached] };
    binds.push(...implied([argv[0], ...(grants.programs ?? [])].flatMap((program) => programPaths(program, search))));
    // The user may add a worktree at any time.
    const repositories = new Set([...gitFolders, ...findGitPlaces(writableSources(own)).gitFolders]);
    const standIns = worktreePointers([...repositories], writableSources(binds));
    const copies = [...(grants.copies ?? [])].map(
      ([target, source]): Bind => ({ source, target, writable: false, isCopy: true }),
    );
    const placed = withStandIn([...binds.filter(({ target }) => !grants.copies?.has(target)), ...copies], standIn);
    const scratch = scratchBinds(options, placed);
    // A hidden path that is missing would be made.
    const masked = [...hidden, ...(grants.masked ?? []).filter((path) => existsSync(path))];
    const view = { system: system.paths, scratch, grants: named, hidden: masked };
    const pinned = withStandIn([...pins, ...readOnlyPins(options.readOnly, view)], standIn);
    const { start, premounted, hasDevices } = groundwork?.base() ?? { start: system.mounts.flat(), premounted: [] };
    // With its own /dev, bubblewrap also gives the host's terminal a name there.
    const isPiped = (grants.stdio?.[1] ?? "pipe") === "pipe";
    return [
      options.bubblewrap,
      ...start,
      ...namespaceArguments(options.sharesNetwork, hasDevices && options.hasTerminals && isPiped),
      ...mountArguments({
        system: system.paths,
        scratch,
        grants: placed,
        hidden: masked,
        maskedAs: options.maskedAs,
        standIns,
        pinned,
        premounted,
      }),
      ...(gate === undefined ? [] : ["--block-fd", String(gate)]),
      "--chdir",
      pathInside(cwd ?? "/tmp", standIn),
      "--",
      ...setsid,
      pathInside(argv[0], standIn),
      ...argv.slice(1),
    ];
  };
  const grants = withStandIn(shared, standIn);
  const scratch = scratchBinds(options, grants);
  const binds = visibleBinds({ system: system.paths, scratch, grants, hidden });
  return { binds: [...binds, ...(options.caches?.layers ?? [])], wrap };
}

/** A grant of /var includes the host's /var/tmp, so no private folder covers it then. */
function scratchBinds({ scratch, home, caches }: JailOptions, grants: readonly Bind[]): Bind[] {
  const binds: Bind[] = [
    { source: scratch.tmp, target: "/tmp", writable: true, scratch: "tmp" },
    { source: scratch.home, target: isolatedHome(home), writable: true, scratch: "home" },
  ];
  if (!grants.some(({ target }) => isWithin("/var/tmp", target)))
    binds.push({ source: scratch.varTmp, target: "/var/tmp", writable: true, scratch: "tmp" });
  // No mount point can be made in a folder that is read-only.
  const isPlaceable = ({ target }: Bind): boolean =>
    existsSync(target) || !grants.some((grant) => isWithin(target, grant.target));
  return [...binds, ...(caches?.binds.filter(isPlaceable) ?? [])];
}

/** Paths under `untrusted` are visible already, and are not followed: a child may have made them links. */
function grantedBinds({ readable = [], writable = [] }: Grants, untrusted: readonly string[] = []): Bind[] {
  const existing = (paths: readonly string[]): string[] =>
    paths
      .map((path) => resolve(path))
      .filter((path) => {
        if (existsSync(path)) return !isWithinAny(path, untrusted);
        throw new SandboxError("invalid_path", `${path} cannot be granted, since it does not exist. Create it first`);
      });
  const binds = [...bindsFor(existing(writable), true), ...bindsFor(existing(readable), false)];
  if (binds.some(({ source }) => source === "/")) {
    throw new SandboxError(
      "workspace_too_wide",
      "Nothing can be isolated if all of / is granted. Name a project folder, or turn isolation off",
    );
  }
  return binds;
}

function writableTargets(binds: readonly Bind[]): string[] {
  return binds.filter(({ writable }) => writable).map(({ target }) => target);
}

function writableSources(binds: readonly Bind[]): string[] {
  return [...new Set(binds.filter(({ writable }) => writable).map(({ source }) => source))];
}
