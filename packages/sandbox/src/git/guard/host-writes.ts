// The host's own changes in a folder that commands can write. Paths are byte strings.
import { closeSync, constants, openSync, readlinkSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { forSystem, toText } from "@fairlead/internals/byte-paths";
import { readSmallFile } from "@fairlead/internals/host-files";
import type { WriteListener } from "@fairlead/tool-stream";
import { statOf } from "./roles.ts";

export interface FileState {
  content: Buffer;
  mode: number;
}

/** Undefined for a link, and for anything else that is not a small file. */
export function stateOf(path: string): FileState | undefined {
  const stats = statOf(path);
  const content = stats?.isFile() ? readSmallFile(forSystem(path)) : undefined;
  return stats && content && { content, mode: stats.mode & 0o777 };
}

/** Makes a new file, so that no descriptor or hard link that a command holds leads to it. */
export function writeAnew(path: string, { content, mode }: FileState): void {
  inFolderOf(path, (entry) => {
    rmSync(entry, { force: true });
    writeFileSync(entry, content, { flag: "wx", mode });
  });
}

export function move(from: string, to: string): void {
  inFolderOf(from, (source) => inFolderOf(to, (target) => renameSync(source, target)));
}

/** A command may swap a folder on the way for a link at any moment. */
export function inFolderOf(path: string, use: (entry: string | Buffer) => void): void {
  const folder = openSync(forSystem(dirname(path)), constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    const opened = `/proc/self/fd/${folder}`;
    if (readlinkSync(opened, "latin1") !== dirname(path)) throw new Error("its folder has moved");
    use(forSystem(`${opened}/${basename(path)}`));
  } finally {
    closeSync(folder);
  }
}

/** As `writeAnew`, so that an undo knows of it. */
export async function announced(onWrite: WriteListener | undefined, path: string, state: FileState): Promise<void> {
  const heard = onWrite?.({ action: "replace", path: toText(path), isTraced: true });
  const follower = heard instanceof Promise ? await heard : heard;
  try {
    writeAnew(path, state);
  } finally {
    follower?.({ type: "done" });
  }
}
