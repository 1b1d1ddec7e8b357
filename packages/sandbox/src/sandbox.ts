import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { attempt, homeFolder, isWithin } from "@fairlead/internals";
import { DEFAULT_PATH, withVariables } from "@fairlead/internals/children";
import type { Tool } from "@fairlead/tool-stream";
import { isSteerable, isWithinAny } from "@fairlead/internals/host-files";
import { cacheFolder } from "@fairlead/launcher/cache-folder";
import type { Child, StopOptions } from "./child.ts";
import { type Confinement, confine } from "./confinement.ts";
import { invalid, SandboxError } from "./errors.ts";
import { type HostCommand, type Vetted, vetCommand } from "./host-command.ts";
import { chooseIsolation } from "./isolation.ts";
import type { ChildGrants, Grants } from "./jail.ts";
import { launchChild, launchWatchdog } from "./launch-child.ts";
import { planCgroups } from "./limits/limits.ts";
import { type Bind, bindsFor, hostPaths, pathInside, type StandIn } from "./mounts.ts";
import { readCredentials } from "./network/credentials.ts";
import type { Notice } from "./notices.ts";
import { checkOptions, type SandboxOptions } from "./options.ts";
import { canonical, isFolder, requireFolder, requireProgram } from "./paths.ts";
import type { Protection } from "./protection.ts";
import { maskTool, type Secret, secretsAmong } from "./secrets.ts";
import type { SpawnOptions } from "./spawn-child.ts";
import { systemView } from "./system.ts";
import { probeTracing } from "./trace/probe.ts";

/** `cwd` is relative to the workspace. Grants and variables add to the sandbox's own. */
export interface SandboxSpawnOptions extends Omit<SpawnOptions, "passEnv">, ChildGrants {}

export interface Sandbox<Workspace extends string | undefined = string | undefined> extends AsyncDisposable {
  readonly isolated: boolean;
  /** What is exposed, and the fix. Show it to the user. It can be set under isolation too. */
  readonly warning: string | undefined;
  /** What will not work here, such as git in a subfolder of a repository. Show these too. */
  readonly notices: readonly Notice[];
  /**
   * Lines for the system prompt: each notice's `forModel`, and a note if `repo` leaves part of the checkout read-only.
   */
  readonly briefing: readonly string[];
  /** The workspace's real path on the host. */
  readonly workspace: Workspace;
  /** Where children see it. That is the same path, unless `standIn` applies. */
  readonly workspaceInside: Workspace;
  /** With `standIn`: the folder that the workspace is a copy of, if children do not see the copy in its place. */
  readonly original?: string | undefined;
  /** The real paths that are masked. */
  readonly hidden: readonly string[];
  /**
   * Masks these as well, wherever they exist, for the children that are running and for all later ones. Unlike with the
   * option `hidden`, not even staged content shows, so `git add -A` fails for a file that git does not ignore. It also masks
   * again each hidden file that the host has replaced. A child that cannot be given a mask is killed.
   */
  hide(paths?: readonly string[]): Promise<void>;
  /** Refuses each write of an isolated, traced child to which `protection` objects. A later call replaces it. */
  protect(protection: Protection): void;
  /**
   * Children see the user's package caches as they were at the start. This shows what the user has fetched or installed
   * since. Children that start meanwhile wait for it, and so does `hide`. A fault goes to `onEvent`.
   */
  refreshCaches(): Promise<void>;
  /** What children see, and where. Without isolation, only what was granted. */
  readonly binds: readonly Bind[];
  /** The environment that children get, with the stand-in for each secret. */
  readonly variables: Readonly<Record<string, string>>;
  /** The host's path of the children's `TMPDIR`. */
  readonly tempDir: string;
  /** A folder on the host that isolated children do not see. It is removed with the sandbox. */
  readonly privateDir: string;
  /** Throws a `SandboxError` if the child cannot start. */
  spawn(command: string, args?: readonly string[], options?: SandboxSpawnOptions): Child;
  /**
   * Call it before a command. It returns a function that takes the command's output, and gives a line for each thing
   * that the sandbox blocked meanwhile: a refused host, no network, a limit.
   */
  watch(): (output: string) => string[];
  /** For a command that a child runs by itself. Questions about hosts then treat it as they do a child that starts. */
  commandStarts(ended: Promise<unknown>): void;
  /** Whether `spawn` can be given `onWrite`. */
  tracesWrites(): Promise<boolean>;
  /**
   * Git's hooks and config files that were added, changed or removed since the last call, or since the start. It covers
   * the repositories up to three folders down in each writable folder, and searches at most 1,000 folders.
   */
  changedGitFiles(): string[];
  /** For a tool that writes from the host. It rejects if children may not make this file or folder either. */
  checkWrite(this: void, path: string, kind: "file" | "folder"): Promise<void>;
  /**
   * The values of the secret-looking variables that children are given, each with what `masked` shows for it. Values
   * under 6 characters are left.
   */
  readonly secrets: readonly Secret[];
  /** The same tool, with those values masked in its result and its progress. */
  masked<Masked extends Tool<never>>(tool: Masked): Masked;
  /**
   * Ask before you start a program outside the sandbox: it says whether children could change what that runs. It gives
   * `safe`, the same command with no writable folder on its `PATH`, or else `dependsOn`, the code that they could
   * change.
   */
  vet(command: HostCommand): Vetted;
  /** Stops every child, and removes the scratch home and the temporary folders. */
  close(options?: StopOptions): Promise<void>;
}

/** Fairlead's own cache, if a wider grant holds it. The host runs programs from there. */
function exposedCache(grants: readonly string[], home: string | undefined): string[] {
  const cache = canonical(dirname(cacheFolder()));
  // A grant around the home does not show it, and a mount on the way to the cache would.
  const writable = grants.filter((path) => !home || path === home || !isWithin(home, path) || !isWithin(cache, home));
  if (!isWithinAny(cache, writable) || writable.some((path) => isWithin(path, cache))) return [];
  // Only what exists can be made read-only. What the host cannot make, a command cannot make either.
  attempt(() => mkdirSync(cache, { recursive: true }));
  return [cache];
}

/**
 * Children inherit only `PATH` and the variables for the user, locale, terminal, certificates, git identity and
 * toolchains. In a workspace, `GIT_EDITOR` and `EDITOR` name the program `true`. Isolated children read `/usr`, the
 * library folders, an allowlist from `/etc`, and the parts of their programs' installations, such as `lib`, but not the
 * files beside those.
 */
export function createSandbox(options: SandboxOptions & { workspace: string }): Promise<Sandbox<string>>;
export function createSandbox(options?: SandboxOptions): Promise<Sandbox>;
export async function createSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const { rules, labels, secrets: grants } = checkOptions(options);
  const checked = { rules, labels, credentials: readCredentials(grants, options, labels) };
  const workspace = options.workspace === undefined ? undefined : requireFolder(options.workspace, "workspace");
  const home = userHome();
  const hidden = (options.hidden ?? []).map((path) => canonical(resolve(workspace ?? "", path)));
  if (workspace && hidden.includes(workspace)) {
    throw invalid(`${workspace} cannot be both the workspace and hidden. Keep state in a folder of its own`);
  }
  const writable = [workspace ?? [], options.writable ?? []].flat().map((path) => canonical(resolve(path)));
  const { warning, ...jailer } = await chooseIsolation(options, { workspace, home, writable, ...checked });
  const isolated = jailer.bubblewrap !== undefined;
  if (isolated)
    refuseSteered([options.workspace ?? [], options.writable ?? [], options.readable ?? []].flat(), writable);
  const readOnly = (options.readOnly ?? []).map((path) => canonical(resolve(workspace ?? "", path)));
  if (isolated) readOnly.push(...exposedCache(writable, home));
  const wanted = options.standIn && {
    copy: requireFolder(options.standIn.copy, "copy"),
    original: resolve(options.standIn.original),
  };
  const standIn = isolated && wanted && isPlaceable(wanted) ? wanted : undefined;
  const original = standIn || !workspace ? undefined : pathInside(workspace, wanted);
  // Under isolation a scratch folder covers the home. The file tools must keep out of it too.
  const isHomeCovered = isolated && workspace && home && home !== workspace && isWithin(home, workspace);

  // A traced child gains no privilege, and a setuid bubblewrap needs its own.
  const isSetuid = jailer.bubblewrap !== undefined && (statSync(jailer.bubblewrap).mode & 0o4000) !== 0;
  const tracesWrites = async (): Promise<boolean> => !isSetuid && (await probeTracing()).available;

  // The name is short because Unix sockets are made in this folder, and their paths are limited in length.
  const name = `fairlead-sandbox-${randomBytes(6).toString("base64url")}`;
  const root = join(realpathSync(options.scratchParent ?? tmpdir()), name);
  const scratch = {
    home: join(root, "home"),
    tmp: join(root, "tmp"),
    varTmp: join(root, "var-tmp"),
  };
  const cgroups = planCgroups(options, name);
  const watchdog = launchWatchdog(root, [...new Set(cgroups.map(({ folder }) => folder))]);
  let confinement: Confinement;
  try {
    mkdirSync(root, { mode: 0o700 });
    for (const folder of Object.values(scratch)) mkdirSync(folder);
    const site = {
      workspace,
      standIn,
      home,
      writable,
      readOnly,
      hidden: [...hidden, root],
      root,
      scratch,
      cgroups,
      isSetuid,
      tracesWrites,
    };
    confinement = await confine(options, { ...checked, ...jailer, ...site });
  } catch (error) {
    await watchdog.close();
    throw error;
  }

  const children = new Map<Child, ChildGrants>();
  /** They ran through a refresh, and what they have open in the caches stays as it was until they end. */
  const outdated = new WeakSet<Child>();
  const hiddenLater = new Set<string>();
  const allHidden = isHomeCovered ? [...hidden, home] : [...hidden];
  let closing: Promise<void> | undefined;

  function spawn(command: string, args: readonly string[] = [], given: SandboxSpawnOptions = {}): Child {
    if (closing) throw new SandboxError("closed", `Cannot start "${command}": the sandbox is closed`);
    const named = given.cwd === undefined ? workspace : resolve(workspace ?? "", given.cwd);
    const cwd = named === undefined ? undefined : requireFolder(named, "working folder");
    const env = withVariables(confinement.env, given.env);
    const argv = [requireProgram(command, env.PATH ?? DEFAULT_PATH, cwd ?? scratch.tmp), ...args] as const;
    const { onWrite } = given;
    const { screen, afterExit, ready } = confinement.oversee(onWrite);
    const gate = ready && { ready, descriptor: Math.max(3, given.stdio?.length ?? 0) };
    const child = launchChild({
      argv: confinement.wrap(
        argv,
        cwd,
        { ...given, masked: [...hiddenLater, ...(given.masked ?? [])] },
        gate?.descriptor,
      ),
      gate,
      cwd: cwd ?? scratch.tmp,
      env,
      stdio: given.stdio,
      isolated,
      watchdog,
      tracing: (onWrite ?? screen) && { onWrite, screen, toHost: isolated ? hostPaths(bindsOf(given)) : undefined },
      afterExit,
    });
    children.set(child, given);
    confinement.questions?.commandStarts(child.exited);
    void child.exited.then(async () => {
      children.delete(child);
      if (outdated.has(child) && !closing) await refreshOnce();
    });
    return child;
  }

  const refreshOnce = (): Promise<void> => confinement.refreshCaches([...children.keys()], allHidden);
  function refreshCaches(): Promise<void> {
    for (const child of children.keys()) outdated.add(child);
    return refreshOnce();
  }

  async function hide(paths: readonly string[] = []): Promise<void> {
    const real = paths.map((path) => canonical(resolve(workspace ?? "", path)));
    const isNew = (path: string): boolean => !hiddenLater.has(path) && !hidden.includes(path);
    await confinement.prepareMasks([
      ...new Set([...hidden, ...[...hiddenLater, ...real].filter((path) => isFolder(path))]),
    ]);
    const count = allHidden.length;
    for (const path of real) if (isNew(path) && hiddenLater.add(path)) allHidden.push(path);
    // The caches show the addresses that these name.
    if (allHidden.length > count) void refreshOnce();
    await Promise.all(
      [...children].map(([child, { masked = [], copies = new Map<string, string>() }]) =>
        confinement.mask(child, [...hidden, ...hiddenLater, ...masked, ...copies.keys()]),
      ),
    );
  }

  function bindsOf({ writable = [] }: Grants): Bind[] {
    return [
      ...confinement.binds,
      ...bindsFor(
        writable.map((path) => resolve(path)),
        true,
      ),
    ];
  }

  async function shutDown(stopOptions?: StopOptions): Promise<void> {
    await Promise.all([...children.keys()].map((child) => child.stop(stopOptions)));
    // The watchdog removes the folders that the namespaces have mounts on, so those end first.
    await confinement.close();
    await watchdog.close();
    await rm(root, { recursive: true, force: true, maxRetries: 3 }); // In case the watchdog was killed.
  }

  const close = (stopOptions?: StopOptions): Promise<void> => (closing ??= shutDown(stopOptions));
  const secrets = secretsAmong(options, checked.credentials);
  const open = [...writable, ...confinement.binds.filter((bind) => bind.writable).map(({ source }) => source)];
  const { notices, briefing, binds, watch, changedGitFiles } = confinement;
  return {
    isolated,
    warning,
    notices,
    briefing,
    workspace,
    workspaceInside: workspace && pathInside(workspace, standIn),
    original: original === workspace ? undefined : original,
    hidden: allHidden,
    hide,
    refreshCaches,
    protect: confinement.protect,
    binds,
    variables: confinement.env,
    tempDir: scratch.tmp,
    privateDir: root,
    spawn,
    watch,
    commandStarts: (ended) => confinement.questions?.commandStarts(ended),
    tracesWrites,
    changedGitFiles,
    async checkWrite(path, kind) {
      if (isWithinAny(path, readOnly))
        throw new SandboxError("outside_workspace", `${path} is read-only in this sandbox`);
      await confinement.checkWrite?.(path, kind);
    },
    secrets,
    masked: (tool) => maskTool(tool, secrets),
    vet: (command) => (isolated ? vetCommand(command, open) : { safe: command }),
    close,
    [Symbol.asyncDispose]: () => close(),
  };
}

/** A command could point such a link at any folder of the user's, which the next sandbox would then grant. */
function refuseSteered(paths: readonly string[], writable: readonly string[]): void {
  const steered = paths.map((path) => resolve(path)).filter((path) => isSteerable(path, writable));
  const ends = steered.map((path) => canonical(path));
  const honest = writable.filter((path) => !ends.includes(path) || paths.some((given) => resolve(given) === path));
  for (const [index, end] of ends.entries()) {
    if (isWithinAny(end, honest)) continue;
    const problem = `${steered[index]} goes through a link that commands can change`;
    throw new SandboxError("invalid_path", `${problem}. It now leads to ${end}: if you mean that, name it`);
  }
}

/** No folder can be made among the system's own, which are read-only. */
function isPlaceable({ copy, original }: StandIn): boolean {
  return copy !== original && (existsSync(original) || !isWithinAny(original, systemView().paths));
}

/** Containers often give a user `/` or `/tmp` as a home, and service accounts a system folder. */
function userHome(): string | undefined {
  const home = canonical(homeFolder());
  return !/^\/((var\/)?tmp|dev(\/.*)?|(usr\/)?s?bin)?$/.test(home) ? home : undefined;
}
