import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { isWithin } from "@fairlead/internals";
import { CERTIFICATE_VARIABLES } from "./environment.ts";
import { attempt, SandboxError } from "./errors.ts";
import { type Bind, bindsFor, mountArguments } from "./mounts.ts";
import { canonical, isWithinAny } from "./paths.ts";
import { namespaceArguments, systemView } from "./system.ts";
import { gitWorktreePaths, programPaths, toolchainPaths } from "./toolchains.ts";

export interface Grants {
  /** Further files and folders that children may read. */
  readable?: readonly string[];
  /** Further files and folders that children may read and write. */
  writable?: readonly string[];
}

export interface JailOptions extends Grants {
  bubblewrap: string;
  workspace?: string;
  /** The user's home, or undefined if there is none to hide. */
  home: string | undefined;
  scratch: { home: string; tmp: string };
  hidden: readonly string[];
  network: boolean;
  env: Record<string, string>;
}

/** Gives the command line that runs `argv` in isolation. */
export type Jail = (
  argv: readonly [string, ...string[]],
  cwd: string | undefined,
  grants: Grants,
) => [string, ...string[]];

/** The scratch home stands where the real one does, so that toolchains find their parts under it. */
export function isolatedHome(home: string | undefined): string {
  return home ?? "/home/sandbox";
}

export function createJail(options: JailOptions): Jail {
  const { workspace, hidden, env } = options;
  const home = isolatedHome(options.home);
  const system = systemView();
  const scratch: Bind[] = [
    { source: options.scratch.tmp, target: "/tmp", writable: true },
    { source: options.scratch.home, target: home, writable: true },
  ];
  // The program leads its own process group, as it does without isolation.
  const setsid = ["/usr/bin/setsid", "/bin/setsid"].filter(existsSync).slice(0, 1);
  const named = grantedBinds({
    ...options,
    writable: [...(workspace ? [workspace] : []), ...(options.writable ?? [])],
  });
  const skip = [
    ...system.paths,
    ...hidden,
    ...writableTargets(named).filter((target) => !isWithin(home, target) || target === home),
  ];
  const implied = (paths: string[]): Bind[] =>
    bindsFor(paths, false).filter(({ source }) => !isWithinAny(source, hidden));
  const shared = [
    ...named,
    ...implied(workspace ? [...toolchainPaths(env, { home, skip }), ...gitWorktreePaths(canonical(workspace))] : []),
    ...implied(
      options.network
        ? CERTIFICATE_VARIABLES.flatMap((name) => env[name] || [])
            .map((path) => resolve(path))
            .filter((path) => existsSync(path) && !isWithinAny(path, skip))
        : [],
    ),
  ];
  if (workspace) copyGitIdentity(home, options.scratch.home);

  return (argv, cwd, grants) => {
    const binds = [...shared, ...grantedBinds(grants, writableTargets(named))];
    const visible = [...system.paths, ...binds.map(({ target }) => target)];
    if (cwd !== undefined && !isWithinAny(cwd, visible)) {
      throw new SandboxError(
        "invalid_path",
        `The working folder ${cwd} is outside the sandbox. Grant it as readable or writable`,
      );
    }
    binds.push(...implied(programPaths(argv[0], { home, skip: [...skip, ...writableTargets(binds)] })));
    return [
      options.bubblewrap,
      ...namespaceArguments(options.network),
      ...system.mounts,
      ...mountArguments({ system: system.paths, scratch, grants: binds, hidden }),
      "--chdir",
      cwd ?? "/tmp",
      "--",
      ...setsid,
      ...argv,
    ];
  };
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

/** Commits need a name and an address. The rest of the file may hold tokens. */
function copyGitIdentity(home: string, scratchHome: string): void {
  const settings = [".config/git/config", ".gitconfig"].map(
    (name) => attempt(() => readFileSync(join(home, name), "utf8")) ?? "",
  );
  const sections = settings.join("\n").match(/^\s*\[user\][^]*?(?=^\s*\[|(?![^]))/gim) ?? [];
  const lines = sections.join("\n").match(/^[ \t]*(name|email)\s*=.*$/gim);
  if (lines) writeFileSync(join(scratchHome, ".gitconfig"), `[user]\n${lines.join("\n")}\n`);
}
