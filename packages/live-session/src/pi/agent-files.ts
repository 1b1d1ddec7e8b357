import { lstat, mkdir, realpath, rm, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, join, normalize, sep } from "node:path";

/** Writes the host's files below `folder`, and gives its real path. Every name is checked before the first write. */
export async function writeAgentFiles(folder: string, files: Record<string, string>): Promise<string> {
  const entries = Object.entries(files).map(([path, text]) => ({ path: insideFolder(path), text }));
  await mkdir(dirname(folder), { recursive: true });
  await ensureRealFolder(folder);
  for (const { path, text } of entries) {
    let parent = folder;
    for (const name of path.split(sep).slice(0, -1)) await ensureRealFolder((parent = join(parent, name)));
    // Removing first means that a link left there, symbolic or hard, is replaced rather than written through.
    await rm(join(folder, path), { force: true });
    await writeFile(join(folder, path), text, { flag: "wx" });
  }
  return realpath(folder);
}

function insideFolder(path: string): string {
  const clean = normalize(path);
  const leaves = isAbsolute(clean) || clean.split(sep)[0] === "..";
  if (leaves || clean === "." || clean.endsWith(sep) || path.includes("\0")) {
    throw new Error(`The file path ${JSON.stringify(path)} does not name a file inside the agent's folder`);
  }
  return clean;
}

async function ensureRealFolder(path: string): Promise<void> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats) await mkdir(path);
  else if (!stats.isDirectory()) throw new Error(`${path} is a link or a file, so no agent file is written below it`);
}
