import { randomUUID } from "node:crypto";
import { basename, join } from "node:path";
import { makePrivateFolder } from "@fairlead/internals/sqlite-files";
import { resolveLimits } from "../core/backed-store.ts";
import type { StoredRow } from "../core/backend.ts";
import { Committer } from "../core/committer.ts";
import { Writer } from "../core/writer.ts";
import { fileError } from "../errors.ts";
import { whenUnlocked } from "../sqlite/driver.ts";
import { lockFile } from "../sqlite/file-lock.ts";
import type { Log } from "../store.ts";
import { LogFolder } from "./log-folder.ts";

/** Long enough for a holder that has just been killed to be gone. */
const LOCK_TIMEOUT_MS = 500;

/** The log in `dir`, for a writer that keeps others out for as long as it lives, rather than being fenced by them. */
export async function openSoleWriter(dir: string): Promise<Log> {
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
    const [token, limits] = [randomUUID(), resolveLimits({})];
    const row = folder.claim(basename(dir), token, true) as StoredRow;
    return new Writer(row, token, { limits, onPending: (writer) => committer.add(writer), onEnd: unlock });
  } catch (cause) {
    unlock();
    throw fileError(dir, cause);
  }
}
