import { closeSync, constants, openSync, readSync, writeSync } from "node:fs";
import { crc32 } from "node:zlib";
import { codeOf } from "@fairlead/internals";
import { OutboxError } from "../errors.ts";
import type { StoredRow } from "../core/backend.ts";

/** A log's slot lies at its id, and holds its head and then a checksum. */
const SLOT_BYTES = 12;
const HEAD_BYTES = 8;

type Mark = Pick<StoredRow, "id" | "createdAt" | "head">;

/**
 * How far each log has been committed, in a file beside the database. SQLite takes damage in its write-ahead log for
 * the end of that log, and silently forgets the later commits; this file remembers that they were made.
 *
 * It is written after a commit is synced, and is never synced itself. So it may lag, but is never ahead of a sound database.
 */
export class Heads {
  readonly #database: string;
  readonly #path: string;
  #fd: number | undefined;

  constructor(database: string) {
    this.#database = database;
    this.#path = `${database}-heads`;
  }

  note(mark: Mark): void {
    try {
      this.#fd ??= openSync(this.#path, constants.O_WRONLY | constants.O_CREAT, 0o600);
      writeSync(this.#fd, encode(mark), 0, SLOT_BYTES, mark.id * SLOT_BYTES);
    } catch {
      // The commit stands, and a mark that lags is allowed.
    }
  }

  /** Throws if the log once had more records. Call it while holding the database's write lock. */
  check(log: StoredRow): void {
    const slot = this.#read(log.id);
    const head = slot.readDoubleLE();
    if (head <= log.head || !slot.equals(encode({ ...log, head }))) return;
    throw new OutboxError(
      "damaged",
      `The store at ${this.#database} has lost the last ${head - log.head} of the ${head} records of "${log.name}": ` +
        `its -wal file was damaged or removed, or it is an older copy. Going on may repeat what they recorded; ` +
        `to do so all the same, delete ${this.#path}`,
    );
  }

  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
  }

  /** Opens the file anew, so that deleting it takes effect in a process that is running. */
  #read(id: number): Buffer {
    const slot = Buffer.alloc(SLOT_BYTES);
    let fd: number | undefined;
    try {
      fd = openSync(this.#path, "r");
      readSync(fd, slot, 0, SLOT_BYTES, id * SLOT_BYTES);
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
    return slot;
  }
}

/** The checksum covers the log's creation time, so a slot that was left by another database means nothing. */
function encode({ createdAt, head }: Mark): Buffer {
  const slot = Buffer.allocUnsafe(SLOT_BYTES);
  slot.writeDoubleLE(head);
  slot.writeUInt32LE(crc32(`${createdAt} ${head}`), HEAD_BYTES);
  return slot;
}
