import { createHash } from "node:crypto";
import { zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { SnapshotError } from "../errors.ts";
import type { Database } from "./database.ts";
import { applyDelta, makeDelta } from "./delta.ts";

/** A piece of a file, the list of a large file's pieces, or a folder's entries. The kind is part of the hash. */
export const KINDS = ["piece", "list", "tree"] as const;
export type Kind = (typeof KINDS)[number];

export const MAX_OBJECT_BYTES: number = 128 * 2 ** 20;
/** About what a row and its index entry take, beside the data. */
const ROW_BYTES = 100;
const LARGE_BYTES = 2 ** 20;
const MIN_DELTA_BYTES = 2048;
/** The longest chain of deltas, which bounds the cost of a read. */
const MAX_DELTAS = 15;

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
  #startBytes = 0;
  #addedBytes = 0;

  constructor(db: Database) {
    this.#db = db;
  }

  /** A transaction in which `put` may fill the store up to `capBytes`. */
  async adding<T>(capBytes: number, work: () => Promise<T>): Promise<T> {
    this.#capBytes = capBytes;
    this.#startBytes = this.#db.usedBytes();
    this.#addedBytes = 0;
    try {
      return await this.#db.transaction(work);
    } finally {
      // The write-ahead log keeps the size of its last transaction, even of one that was rolled back.
      if (this.#addedBytes > LARGE_BYTES) this.#db.shrink();
    }
  }

  has(hash: string): boolean {
    return this.#db.sql("SELECT 1 FROM objects WHERE hash = unhex(?)").get(hash) !== undefined;
  }

  /** `like` names an earlier version of a piece. */
  put(kind: Kind, bytes: Uint8Array, like?: string): string {
    const hash = hashOf(kind, bytes);
    if (this.has(hash)) return hash;
    if (bytes.length > MAX_OBJECT_BYTES) throw new SnapshotError("too_large", "One folder has too many entries");
    const delta = kind === "piece" && like ? this.#delta(like, bytes) : undefined;
    const packed = pack(delta ?? bytes);
    this.#addedBytes += packed.length + ROW_BYTES;
    if (this.#startBytes + this.#addedBytes > this.#capBytes) {
      const limit = `maxStoreBytes (${this.#capBytes})`;
      throw new SnapshotError("store_full", `${this.#db.path} would pass ${limit}; release snapshots or raise it`);
    }
    this.#db.sql("INSERT INTO objects VALUES (unhex(?), unhex(?), ?)").run(hash, delta && like ? like : null, packed);
    return hash;
  }

  /** Never gives other bytes than were stored. */
  get(kind: Kind, hash: string): Buffer {
    const bytes = this.#load(hash, MAX_DELTAS);
    if (bytes && hashOf(kind, bytes) === hash) return bytes;
    throw new SnapshotError("damaged", `Object ${hash} in ${this.#db.path} is missing or damaged`);
  }

  /** The piece that this one is stored as a delta of, and so needs. */
  baseOf(hash: string): string | undefined {
    const base = this.#db.sql("SELECT lower(hex(base)) AS base FROM objects WHERE hash = unhex(?)").get(hash)?.base;
    return base ? String(base) : undefined;
  }

  #delta(like: string, bytes: Uint8Array): Buffer | undefined {
    const base = bytes.length >= MIN_DELTA_BYTES ? this.#load(like, MAX_DELTAS - 1) : undefined;
    return base && hashOf("piece", base) === like ? makeDelta(base, bytes) : undefined;
  }

  /** Undefined if the object cannot be had within that many deltas. */
  #load(hash: string, deltas: number): Buffer | undefined {
    const row = this.#db.sql("SELECT lower(hex(base)) AS base, packed FROM objects WHERE hash = unhex(?)").get(hash);
    const stored = row?.packed instanceof Uint8Array ? unpack(row.packed) : undefined;
    if (!stored || !row?.base) return stored;
    const base = deltas > 0 ? this.#load(String(row.base), deltas - 1) : undefined;
    return base && applyDelta(base, stored);
  }
}
