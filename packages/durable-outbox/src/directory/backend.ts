import { createHash } from "node:crypto";
import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "@fairlead/internals";
import { syncFolder } from "@fairlead/internals/sqlite-files";
import { type Backend, type Claim, type Outcome, poll, selectLogs, type Write } from "../core/backend.ts";
import { fileError } from "../errors.ts";
import { whenUnlocked } from "../sqlite/driver.ts";
import { lockFile } from "../sqlite/file-lock.ts";
import { Holders } from "../sqlite/holders.ts";
import { LogFolder } from "./log-folder.ts";

const POLL_MS = { records: 50, writers: 250 };

/** A folder for each log under `root`, and one lock that every operation takes. */
export function directoryBackend(root: string, lockTimeoutMs: number): Backend {
  const holders = new Holders(join(root, ".holders"));
  const folder = (name: string): LogFolder => new LogFolder(join(root, folderName(name)));

  const locked = <T>(work: () => T): Promise<T> =>
    whenUnlocked(root, lockTimeoutMs, () => {
      const unlock = lockFile(join(root, ".lock"));
      try {
        return work();
      } finally {
        unlock();
      }
    });

  function commit(write: Write): Outcome {
    try {
      return folder(write.name).commit(write);
    } catch (cause) {
      return fileError(root, cause);
    }
  }

  function release({ name, token }: Claim): void {
    try {
      folder(name).release(token);
    } catch (error) {
      // Nobody can open a damaged log, and it must not keep the others held.
      if (codeOf(error) !== "damaged") throw error;
    }
  }

  function remove(name: string): boolean {
    const path = join(root, folderName(name));
    // A log is recognised by its files, not by reading them: a damaged one can be deleted, and a stranger's folder not.
    if (!existsSync(join(path, "head")) && !existsSync(join(path, ".state.json"))) return false;
    const trash = join(root, ".deleted");
    rmSync(trash, { recursive: true, force: true });
    renameSync(path, trash);
    syncFolder(root);
    rmSync(trash, { recursive: true });
    return true;
  }

  return {
    holder: holders.own,
    claim: (name, token, { create, takeOver }) =>
      locked(() => {
        if (!takeOver && holders.describeOne(folder(name).stat())?.isHeld) return "held";
        holders.join();
        return holders.describeOne(folder(name).claim(name, token, create));
      }),
    release: (claims) => locked(() => claims.forEach(release)),
    commit: (writes) => locked(() => writes.map(commit)),
    writers: (names) => locked(() => new Map(names.map((name) => [name, folder(name).writer() ?? ""]))),
    page: (name, after, limit) => locked(() => folder(name).page(after, limit)),
    stat: (name) => locked(() => holders.describeOne(folder(name).stat())),
    list: (options) =>
      locked(() => {
        const rows = readdirSync(root, { withFileTypes: true })
          .filter((entry) => entry.isDirectory() && !entry.name.startsWith("."))
          .flatMap((entry) => new LogFolder(join(root, entry.name)).stat() ?? []);
        return holders.describe(selectLogs(rows, options));
      }),
    delete: (name) => locked(() => remove(name)),
    watch: (topic, onChange) => poll(POLL_MS[topic], onChange),
    close: () => holders.close(),
  };
}

/** A plain name is its own folder. Any other is hashed, which is safe on file systems that fold case. */
function folderName(name: string): string {
  return /^[a-z0-9][a-z0-9._-]{0,127}$/.test(name) ? name : `_${createHash("sha256").update(name).digest("hex")}`;
}
