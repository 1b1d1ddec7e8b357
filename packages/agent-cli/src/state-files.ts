// Reads the files in which the program keeps its conversation. Commands can change them, so no link is followed.
import { closeSync, constants, fstatSync, lstatSync, openSync, readdirSync, readSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { attempt, isWithin } from "@fairlead/internals";

/** For a file that is neither a `.jsonl` nor named in the profile, such as a tool's saved output. A larger one is not kept. */
const MAX_SIDE_FILE_BYTES = 4 * 2 ** 20;
/** What is new in one look. The session takes no larger checkpoint. */
const MAX_NEW_BYTES = 48 * 2 ** 20;
const MAX_FILES = 20_000;
const MAX_TRIES = 3;

/** With `isWhole`, `bytes` replace the file, which is gone if there are none. Otherwise they are added to it. */
export interface FileChange {
  path: string;
  bytes: Buffer;
  isWhole: boolean;
  /** It was removed, or is a log that has been begun again. */
  isGone: boolean;
}

interface Known {
  /** Of the file when it was last read. */
  stamp?: string;
  size: number;
  head?: Buffer | undefined;
  /** Absent for a file that is only ever added to. */
  bytes?: Buffer | undefined;
}

export class StateFiles {
  readonly #folder: string;
  readonly #roots: readonly string[];
  readonly #known = new Map<string, Known>();

  /** `contents` is what the folder has just been given. */
  constructor(folder: string, roots: readonly string[], contents: ReadonlyMap<string, Buffer>) {
    this.#folder = folder;
    this.#roots = roots;
    for (const [path, bytes] of contents)
      this.#known.set(path, { head: headOf(bytes), size: bytes.length, bytes: isLog(path) ? undefined : bytes });
  }

  /** What has changed since the last call. A database and its log are taken together or not at all. */
  changes(): FileChange[] {
    for (let tries = 1; ; tries++) {
      const stamps = this.#list();
      const changed = [...stamps].filter(([path, stamp]) => this.#known.get(path)?.stamp !== stamp);
      const read = changed.map(([path, stamp]) => ({ path, stamp, bytes: this.#read(path) }));
      const after = read.some(({ path }) => !isLog(path)) ? this.#list() : stamps;
      const isSteady = [...stamps, ...after].every(([path]) => isLog(path) || stamps.get(path) === after.get(path));
      if (!isSteady && tries < MAX_TRIES) continue;
      if (!isSteady) return [];
      const gone = [...this.#known.keys()].filter((path) => !stamps.has(path));
      for (const path of gone) this.#known.delete(path);
      return [
        ...gone.map((path) => ({ path, bytes: Buffer.alloc(0), isWhole: true, isGone: true })),
        ...read.flatMap(({ path, stamp, bytes }) => (bytes ? this.#take(path, stamp, bytes) : [])),
      ];
    }
  }

  #take(path: string, stamp: string, { start, bytes: all }: { start: number; bytes: Buffer }): FileChange | [] {
    const before = this.#known.get(path);
    // A log's last line may be half written.
    const bytes = isLog(path) ? all.subarray(0, all.lastIndexOf("\n") + 1) : all;
    this.#known.set(path, {
      stamp,
      head: start === 0 ? headOf(bytes) : before?.head,
      size: start + bytes.length,
      bytes: isLog(path) ? undefined : bytes,
    });
    const shared = before?.bytes?.equals(bytes.subarray(0, before.size)) ? before.size : 0;
    const isSameStart = before?.head?.equals(all.subarray(0, before.head.length));
    const isWhole = start + shared < (before?.size ?? 0);
    return isWhole || bytes.length > shared
      ? { path, bytes: bytes.subarray(shared), isWhole, isGone: isWhole && isLog(path) && !isSameStart }
      : [];
  }

  #list(): Map<string, string> {
    const stamps = new Map<string, string>();
    const paths = [...this.#roots];
    for (const path of paths) {
      if (paths.length > MAX_FILES) throw new Error(`The agent's conversation has over ${MAX_FILES} files`);
      const whole = join(this.#folder, path);
      const stats = attempt(() => lstatSync(whole));
      const isKept = isLog(path) || this.#roots.includes(path) || (stats?.size ?? 0) <= MAX_SIDE_FILE_BYTES;
      if (stats?.isFile() && isKept) stamps.set(path, `${stats.ino} ${stats.size} ${stats.mtimeMs}`);
      if (stats?.isDirectory())
        for (const name of attempt(() => readdirSync(whole)) ?? []) paths.push(`${path}/${name}`);
    }
    return stamps;
  }

  #read(path: string): { start: number; bytes: Buffer } | undefined {
    const whole = join(this.#folder, path);
    const file = attempt(() => openSync(whole, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK));
    if (file === undefined) return undefined;
    try {
      const stats = fstatSync(file);
      // A folder on the way may have become a link since it was listed.
      const real = attempt(() => realpathSync.native(process.platform === "linux" ? `/proc/self/fd/${file}` : whole));
      if (!stats.isFile() || !real || !isWithin(real, this.#folder)) return undefined;
      const { size = 0, stamp } = this.#known.get(path) ?? {};
      const isSameFile = stamp === undefined || stamp.startsWith(`${stats.ino} `);
      const start = isLog(path) && isSameFile && stats.size >= size ? size : 0;
      if (stats.size - start > MAX_NEW_BYTES)
        throw new Error(`The agent's ${path} has grown by over ${MAX_NEW_BYTES} bytes`);
      const bytes = Buffer.allocUnsafe(stats.size - start);
      return { start, bytes: bytes.subarray(0, readSync(file, bytes, { position: start })) };
    } finally {
      closeSync(file);
    }
  }
}

function isLog(path: string): boolean {
  return path.endsWith(".jsonl");
}

/** Enough of a file's start to tell it from another. */
function headOf(bytes: Buffer): Buffer {
  return Buffer.from(bytes.subarray(0, 256));
}
