// pnpm and uv install a package as hard links into the user's cache. A write to one would reach every project of the
// user's, so the file first gets bytes of its own. Paths of files are byte strings.
import { randomUUID } from "node:crypto";
import {
  type BigIntStats,
  closeSync,
  constants,
  copyFileSync,
  fchmodSync,
  fstatSync,
  lstatSync,
  lutimesSync,
  openSync,
  type PathLike,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { dirname } from "node:path";
import { setImmediate } from "node:timers/promises";
import { attempt, codeOf } from "@fairlead/internals";
import { forSystem, fromText, toText } from "@fairlead/internals/byte-paths";
import { isWithinAny } from "@fairlead/internals/host-files";
import { runFind } from "../find.ts";
import { inFolderOf } from "../git/guard/host-writes.ts";
import { statOf } from "../git/guard/roles.ts";
import type { Intent, Ruling } from "../trace/notice.ts";
import { TOOLCHAINS } from "./table.ts";
import type { User } from "./user.ts";

const INSTALLED = /\/(node_modules|site-packages)(\/|$)/;
/** These lie at the top of what uv installs under any other name, as with `--target`. */
const OF_INSTALL = /(\.dist-info|\/pyvenv\.cfg)$/;
/** As deep as `packages/group/name/.venv/lib/python3/site-packages`. */
const FIND_PROJECTS = String.raw`find "$@" -maxdepth 7 -name .git -prune -o \( -name node_modules -o -name site-packages -o -name package.json -o -name pyproject.toml -o -name '*.dist-info' -o -name pyvenv.cfg \) -prune -print0`;
const USUAL_PLACES = ["node_modules", ".venv", "venv"];
const FIND_LINKED = 'find "$@" -type f -links +1 -print0';
const LIST_INODES = `find -H "$@" -type f -exec stat -c " %d:%i" {} +`;
/** An install that changed more lately may be going on still. */
const QUIET_MS = 2000;
const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, COPYFILE_EXCL, COPYFILE_FICLONE, S_IWUSR } = constants;

export class HardLinks {
  readonly #caches: string[];
  readonly #writable: readonly string[];
  readonly #masked: readonly string[];
  readonly #signal: AbortSignal;
  /** When each install, and each place where one may appear, had changed as of the last sweep. */
  #swept = new Map<string, number>();
  #sweeping: Promise<void> = Promise.resolve();
  /** The files of `#caches`, listed when a hard link outside an install is first about to change. */
  #cached: { at: number; list: Promise<Buffer> } | undefined;

  /** A `masked` file is left, since replacing it would end its mount. */
  constructor(user: User, writable: readonly string[], masked: readonly string[], signal: AbortSignal) {
    this.#caches = Object.values(TOOLCHAINS).flatMap(({ linksFrom }) => linksFrom?.(user) ?? []);
    this.#writable = writable;
    this.#masked = masked;
    this.#signal = signal;
  }

  /** For a traced call. It is refused if a file cannot be copied. */
  screen({ does, path, from, linked, handle, mode, opening }: Intent): Promise<Ruling | undefined> | undefined {
    const rule = (work: Promise<Ruling | void>): Promise<Ruling | undefined> =>
      work.then(
        (ruling) => ruling ?? undefined,
        () => "EPERM",
      );
    // Under its new name, nothing would tell that it came from an install.
    const taken = from ?? linked;
    if (taken && INSTALLED.test(taken) && !INSTALLED.test(path)) return rule(this.#copyAll([taken]));
    const isChange = /open|truncate|touch/.test(does) && !opening?.isExclusive;
    if (!isChange) return undefined;
    if (!handle) return this.#isLinked(path) ? rule(this.#copy(path)) : undefined;
    // A file that is open for writing was copied then. One that has lost this name may have the cache's still.
    const isShared = this.#isLinked(path) || (path.endsWith(" (deleted)") && attempt(() => statSync(handle).nlink));
    const isReading = isShared && !((statOf(handle)?.mode ?? 0) & S_IWUSR);
    return isReading ? rule(this.#ruleOnOpen(path, handle, mode)) : undefined;
  }

  /** A descriptor would still lead to the cache's file. So the copy is made with the new mode, and all else is refused. */
  async #ruleOnOpen(path: string, handle: string, mode: number | undefined): Promise<Ruling | undefined> {
    if (!INSTALLED.test(path) && !(await this.#isCached(statSync(handle, { bigint: true })))) return undefined;
    if (mode === undefined || !this.#isLinked(path)) return "EPERM";
    recopy(path, mode);
    return "skip";
  }

  /** For a child that is not traced: copies every such file. Undefined if no install has changed since the last time. */
  sweep(): Promise<void> | undefined {
    const isSwept = ([path, time]: [string, number]): boolean => changedAt(path) === time;
    if (this.#swept.size > 0 && [...this.#swept].every(isSwept)) return undefined;
    const sweeping = this.idle().then(async () => {
      const found = await this.#find(FIND_PROJECTS, [...this.#writable]);
      const others = new Set(found.filter((path) => OF_INSTALL.test(path)).map(dirname));
      const installs = [...found.filter((path) => INSTALLED.test(path)), ...others];
      const projects = [...this.#writable.map(fromText), ...found.map(dirname)];
      const places = projects.flatMap((folder) => USUAL_PLACES.map((name) => `${folder}/${name}`));
      const now = [...installs, ...places].map((path): [string, number] => [path, changedAt(path)]);
      const quietSince = Date.now() - QUIET_MS;
      await this.#copyAll(installs.filter((path) => !isSwept([path, this.#swept.get(path) ?? -1])));
      this.#swept = new Map(now.map(([path, time]) => [path, time < quietSince ? time : -1]));
    });
    return (this.#sweeping = sweeping);
  }

  /** Waits until no sweep runs. */
  idle(): Promise<void> {
    return this.#sweeping.catch(() => {});
  }

  async #find(script: string, paths: string[]): Promise<string[]> {
    const list = paths.length > 0 ? await runFind(script, paths, "/", this.#signal) : undefined;
    return list?.toString("latin1").split("\0").filter(Boolean) ?? [];
  }

  async #copyAll(tops: readonly string[]): Promise<void> {
    const outermost = tops.filter((top) => !tops.some((other) => top.startsWith(`${other}/`)));
    for (const path of await this.#find(FIND_LINKED, outermost.map(toText))) {
      await setImmediate(undefined, { signal: this.#signal });
      try {
        await this.#copy(path);
      } catch (error) {
        // It is gone, or is someone else's.
        if (!["ENOENT", "EACCES", "EROFS"].includes(String(codeOf(error)))) throw error;
      }
    }
  }

  #isLinked(path: string): boolean {
    const stats = statOf(path);
    return !!stats?.isFile() && stats.nlink > 1 && !isWithinAny(toText(path), this.#masked);
  }

  /** Outside an install, a hard link that leads to no cache is meant, and stays. */
  async #copy(path: string): Promise<void> {
    const stats = (): BigIntStats | undefined => lstatSync(forSystem(path), { bigint: true, throwIfNoEntry: false });
    if ((INSTALLED.test(path) || (await this.#isCached(stats()))) && this.#isLinked(path)) recopy(path);
  }

  async #isCached(stats: BigIntStats | undefined): Promise<boolean> {
    if (!stats) return false;
    // A list holds for every file that is older.
    if (!this.#cached || (stats.birthtimeMs || stats.ctimeMs) >= this.#cached.at)
      this.#cached = { at: Date.now() - QUIET_MS, list: runFind(LIST_INODES, this.#caches, "/", this.#signal) };
    const list = await this.#cached.list.catch((error: unknown) => {
      this.#cached = undefined;
      throw error;
    });
    return list.includes(` ${stats.dev}:${stats.ino}\n`);
  }
}

/** Zero if nothing is there. */
function changedAt(install: string): number {
  const own = statOf(install)?.ctimeMs;
  return own ? Math.max(own, ...["/.pnpm", "/.modules.yaml"].map((name) => statOf(install + name)?.ctimeMs ?? 0)) : 0;
}

function recopy(path: string, mode?: number): void {
  inFolderOf(path, (entry) =>
    inFolderOf(`${dirname(path)}/.fairlead-${randomUUID()}`, (draft) => replaceByCopy(entry, draft, mode)),
  );
}

function replaceByCopy(entry: PathLike, draft: PathLike, mode: number | undefined): void {
  // A command may put a link in the file's place at any moment.
  const file = openSync(entry, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    const stats = fstatSync(file);
    if (!stats.isFile()) return;
    copyFileSync(`/proc/self/fd/${file}`, draft, COPYFILE_EXCL | COPYFILE_FICLONE);
    if (mode !== undefined) setMode(draft, mode);
    lutimesSync(draft, stats.atime, stats.mtime);
    // What the user has saved in its place meanwhile stays.
    if (lstatSync(entry).ino === stats.ino) renameSync(draft, entry);
  } finally {
    closeSync(file);
    rmSync(draft, { force: true });
  }
}

function setMode(path: PathLike, mode: number): void {
  const file = openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    fchmodSync(file, mode & 0o777);
  } finally {
    closeSync(file);
  }
}
