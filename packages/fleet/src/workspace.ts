// A marker file proves that a worker has the shared folder. An unmounted share would still exist as an empty folder.
import { randomBytes } from "node:crypto";
import { access, mkdir, readdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { abortable, messageOf } from "@fairlead/internals";
import { FleetError } from "./errors.ts";

export const MARK_FOLDER = ".fairlead-workspace";
/** A network file system whose server has gone does not fail, but blocks. */
const ACCESS_TIMEOUT_MS = 30_000;

/** Gives the path of an empty file that only this workspace has, and makes it if need be. */
export async function markWorkspace(workspace: string): Promise<string> {
  const folder = join(workspace, MARK_FOLDER);
  try {
    if (!(await stat(workspace)).isDirectory()) throw new Error("it is not a folder");
    await mkdir(folder, { recursive: true });
    const existing = (await readdir(folder)).find((name) => /^[0-9a-f]{24}$/.test(name));
    if (existing) return join(folder, existing);
    const mark = join(folder, randomBytes(12).toString("hex"));
    await writeFile(join(folder, ".gitignore"), "*\n");
    await writeFile(mark, "", { flush: true });
    return mark;
  } catch (cause) {
    throw new FleetError("workspace_missing", `${workspace} cannot be a workspace: ${messageOf(cause)}`, { cause });
  }
}

export async function requireWorkspace(workspace: string, mark: string): Promise<void> {
  await abortable(access(mark), AbortSignal.timeout(ACCESS_TIMEOUT_MS)).catch((cause: unknown) => {
    const message = `The workspace ${workspace} cannot be seen from here: mount the shared storage that holds ${mark}`;
    throw new FleetError("workspace_missing", message, { cause });
  });
}
