import { isUtf8 } from "node:buffer";
import { closeSync, constants, fstatSync, lstatSync, openSync, readlinkSync, readSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { isWithin } from "@fairlead/internals";

const MAX_FILE_BYTES = 2 ** 20;
/** macOS's `O_NOFOLLOW_ANY`, which refuses a link anywhere in the path. */
const NO_LINKS = process.platform === "darwin" ? 0x20000000 : constants.O_NOFOLLOW;

/**
 * What a file of the workspace holds: null if there is none, undefined if it cannot be shown. The agent's commands can
 * put a link or a FIFO there at any moment. It is synchronous so that it is over before the write begins.
 */
export function presentText(workspace: string, file: string): string | null | undefined {
  let fd: number | undefined;
  try {
    const root = realpathSync(workspace);
    const path = join(root, relative(workspace, file));
    if (!isWithin(path, root)) return undefined;
    if (!lstatSync(path, { throwIfNoEntry: false })) return null;
    const real = realpathSync(path);
    if (!isWithin(real, root) || !lstatSync(real).isFile()) return undefined;
    fd = openSync(real, constants.O_RDONLY | constants.O_NONBLOCK | NO_LINKS);
    // A folder on the way may have become a link since the check.
    if (process.platform === "linux" && readlinkSync(`/proc/self/fd/${fd}`) !== real) return undefined;
    const stats = fstatSync(fd);
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES) return undefined;
    const bytes = Buffer.alloc(stats.size);
    return textOf(bytes.subarray(0, readSync(fd, bytes)));
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** Undefined for bytes that are not text. */
export function textOf(bytes: Buffer): string | undefined {
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}
