import { join } from "node:path";
import { isWithin } from "@fairlead/internals";
import { isWithinAny, readSmallText } from "@fairlead/internals/host-files";
import { hostGit } from "@fairlead/internals/host-git";
import { type RepositoryAccess, repositoryAccess, type Request } from "./access.ts";
import { trackGitFiles } from "./changes.ts";
import { findGitPlaces } from "./git-folders.ts";
import { type CommittedVersions, rememberHistory } from "./guard/committed.ts";
import { type Vetting, vetSettings } from "./guard/harmless-settings.ts";
import { namedFiles } from "./guard/named-files.ts";
import { trackedStandIns } from "./hidden-files.ts";
import { findRepository, pointedFolder } from "./repository.ts";
import { listSettings, type UserGitSettings, userSettings } from "./settings.ts";

/** Settings of a nested repository that may name a file. Git is asked only about one that has any. */
const NAMES_A_FILE = /hookspath|include|fsmonitor|\[(filter|diff|merge) /i;

/** All that a sandbox needs to know of git. */
export interface GitProject {
  access: RepositoryAccess;
  settings: UserGitSettings;
  /** See `trackedStandIns`. */
  maskedAs: ReadonlyMap<string, string>;
  /** The folders that commands can write, the repository's included. */
  writable: readonly string[];
  /** See `namedFiles`. */
  named: readonly string[];
  /** The same, if the repository's settings have changed since the last call. */
  newlyNamed(): Promise<readonly string[]> | undefined;
  vet(path: string, after: Buffer, before?: Buffer): Promise<Vetting>;
  committed: CommittedVersions;
  changedFiles(this: void): string[];
}

export async function studyProject(
  request: Request & { hidden: readonly string[]; root: string; signal: AbortSignal | undefined },
): Promise<GitProject> {
  const { workspace, home = "/", hidden, signal } = request;
  const repository = await findRepository(workspace, hostGit(request.writable, signal));
  const access = repositoryAccess(repository, request);
  const writable = [...request.writable, ...access.writable];
  const top = repository?.top ?? workspace;
  const git = hostGit(writable);
  const configOf = (checkout: string): string =>
    readSmallText(join(pointedFolder(checkout) ?? join(checkout, ".git"), "config"));
  const ownConfig = (): string => readSmallText(join(repository?.gitFolder ?? join(top, ".git"), "config"));

  let config = ownConfig();
  const learn = async (ask = git): Promise<Pick<GitProject, "named" | "settings">> => {
    const { gitFolders, checkouts } = findGitPlaces(writable);
    const all = await listSettings(ask, workspace, top);
    const found = [{ top, settings: all }];
    for (const nested of checkouts.filter((checkout) => checkout !== top && NAMES_A_FILE.test(configOf(checkout))))
      found.push({ top: nested, settings: await listSettings(ask, nested, nested) });
    const named = namedFiles(found, { gitFolders, home, writable });
    return { named, settings: userSettings(all, { home, writable, hidden }) };
  };
  const { named, settings } = await learn(hostGit(writable, signal));
  const history = named.some((path) => isWithin(path, top)) ? await rememberHistory(git, top) : undefined;
  const gitFolder = repository?.gitFolder;
  const seesGit =
    gitFolder !== undefined &&
    isWithinAny(gitFolder, [...writable, ...access.readable]) &&
    !isWithinAny(gitFolder, hidden);
  const maskedAs = await trackedStandIns(git, { top, hidden: seesGit ? hidden : [], folder: request.root });
  const files = trackGitFiles(writable, named);
  return {
    access,
    maskedAs,
    settings,
    writable,
    named,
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
