import { randomBytes } from "node:crypto";
import { appendFileSync, statfsSync, statSync, truncateSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf } from "@fairlead/internals";

/** The reserve takes at most this share of the room that is left. */
const LARGEST_SHARE = 1 / 8;

/** Room on the disk, held by a file beside the database. SQLite needs some to open a database, and to delete from it. */
export class Reserve {
  readonly #path: string;
  readonly #bytes: number;

  constructor(database: string, bytes: number) {
    this.#path = `${database}-reserve`;
    this.#bytes = bytes;
  }

  fill(): void {
    try {
      const held = this.#held();
      if (held >= this.#bytes) return;
      const { bavail, bsize } = statfsSync(dirname(this.#path));
      const missing = Math.min(this.#bytes, Math.floor((bavail * bsize + held) * LARGEST_SHARE)) - held;
      // A file system that compresses would give zeros no room.
      if (missing > 0) appendFileSync(this.#path, randomBytes(missing), { mode: 0o600 });
    } catch {
      // The store works without it, and it is filled when the store is next opened.
    }
  }

  /** Runs `work`. If that finds the disk full, gives up to `bytes` of the reserve back and runs it once more. */
  async spendOn<T>(work: () => Promise<T>, bytes: number = Number.POSITIVE_INFINITY): Promise<T> {
    try {
      return await work();
    } catch (error) {
      const held = codeOf(error) === "disk_full" ? this.#held() : 0;
      if (held === 0) throw error;
      truncateSync(this.#path, Math.max(0, held - bytes));
      return work();
    }
  }

  #held(): number {
    return statSync(this.#path, { throwIfNoEntry: false })?.size ?? 0;
  }
}
