import { existsSync } from "node:fs";
import { join } from "node:path";
import { isWithin } from "@fairlead/internals";
import { isWithinAny, readSmallText } from "@fairlead/internals/host-files";
import { type HostGit, hostGit } from "@fairlead/internals/host-git";
import type { StandIn } from "../mounts.ts";
import { type RepositoryAccess, repositoryAccess, type Request } from "./access.ts";
import { trackGitFiles } from "./changes.ts";
import { findGitPlaces } from "./git-folders.ts";
import { type CommittedVersions, rememberHistory } from "./guard/committed.ts";
import { type Vetting, vetSettings } from "./guard/harmless-settings.ts";
import { type NamedFiles, namedFiles } from "./guard/named-files.ts";
import { trackedStandIns } from "./hidden-files.ts";
import { findRepository, pointedFolder } from "./repository.ts";
import { listSettings, type UserGitSettings, userSettings } from "./settings.ts";

/** Settings of a nested repository that may name a file. Git is asked only about one that has any. */
const NAMES_A_FILE = /hookspath|include|fsmonitor|\[(filter|diff|merge) /i;
const WORKTREE = /^gitdir: (?!.*\/modules\/).*\/worktrees\/[^/]+$/;

/** All that a sandbox needs to know of git. */
export interface GitProject {
  access: RepositoryAccess;
  settings: UserGitSettings;
  /** See `trackedStandIns`. */
  standInsFor(hidden: readonly string[], folder: string): Promise<Map<string, string>>;
  /** The folders that commands can write, the repository's included. */
  writable: readonly string[];
  named: NamedFiles;
  /** The same, if the repository's settings have changed since the last call. */
  newlyNamed(): Promise<NamedFiles> | undefined;
  /** Whether the settings that name files in the project's checkout apply in this other one too. */
  sharesSettings(checkout: string): boolean;
  vet(path: string, after: Buffer, before?: Buffer): Promise<Vetting>;
  committed: CommittedVersions;
  changedFiles(this: void): string[];
}

export async function studyProject(
  request: Request & {
    hidden: readonly string[];
    standIn: StandIn | undefined;
    signal: AbortSignal | undefined;
  },
): Promise<GitProject> {
  const { workspace, home = "/", hidden, signal } = request;
  const repository = await findRepository(workspace, hostGit(request.writable, signal));
  const access = repositoryAccess(repository, request);
  const writable = [...request.writable, ...access.writable];
  const top = repository?.top ?? workspace;
  const git = hostGit(writable);
  const ownConfig = (): string => readSmallText(join(repository?.gitFolder ?? join(top, ".git"), "config"));

  let config = ownConfig();
  let hasGlobalHooks = false;
  const sharesSettings = (checkout: string): boolean => {
    const entry = join(checkout, ".git");
    return checkout !== top && ((hasGlobalHooks && existsSync(entry)) || WORKTREE.test(readSmallText(entry)));
  };
  const namedIn = async (checkout: string, ask: HostGit, open = writable): Promise<string[]> => {
    const gitFolder = pointedFolder(checkout) ?? join(checkout, ".git");
    const isPlain = open === writable && !NAMES_A_FILE.test(readSmallText(join(gitFolder, "config")));
    const settings = isPlain ? [] : await listSettings(ask, checkout, checkout);
    return namedFiles({ top: checkout, gitFolder, settings }, { home, writable: open });
  };
  /** Work in a copy goes back to its original, whose hooks may be named by absolute paths, or from higher up. */
  const namedInOriginal = async (ask: HostGit): Promise<string[]> => {
    const { copy = "", original = "" } = request.standIn ?? {};
    const found = original && existsSync(original) ? await findRepository(original, ask) : undefined;
    const paths = found ? await namedIn(found.top, ask, [original]) : [];
    return paths.map((path) => copy + path.slice(original.length));
  };
  const learn = async (ask = git): Promise<Pick<GitProject, "named" | "settings">> => {
    const all = await listSettings(ask, workspace, top);
    hasGlobalHooks = all.some(({ key, scope }) => key === "core.hookspath" && scope !== "local");
    const own = namedFiles({ top, gitFolder: repository?.gitFolder, settings: all }, { home, writable });
    const inCheckouts = own.filter((path) => isWithin(path, top)).map((path) => path.slice(top.length));
    const paths = [...own, ...(await namedInOriginal(ask))];
    for (const nested of findGitPlaces(writable).checkouts.filter((checkout) => checkout !== top))
      paths.push(
        ...(await namedIn(nested, ask)),
        ...(sharesSettings(nested) ? inCheckouts.map((path) => nested + path) : []),
      );
    return { named: { paths, inCheckouts }, settings: userSettings(all, { home, writable, hidden }) };
  };
  const { named, settings } = await learn(hostGit(writable, signal));
  const history = named.paths.some((path) => isWithin(path, top)) ? await rememberHistory(git, top) : undefined;
  const gitFolder = repository?.gitFolder;
  const seesGit =
    gitFolder !== undefined &&
    isWithinAny(gitFolder, [...writable, ...access.readable]) &&
    !isWithinAny(gitFolder, hidden);
  const files = trackGitFiles(writable, named.paths);
  const blobs = new Map<string, string>();
  return {
    access,
    standInsFor: (paths, folder) => trackedStandIns(git, { top, hidden: seesGit ? paths : [], folder }, blobs),
    settings,
    writable,
    named,
    sharesSettings,
    newlyNamed: () => (config === (config = ownConfig()) ? undefined : learn().then((now) => now.named)),
    async vet(path, after, before) {
      const vetting = await vetSettings(git, { path, before, after, writable });
      files.vouch(path, before, vetting.rest);
      return vetting;
    },
    committed: async (path) => (await history?.(path)) ?? (() => false),
    changedFiles: files.changed,
  };
}
