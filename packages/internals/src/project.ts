import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";

/** The nearest folder with a `.git`, from `folder` upwards. It runs no git, so no setting of the repository counts. */
export function repositoryRoot(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryRoot(dirname(folder));
}

/** With links followed. A path that does not exist stays as it is. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : path;
}
