import { chmod, mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface Scratch extends AsyncDisposable {
  path: string;
}

/** Readable by its owner alone, since snapshots hold files such as `.env`. */
export async function openScratch(): Promise<Scratch> {
  const path = await mkdtemp(join(tmpdir(), "fairlead-files-"));
  return { path, [Symbol.asyncDispose]: () => removeFolder(path) };
}

/** Also one that holds read-only folders, as Go's tools make. */
export async function removeFolder(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(() => makeWritable(folder).then(remove, remove));
}

async function makeWritable(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true }))
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
}
