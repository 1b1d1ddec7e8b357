// pnpm and uv install a package as hard links into the user's cache. A write to one would reach every project of the
// user's, so the file first gets bytes of its own. Paths of files are byte strings.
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
import { setImmediate } from "node:timers/promises";
import { codeOf } from "@fairlead/internals";
import { fromText, toText } from "@fairlead/internals/byte-paths";
import { isWithinAny } from "@fairlead/internals/host-files";
import { runFind } from "../find.ts";
import { inFolderOf } from "../git/guard/host-writes.ts";
import { statOf } from "../git/guard/roles.ts";
import type { Intent, Ruling } from "../trace/notice.ts";

const INSTALLED = /\/(node_modules|site-packages)(\/|$)/;
/** As deep as `packages/group/name/.venv/lib/python3/site-packages`. */
const FIND_PROJECTS = String.raw`find "$@" -maxdepth 7 -name .git -prune -o \( -name node_modules -o -name site-packages -o -name package.json -o -name pyproject.toml \) -prune -print0`;
const USUAL_PLACES = ["node_modules", ".venv", "venv"];
const FIND_LINKED = 'find "$@" -type f -links +1 -print0';
/** An install that changed more lately may be going on still. */
const QUIET_MS = 2000;
const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, COPYFILE_EXCL, COPYFILE_FICLONE } = constants;

export class HardLinks {
  readonly #writable: readonly string[];
  readonly #masked: readonly string[];
  readonly #signal: AbortSignal;
  /** When each install, and each place where one may appear, had changed as of the last sweep. */
  #swept = new Map<string, number>();
  #sweeping: Promise<void> = Promise.resolve();

  /** A `masked` file is left, since replacing it would end its mount. */
  constructor(writable: readonly string[], masked: readonly string[], signal: AbortSignal) {
    this.#writable = writable;
    this.#masked = masked;
    this.#signal = signal;
  }

  /** For a traced call. It is refused if a file cannot be copied. */
  screen({ does, path, from, linked, opening }: Intent): Promise<Ruling | undefined> | undefined {
    const refuse = (): Ruling => "EPERM";
    // Under its new name, nothing would tell that it came from an install.
    const taken = from ?? linked;
    if (taken && INSTALLED.test(taken) && !INSTALLED.test(path))
      return this.#copyAll([taken]).then(() => undefined, refuse);
    if (!/open|truncate|touch/.test(does) || opening?.isExclusive || !INSTALLED.test(path)) return undefined;
    try {
      this.#copy(path);
      return undefined;
    } catch {
      return Promise.resolve(refuse());
    }
  }

  /** For a child that is not traced: copies every such file. Undefined if no install has changed since the last time. */
  sweep(): Promise<void> | undefined {
    const isSwept = ([path, time]: [string, number]): boolean => changedAt(path) === time;
    if (this.#swept.size > 0 && [...this.#swept].every(isSwept)) return undefined;
    const sweeping = this.idle().then(async () => {
      const found = await this.#find(FIND_PROJECTS, [...this.#writable]);
      const installs = found.filter((path) => INSTALLED.test(path));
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
    for (const path of await this.#find(FIND_LINKED, tops.map(toText))) {
      await setImmediate(undefined, { signal: this.#signal });
      try {
        this.#copy(path);
      } catch (error) {
        // It is gone, or is someone else's.
        if (!["ENOENT", "EACCES", "EROFS"].includes(String(codeOf(error)))) throw error;
      }
    }
  }

  #copy(path: string): void {
    const stats = statOf(path);
    if (!stats?.isFile() || stats.nlink < 2 || isWithinAny(toText(path), this.#masked)) return;
    inFolderOf(path, (entry) =>
      inFolderOf(`${dirname(path)}/.fairlead-${randomUUID()}`, (draft) => recopy(entry, draft)),
    );
  }
}

/** Zero if nothing is there. */
function changedAt(install: string): number {
  const own = statOf(install)?.ctimeMs;
  return own ? Math.max(own, ...["/.pnpm", "/.modules.yaml"].map((name) => statOf(install + name)?.ctimeMs ?? 0)) : 0;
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
