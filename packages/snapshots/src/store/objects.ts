import { createHash } from "node:crypto";
import { zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { SnapshotError } from "../errors.ts";
import type { Database } from "./database.ts";

/** A piece of a file, the list of a large file's pieces, or a folder's entries. The kind is part of the hash. */
export const KINDS = ["piece", "list", "tree"] as const;
export type Kind = (typeof KINDS)[number];

export const MAX_OBJECT_BYTES: number = 128 * 2 ** 20;
/** About what a row and its index entry take, beside the data. */
const ROW_BYTES = 100;

export function hashOf(kind: Kind, bytes: Uint8Array): string {
  return createHash("sha256").update(`${kind}\0`).update(bytes).digest("hex");
}

export function pack(bytes: Uint8Array): Buffer {
  return zstdCompressSync(bytes, { chunkSize: bytes.length + 1024 });
}

/** Undefined if the bytes are not what `pack` gives. */
export function unpack(packed: Uint8Array): Buffer | undefined {
  try {
    return zstdDecompressSync(packed, { maxOutputLength: MAX_OBJECT_BYTES });
  } catch {
    return undefined;
  }
}

/** Bytes by their hash. An object is stored after all that it names, so having one means having all below it. */
export class Objects {
  readonly #db: Database;
  #capBytes = 0;
  #roomBytes = 0;

  constructor(db: Database) {
    this.#db = db;
  }

  /** A transaction in which `put` may fill the store up to `capBytes`. */
  adding<T>(capBytes: number, work: () => Promise<T>): Promise<T> {
    return this.#db.transaction(() => {
      this.#capBytes = capBytes;
      this.#roomBytes = capBytes - this.#db.usedBytes();
      return work();
    });
  }

  has(hash: string): boolean {
    return this.#db.sql("SELECT 1 FROM objects WHERE hash = unhex(?)").get(hash) !== undefined;
  }

  put(kind: Kind, bytes: Uint8Array): string {
    const hash = hashOf(kind, bytes);
    if (this.has(hash)) return hash;
    if (bytes.length > MAX_OBJECT_BYTES) throw new SnapshotError("too_large", "One folder has too many entries");
    const packed = pack(bytes);
    this.#roomBytes -= packed.length + ROW_BYTES;
    if (this.#roomBytes < 0) {
      const limit = `maxStoreBytes (${this.#capBytes})`;
      throw new SnapshotError("store_full", `${this.#db.path} would pass ${limit}; release snapshots or raise it`);
    }
    this.#db.sql("INSERT INTO objects VALUES (unhex(?), ?)").run(hash, packed);
    return hash;
  }

  /** Never gives other bytes than were stored. */
  get(kind: Kind, hash: string): Buffer {
    const packed = this.#db.sql("SELECT packed FROM objects WHERE hash = unhex(?)").get(hash)?.packed;
    const bytes = packed instanceof Uint8Array ? unpack(packed) : undefined;
    if (bytes && hashOf(kind, bytes) === hash) return bytes;
    throw new SnapshotError("damaged", `Object ${hash} in ${this.#db.path} is ${packed ? "damaged" : "missing"}`);
  }
}
