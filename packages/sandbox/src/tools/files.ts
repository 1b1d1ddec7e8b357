import { randomUUID } from "node:crypto";
import { constants, existsSync, lstatSync, renameSync, type Stats } from "node:fs";
import { access, type FileHandle, lstat, mkdir, open, rm } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { attempt, codeOf } from "@fairlead/internals";
import type { ToolContext, WriteFollower } from "@fairlead/tool-stream";
import { SandboxError } from "../errors.ts";
import type { Sandbox } from "../sandbox.ts";
import { changedError, SeenFiles } from "./seen.ts";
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

const MAX_NAMED_WORDS = 50;

interface Replacement {
  context: ToolContext;
  isPartial: boolean;
  produce(this: void, old?: { file: FileHandle; stats: Stats }): Promise<Uint8Array>;
}

/**
 * File access that stays in what the sandbox sees. A path is resolved and checked, and then opened one folder at a time with
 * no link followed. On Linux each step starts from the open folder before it, so a swap in between leads nowhere.
 */
export class WorkspaceFiles {
  readonly view: SandboxView;
  readonly seen: SeenFiles = new SeenFiles();
  readonly #hasDescriptorPaths = existsSync("/proc/self/fd");
  readonly #checkWrite: Sandbox["checkWrite"];
  #lastChange: Promise<unknown> = Promise.resolve();

  constructor(view: SandboxView, checkWrite: Sandbox["checkWrite"]) {
    this.view = view;
    this.#checkWrite = checkWrite;
  }

  read<T>(path: string, use: (file: FileHandle, stats: Stats) => Promise<T>): Promise<T> {
    return this.#withEntry(path, undefined, async (entry) => {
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

  /** Reads a file for the model, which from now on counts as having seen it. */
  show<T>(path: string, context: ToolContext, use: (file: FileHandle, stats: Stats) => Promise<T>): Promise<T> {
    return this.read(path, async (file, stats) => {
      await this.seen.remember(context, this.view.resolve(path, false).name, file, stats);
      return use(file, stats);
    });
  }

  /** A command may show the model any file that it names, as `cat` does. One that the model has seen before stays as seen. */
  async showNamed(command: string, context: ToolContext): Promise<void> {
    for (const word of [...new Set(command.match(/[^\s"'`;|&<>()=]+/g))].slice(0, MAX_NAMED_WORDS)) {
      const { name, real = "" } = attempt(() => this.view.resolve(word, false)) ?? {};
      if (name === undefined || this.seen.get(context, name) || !existsSync(real)) continue;
      await this.show(word, context, async () => {}).catch(() => {});
    }
  }

  /**
   * Replaces the file in one step, so that a crash or a full disk leaves the old one. Changes run in turn. With
   * `isPartial`, the file must exist, and `produce` keeps most of it.
   */
  replace(path: string, { context, isPartial, produce }: Replacement): Promise<void> {
    const change = this.#lastChange.then(async () => {
      const { name, real, isScratch } = this.view.resolve(path, true);
      const check = isScratch ? undefined : this.#checkWrite;
      await check?.(real, "file");
      const old = await this.read(path, async (file, stats) => ({
        stats,
        isKnown: await this.seen.check(context, name, { file, stats, isPartial }),
        content: await produce({ file, stats }),
      })).catch((error: unknown) => {
        // Either the old file does not matter, or the write fails too and reports it.
        if (isPartial || codeOf(error) === "file_changed") throw error;
      });
      const content = old?.content ?? (await produce());
      context.signal.throwIfAborted();
      const followers: (WriteFollower | void)[] = [];
      const announce = async (host: string): Promise<void> =>
        void followers.push(await context.files?.willWrite?.({ action: "replace", path: host }));
      const beforeFolder = async (host: string): Promise<void> => {
        await check?.(host, "folder");
        await announce(host);
      };
      const writing = this.#withEntry(path, beforeFolder, async (entry) => {
        const draft = `.fairlead-${randomUUID()}`;
        for (const host of [real, join(dirname(real), draft)]) await announce(host);
        await replaceEntry(path, entry, { content, draft, expected: old?.stats }, async (file) => {
          if (old?.isKnown !== false) await this.seen.remember(context, name, file, await file.stat());
        });
      });
      if (old?.isKnown === false) this.seen.suspect(writing);
      await writing.finally(() => followers.forEach((follower) => follower?.({ type: "done" })));
    });
    this.#lastChange = change.catch(() => {});
    return change;
  }

  /** With `announce`, missing folders are made. */
  async #withEntry<T>(
    path: string,
    announce: ((folder: string) => Promise<void>) | undefined,
    use: (entry: string) => Promise<T>,
  ): Promise<T> {
    const { root, real } = this.view.resolve(path, announce !== undefined);
    const folders: FileHandle[] = [];
    const enter = async (folder: string): Promise<string> => {
      const handle = await open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
      folders.push(handle);
      return this.#hasDescriptorPaths ? `/proc/self/fd/${handle.fd}` : folder;
    };
    try {
      let [folder, host] = [await enter(root), root];
      for (const name of relative(root, dirname(real)).split("/").filter(Boolean)) {
        host = join(host, name);
        if (announce && !existsSync(host)) {
          await announce(host);
          await mkdir(join(folder, name)).catch(ignoring("EEXIST"));
        }
        folder = await enter(join(folder, name));
      }
      return await use(join(folder, basename(real)));
    } catch (cause) {
      const problem = PROBLEMS[String(codeOf(cause))];
      throw problem ? new SandboxError("invalid_path", `${path} ${problem}`, { cause }) : cause;
    } finally {
      await Promise.all(folders.map((handle) => handle.close()));
    }
  }
}

async function replaceEntry(
  path: string,
  entry: string,
  { content, draft: draftName, expected }: { content: Uint8Array; draft: string; expected: Stats | undefined },
  onReplaced: (file: FileHandle) => Promise<void>,
): Promise<void> {
  const old = await lstat(entry).catch(ignoring("ENOENT"));
  if (old) {
    requireRegular(path, old);
    await access(entry, W_OK);
  }
  const draft = join(dirname(entry), draftName);
  const file = await open(draft, "wx+", old ? 0o600 : 0o666);
  try {
    await file.writeFile(content);
    if (old) {
      // Only root may give a file away, and some file systems have neither owners nor modes.
      await file.chown(old.uid, old.gid).catch(ignoring("EPERM", "EINVAL", "ENOTSUP"));
      await file.chmod(old.mode & 0o777).catch(ignoring("EPERM", "ENOTSUP"));
    }
    await file.datasync();
    // Nothing is awaited between this last look and the rename.
    const now = expected && lstatSync(entry, { throwIfNoEntry: false });
    if (now && (now.ino !== expected.ino || now.size !== expected.size || now.mtimeMs !== expected.mtimeMs))
      throw changedError(path);
    renameSync(draft, entry);
    await onReplaced(file);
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
    if (!codes.includes(String(codeOf(error)))) throw error;
  };
}
