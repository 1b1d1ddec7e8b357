import { randomUUID } from "node:crypto";
import { basename, join } from "node:path";
import { resolveLimits } from "../core/backed-store.ts";
import type { StoredRow } from "../core/backend.ts";
import { Committer } from "../core/committer.ts";
import { fileError, makePrivateFolder } from "../core/files.ts";
import { Writer } from "../core/writer.ts";
import { whenUnlocked } from "../sqlite/driver.ts";
import { lockFile } from "../sqlite/file-lock.ts";
import type { Log, StoreLimits } from "../store.ts";
import { LogFolder } from "./log-folder.ts";

/** Long enough for a holder that has just been killed to be gone. */
const LOCK_TIMEOUT_MS = 500;

/** The log in `dir`, for a writer that keeps others out for as long as it lives, rather than being fenced by them. */
export async function openSoleWriter(dir: string, limits: StoreLimits): Promise<Log> {
  const resolved = resolveLimits(limits);
  const unlock = await whenUnlocked(dir, LOCK_TIMEOUT_MS, () => {
    makePrivateFolder(dir);
    return lockFile(join(dir, ".lock"));
  });
  const folder = new LogFolder(dir);
  const committer = new Committer({
    commit(writes) {
      try {
        return writes.map((write) => folder.commit(write));
      } catch (cause) {
        throw fileError(dir, cause);
      }
    },
  });
  try {
    const token = randomUUID();
    const row = folder.claim(basename(dir), token, true) as StoredRow;
    return new Writer(row, token, { limits: resolved, onPending: (writer) => committer.add(writer), onEnd: unlock });
  } catch (cause) {
    unlock();
    throw fileError(dir, cause);
  }
}
