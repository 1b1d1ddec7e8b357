import { readdir, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "@fairlead/internals";

/**
 * Deletes the transcript of one session. The CLI shortens and merges the names of project folders, so the file is
 * found by its id, which the pool chose, and never by its folder.
 */
export async function eraseTranscript(configDir: string, sessionId: string): Promise<void> {
  const projects = join(configDir, "projects");
  for (const project of await readdir(projects).catch(() => [])) {
    const folder = join(projects, project);
    try {
      await rm(join(folder, `${sessionId}.jsonl`));
    } catch (error) {
      if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") continue;
      throw error;
    }
    // Succeeds only if the folder is now empty.
    await rmdir(folder).catch(() => {});
  }
}
