import { randomUUID } from "node:crypto";
import { constants, existsSync, type Stats } from "node:fs";
import { access, type FileHandle, lstat, mkdir, open, rename, rm } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { errorCode, SandboxError } from "../errors.ts";
import { folderError, type SandboxView } from "./view.ts";

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, W_OK } = constants;
const PROBLEMS: Record<string, string> = {
  ENOENT: "does not exist",
  ENOTDIR: "lies under something that is not a folder",
  ELOOP: "became a symbolic link during the call",
  EACCES: "is not accessible: permission denied",
  EROFS: "is on a read-only file system",
  ENOSPC: "cannot be written: the disk is full",
  ENAMETOOLONG: "has too long a name",
};

/**
 * File access that stays in what the sandbox sees. A path is resolved and checked, and then opened one folder at a time with
 * no link followed. On Linux each step starts from the open folder before it, so a swap in between leads nowhere.
 */
export class WorkspaceFiles {
  readonly view: SandboxView;
  readonly #hasDescriptorPaths = existsSync("/proc/self/fd");
  #lastChange: Promise<unknown> = Promise.resolve();

  constructor(view: SandboxView) {
    this.view = view;
  }

  read<T>(path: string, use: (file: FileHandle, stats: Stats) => Promise<T>): Promise<T> {
    return this.#withEntry(path, false, async (entry) => {
      requireRegular(path, await lstat(entry));
      // It may have become a FIFO since, and opening one blocks.
      const file = await open(entry, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
      try {
        return await use(file, requireRegular(path, await file.stat()));
      } finally {
        await file.close();
      }
    });
  }

  /** Replaces the file in one step, so that a crash or a full disk leaves the old one. Changes run in turn. */
  replace(path: string, signal: AbortSignal, produce: () => Promise<Uint8Array>): Promise<void> {
    const change = this.#lastChange.then(async () => {
      const content = await produce();
      signal.throwIfAborted();
      await this.#withEntry(path, true, (entry) => replaceEntry(path, entry, content));
    });
    this.#lastChange = change.catch(() => {});
    return change;
  }

  async #withEntry<T>(path: string, isChange: boolean, use: (entry: string) => Promise<T>): Promise<T> {
    const { root, real } = this.view.resolve(path, isChange);
    const folders: FileHandle[] = [];
    const enter = async (folder: string): Promise<string> => {
      const handle = await open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
      folders.push(handle);
      return this.#hasDescriptorPaths ? `/proc/self/fd/${handle.fd}` : folder;
    };
    try {
      let folder = await enter(root);
      for (const name of relative(root, dirname(real)).split("/").filter(Boolean)) {
        if (isChange) await mkdir(join(folder, name)).catch(ignoring("EEXIST"));
        folder = await enter(join(folder, name));
      }
      return await use(join(folder, basename(real)));
    } catch (cause) {
      const problem = PROBLEMS[errorCode(cause) ?? ""];
      throw problem ? new SandboxError("invalid_path", `${path} ${problem}`, { cause }) : cause;
    } finally {
      await Promise.all(folders.map((handle) => handle.close()));
    }
  }
}

async function replaceEntry(path: string, entry: string, content: Uint8Array): Promise<void> {
  const old = await lstat(entry).catch(ignoring("ENOENT"));
  if (old) {
    requireRegular(path, old);
    await access(entry, W_OK);
  }
  const draft = join(dirname(entry), `.fairlead-${randomUUID()}`);
  const file = await open(draft, "wx", old ? 0o600 : 0o666);
  try {
    await file.writeFile(content);
    if (old) {
      // Only root may give a file away, and some file systems have neither owners nor modes.
      await file.chown(old.uid, old.gid).catch(ignoring("EPERM", "EINVAL", "ENOTSUP"));
      await file.chmod(old.mode & 0o777).catch(ignoring("EPERM", "ENOTSUP"));
    }
    await file.datasync();
    await rename(draft, entry);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}

function requireRegular(path: string, stats: Stats): Stats {
  if (stats.isFile()) return stats;
  throw stats.isDirectory() ? folderError(path) : new SandboxError("invalid_path", `${path} is not a regular file`);
}

function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!codes.includes(errorCode(error) ?? "")) throw error;
  };
}
