// pnpm and uv install a package as hard links into the user's cache. A write to one would reach every project of the
// user's, so the file first gets bytes of its own.
import { randomUUID } from "node:crypto";
import {
  closeSync,
  constants,
  copyFileSync,
  fstatSync,
  lutimesSync,
  openSync,
  type PathLike,
  renameSync,
  rmSync,
} from "node:fs";
import { dirname } from "node:path";
import { toText } from "@fairlead/internals/byte-paths";
import { isWithinAny } from "@fairlead/internals/host-files";
import { inFolderOf } from "../git/guard/host-writes.ts";
import { statOf } from "../git/guard/roles.ts";
import type { Intent, Ruling } from "../trace/notice.ts";

const INSTALLED = /\/(node_modules|site-packages)\//;
const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, COPYFILE_EXCL, COPYFILE_FICLONE } = constants;

/** Refuses the write if the file cannot be copied. A `masked` one is left, since replacing it would end its mount. */
export function leaveCache({ does, path, opening }: Intent, masked: readonly string[]): Ruling | undefined {
  if ((does !== "open" && does !== "truncate") || opening?.isExclusive || !INSTALLED.test(path)) return undefined;
  const stats = statOf(path);
  if (!stats?.isFile() || stats.nlink < 2 || isWithinAny(toText(path), masked)) return undefined;
  try {
    inFolderOf(path, (entry) =>
      inFolderOf(`${dirname(path)}/.fairlead-${randomUUID()}`, (draft) => recopy(entry, draft)),
    );
    return undefined;
  } catch {
    return "EPERM";
  }
}

function recopy(entry: PathLike, draft: PathLike): void {
  // A command may put a link in the file's place at any moment.
  const file = openSync(entry, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    const stats = fstatSync(file);
    if (!stats.isFile()) return;
    copyFileSync(`/proc/self/fd/${file}`, draft, COPYFILE_EXCL | COPYFILE_FICLONE);
    lutimesSync(draft, stats.atime, stats.mtime);
    renameSync(draft, entry);
  } finally {
    closeSync(file);
    rmSync(draft, { force: true });
  }
}
