import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isWithin } from "@fairlead/internals";
import { CERTIFICATE_VARIABLES } from "@fairlead/internals/children";
import { isWithinAny } from "@fairlead/internals/host-files";
import { SandboxError } from "./errors.ts";
import type { RepositoryAccess } from "./git/access.ts";
import { findGitPlaces } from "./git/git-folders.ts";
import { worktreePointers } from "./git/worktrees.ts";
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
import { namespaceArguments, systemView } from "./system.ts";
import { programPaths, toolchainPaths } from "./toolchains.ts";

export interface Grants {
  /** Further files and folders that children may read. */
  readable?: readonly string[];
  /** Further files and folders that children may read and write. */
  writable?: readonly string[];
}

export interface JailOptions extends Grants {
  bubblewrap: string;
  workspace?: string;
  standIn: StandIn | undefined;
  /** The user's home, or undefined if there is none to hide. */
  home: string | undefined;
  /** The host's folders that children see as the home, /tmp, /var/tmp and pnpm's store. */
  scratch: { home: string; tmp: string; varTmp: string; store: string };
  hidden: readonly string[];
  maskedAs: ReadonlyMap<string, string> | undefined;
  /** Real paths in a writable folder. */
  readOnly: readonly string[];
  /** Where pnpm is told that its store is. */
  pnpmStore: string | undefined;
  repository: RepositoryAccess;
  /** False if a child gets a network of its own, and not the one that bubblewrap is started in. */
  sharesNetwork: boolean;
  reach: Reach;
  env: Record<string, string>;
}

export interface Jail {
  /** What every child sees. */
  binds: Bind[];
  /** Gives the command line that runs `argv` in isolation. */
  wrap(argv: readonly [string, ...string[]], cwd: string | undefined, grants: Grants): string[];
}

/** The scratch home stands where the real one does, so that toolchains find their parts under it. */
export function isolatedHome(home: string | undefined): string {
  return home ?? "/home/sandbox";
}

export function createJail(options: JailOptions): Jail {
  const { workspace, hidden, env, repository, standIn } = options;
  const home = isolatedHome(options.home);
  const system = systemView(options.reach === "open");
  // The program leads its own process group, as it does without isolation.
  const setsid = ["/usr/bin/setsid", "/bin/setsid"].filter(existsSync).slice(0, 1);
  const named = grantedBinds({
    readable: options.readable,
    writable: [...(workspace ? [workspace] : []), ...(options.writable ?? []), ...repository.writable],
  });
  const skip = [
    ...system.paths,
    ...hidden,
    ...(standIn ? [standIn.original] : []),
    ...writableTargets(named).filter((target) => !isWithin(home, target) || target === home),
  ];
  const implied = (paths: string[]): Bind[] =>
    bindsFor(paths, false).filter(({ source }) => !isWithinAny(source, hidden));
  const shared = [
    ...named,
    ...implied(workspace ? [...toolchainPaths(env, { home, skip }), ...repository.readable] : []),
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

  const wrap: Jail["wrap"] = (argv, cwd, grants) => {
    const own = grantedBinds(grants, writableTargets(named));
    const binds = [...shared, ...own];
    const visible = [...system.paths, ...binds.map(({ target }) => target)];
    if (cwd !== undefined && !isWithinAny(cwd, visible)) {
      throw new SandboxError(
        "invalid_path",
        `The working folder ${cwd} is outside the sandbox. Grant it as readable or writable`,
      );
    }
    binds.push(...implied(programPaths(argv[0], { home, skip: [...skip, ...writableTargets(binds)] })));
    // The user may add a worktree at any time.
    const repositories = new Set([...gitFolders, ...findGitPlaces(writableSources(own)).gitFolders]);
    const standIns = worktreePointers([...repositories], writableSources(binds));
    const placed = withStandIn(binds, standIn);
    const pinned = withStandIn([...pins, ...readOnlyPins(options.readOnly, writableSources(named))], standIn);
    const scratch = scratchBinds(options, placed);
    return [
      options.bubblewrap,
      ...namespaceArguments(options.sharesNetwork),
      ...system.mounts,
      ...mountArguments({
        system: system.paths,
        scratch,
        grants: placed,
        hidden,
        maskedAs: options.maskedAs,
        standIns,
        pinned,
      }),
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
  return { binds: visibleBinds({ system: system.paths, scratch, grants, hidden }), wrap };
}

/** A grant of /var includes the host's /var/tmp, so no private folder covers it then. */
function scratchBinds({ scratch, home, pnpmStore }: JailOptions, grants: readonly Bind[]): Bind[] {
  const binds: Bind[] = [
    { source: scratch.tmp, target: "/tmp", writable: true, scratch: "tmp" },
    { source: scratch.home, target: isolatedHome(home), writable: true, scratch: "home" },
  ];
  if (!grants.some(({ target }) => isWithin("/var/tmp", target)))
    binds.push({ source: scratch.varTmp, target: "/var/tmp", writable: true, scratch: "tmp" });
  // A command may have chosen this path, so it must not cover or lie in anything else.
  const taken = [
    ...[...binds, ...grants].map(({ target }) => target),
    "/proc",
    "/dev",
    "/usr",
    "/etc",
    "/sys",
    "/nix",
    "/gnu",
  ];
  if (
    pnpmStore &&
    !/^\/(lib|s?bin)/.test(pnpmStore) &&
    !taken.some((path) => isWithin(pnpmStore, path) || isWithin(path, pnpmStore))
  )
    binds.push({ source: scratch.store, target: pnpmStore, writable: true, scratch: "tmp" });
  return binds;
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
