import { type RepositoryAccess, repositoryAccess, type Request } from "./access.ts";
import { trackGitFiles } from "./changes.ts";
import { hostGit } from "@fairlead/internals/host-git";
import { findRepository } from "./repository.ts";
import { readGitSettings, type UserGitSettings } from "./settings.ts";

/** All that a sandbox needs to know of git. */
export interface GitProject {
  access: RepositoryAccess;
  settings: UserGitSettings;
  changedFiles(this: void): string[];
}

export async function studyProject(
  request: Request & { hidden: readonly string[]; signal: AbortSignal | undefined },
): Promise<GitProject> {
  const { workspace, home = "/", hidden, signal } = request;
  const repository = await findRepository(workspace, hostGit(request.writable, signal));
  const access = repositoryAccess(repository, request);
  const writable = [...request.writable, ...access.writable];
  const top = repository?.top ?? workspace;
  const settings = await readGitSettings(hostGit(writable, signal), { workspace, top, home, writable, hidden });
  return { access, settings, changedFiles: trackGitFiles(writable, { ...settings, top }) };
}
