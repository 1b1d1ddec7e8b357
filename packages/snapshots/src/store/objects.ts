import { createHash } from "node:crypto";
import { zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { attempt } from "@fairlead/internals";
import { SnapshotError } from "../errors.ts";
import type { Database } from "./database.ts";
import { applyDelta, applyTreeDeltas, makeDelta, makeTreeDelta, newRowsIn } from "./delta.ts";
import { roomBytes } from "./disk.ts";

/** A piece of a file, the list of a large file's pieces, or a folder's entries. The kind is part of the hash. */
export const KINDS = ["piece", "list", "tree"] as const;
export type Kind = (typeof KINDS)[number];

export const MAX_OBJECT_BYTES: number = 128 * 2 ** 20;
/** About what a row and its index entry take, beside the data. */
const ROW_BYTES = 100;
const LARGE_BYTES = 2 ** 20;
const PART_BYTES = 64 * 2 ** 20;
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
  return attempt(() => zstdDecompressSync(packed, { maxOutputLength: MAX_OBJECT_BYTES }));
}

export interface Budget {
  /** What the store may hold in all. */
  capBytes: number;
  /** Leaves a part of the disk free, and commits as it goes. After a failure, what it had added is garbage. */
  sparesDisk?: boolean;
}

/** Bytes by their hash. An object is stored after all that it names. */
export class Objects {
  readonly #db: Database;
  #budget: Budget = { capBytes: 0 };
  #startBytes = 0;
  #roomBytes = 0;
  #addedBytes = 0;
  #committedBytes = 0;

  constructor(db: Database) {
    this.#db = db;
  }

  /** A transaction in which `put` may be used. */
  async adding<T>(budget: Budget, work: () => Promise<T>): Promise<T> {
    this.#budget = budget;
    this.#startBytes = this.#db.usedBytes();
    this.#roomBytes = budget.sparesDisk ? roomBytes(this.#db.path) : Number.POSITIVE_INFINITY;
    this.#addedBytes = this.#committedBytes = 0;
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

  /** `like` names an earlier version of a piece or tree. */
  put(kind: Kind, bytes: Uint8Array, like?: string): string {
    const hash = hashOf(kind, bytes);
    if (this.has(hash)) return hash;
    if (bytes.length > MAX_OBJECT_BYTES) throw new SnapshotError("too_large", "One folder has too many entries");
    const delta =
      like && kind !== "list" && bytes.length >= MIN_DELTA_BYTES ? this.#delta(kind, like, bytes) : undefined;
    const packed = pack(delta?.bytes ?? bytes);
    this.#charge(packed.length + ROW_BYTES);
    this.#db.sql("INSERT INTO objects VALUES (unhex(?), unhex(?), ?)").run(hash, delta?.base ?? null, packed);
    return hash;
  }

  /** Never gives other bytes than were stored. */
  get(kind: Kind, hash: string): Buffer {
    const bytes = this.#load(kind, this.#chain(hash));
    if (bytes) return bytes;
    throw new SnapshotError("damaged", `Object ${hash} in ${this.#db.path} is missing or damaged`);
  }

  /** The object that this one is stored as a delta of, and so needs. */
  baseOf(hash: string): string | undefined {
    const base = this.#db.sql("SELECT lower(hex(base)) AS base FROM objects WHERE hash = unhex(?)").get(hash)?.base;
    return base ? String(base) : undefined;
  }

  /** For a tree that is stored as a delta: what `newRowsIn` gives. Undefined if that cannot be read. */
  newRows(hash: string): string | undefined {
    const packed = this.#db.sql("SELECT packed FROM objects WHERE hash = unhex(?)").get(hash)?.packed;
    const delta = packed instanceof Uint8Array ? unpack(packed) : undefined;
    return delta && attempt(() => newRowsIn(delta));
  }

  #charge(bytes: number): void {
    const [added, { path }, { capBytes, sparesDisk }] = [this.#addedBytes + bytes, this.#db, this.#budget];
    if (this.#startBytes + added > capBytes)
      throw new SnapshotError(
        "store_full",
        `${path} would pass maxStoreBytes (${capBytes}); release snapshots or raise it`,
      );
    if (added > this.#roomBytes) throw new SnapshotError("disk_full", `The disk of ${path} is nearly full`);
    // What is in the log needs as much room again in the main file.
    if (
      sparesDisk &&
      added - this.#committedBytes > Math.min(PART_BYTES, (this.#roomBytes - added) / 2 + LARGE_BYTES)
    ) {
      this.#db.commitPart();
      this.#committedBytes = this.#addedBytes;
    }
    this.#addedBytes = added;
  }

  #delta(kind: Kind, like: string, bytes: Uint8Array): { base: string; bytes: Buffer } | undefined {
    let chain = this.#chain(like);
    // A large folder is worth starting a new chain from the same whole tree.
    if (chain.length > MAX_DELTAS) chain = kind === "tree" ? chain.slice(-1) : [];
    const old = this.#load(kind, chain);
    const delta = old && (kind === "tree" ? makeTreeDelta(old, bytes) : makeDelta(old, bytes));
    return delta && chain[0] ? { base: chain[0].hash, bytes: delta } : undefined;
  }

  /** The object's row, then that of each base. Empty if one is missing. */
  #chain(hash: string): Row[] {
    const chain: Row[] = [];
    for (let at = hash; chain.length <= MAX_DELTAS; ) {
      const row = this.#db.sql("SELECT lower(hex(base)) AS base, packed FROM objects WHERE hash = unhex(?)").get(at);
      if (!(row?.packed instanceof Uint8Array)) break;
      chain.push({ hash: at, packed: row.packed });
      if (!row.base) return chain;
      at = String(row.base);
    }
    return [];
  }

  #load(kind: Kind, chain: readonly Row[]): Buffer | undefined {
    const [whole, ...deltas] = chain.map(({ packed }) => unpack(packed)).reverse();
    if (!whole || !deltas.every((delta) => delta !== undefined)) return undefined;
    const bytes =
      kind === "tree" && deltas.length > 0
        ? applyTreeDeltas(whole, deltas)
        : deltas.reduce<Buffer | undefined>((base, delta) => base && applyDelta(base, delta), whole);
    return bytes && hashOf(kind, bytes) === chain[0]?.hash ? bytes : undefined;
  }
}

interface Row {
  hash: string;
  packed: Uint8Array;
}
