// An archive is a row of records: a byte for the kind, four for the length, and compressed bytes. The first is the
// manifest. Objects follow, each after all that it names, and carry no hash: the receiver works it out.
import { abortable } from "@fairlead/internals";
import { z } from "zod";
import { SnapshotError } from "../errors.ts";
import type { Pace } from "../pace.ts";
import type { Snapshot } from "../types.ts";
import { decodeList, PIECE_BYTES, piecesOf } from "./contents.ts";
import { type Kind, KINDS, MAX_OBJECT_BYTES, type Objects, pack, unpack } from "./objects.ts";
import { skippedSchema, type Store } from "./store.ts";
import { decodeTree, EMPTY_TREE, hashSchema, inside, readTree } from "./trees.ts";

const FORMAT = 1;
const MANIFEST = 0xf5;
const HEAD_BYTES = 5;
const manifestSchema = z.object({ id: hashSchema, since: hashSchema.optional(), skipped: skippedSchema });

export function* writeArchive(store: Store, id: string, since: string | undefined): Generator<Buffer> {
  const { objects } = store;
  const sent = new Set<string>();

  function* object(kind: Kind, hash: string): Generator<Buffer> {
    if (!sent.has(hash)) yield record(KINDS.indexOf(kind), objects.get(kind, hash));
    sent.add(hash);
  }

  function* tree(hash: string, base: string): Generator<Buffer> {
    if (sent.has(hash) || (hash === base && hash !== EMPTY_TREE)) return;
    const known = readTree(objects, base);
    for (const [name, entry] of readTree(objects, hash)) {
      const old = known.get(name);
      if (entry.kind === "folder") yield* tree(entry.ref, inside(old));
      if (entry.kind !== "file" || (old?.kind === "file" && old.ref === entry.ref)) continue;
      if (old?.kind === "file") for (const piece of piecesOf(objects, old)) sent.add(piece);
      for (const piece of piecesOf(objects, entry)) yield* object("piece", piece);
      if (entry.size > PIECE_BYTES) yield* object("list", entry.ref);
    }
    yield* object("tree", hash);
  }

  const base = since === undefined ? EMPTY_TREE : store.snapshot(since).id;
  yield record(MANIFEST, Buffer.from(JSON.stringify({ format: FORMAT, ...store.snapshot(id), since })));
  yield* tree(id, base);
}

function record(tag: number, bytes: Buffer): Buffer {
  const packed = pack(bytes);
  const head = Buffer.alloc(HEAD_BYTES, tag);
  head.writeUInt32BE(packed.length, 1);
  return Buffer.concat([head, packed]);
}

type Source = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Stores an archive's objects. Call it in a transaction, which a fault must roll back. */
export async function readArchive(store: Store, source: Source, pace: Pace, signal: AbortSignal): Promise<Snapshot> {
  const records = splitRecords(source);
  let snapshot: Snapshot | undefined;
  try {
    for (;;) {
      const { done, value } = await abortable(records.next(), signal);
      if (done) break;
      if (snapshot) addObject(store.objects, value.tag, value.bytes);
      else snapshot = readManifest(store, value.tag, value.bytes);
      await pace();
    }
  } finally {
    // Not awaited: after an abort, the source may never give its next piece.
    records.return(undefined).catch(() => {});
  }
  if (!snapshot || !store.objects.has(snapshot.id)) throw invalid("it ends early");
  readTree(store.objects, snapshot.id);
  return snapshot;
}

function readManifest(store: Store, tag: number, bytes: Buffer): Snapshot {
  let manifest: z.infer<typeof manifestSchema>;
  try {
    const json = z.looseObject({ format: z.int() }).parse(tag === MANIFEST && JSON.parse(bytes.toString()));
    if (json.format > FORMAT) {
      throw new SnapshotError("newer_format", `The archive has format ${json.format}; this release reads ${FORMAT}`);
    }
    manifest = manifestSchema.parse(json);
  } catch (cause) {
    throw cause instanceof SnapshotError ? cause : invalid("it does not start with a manifest", cause);
  }
  if (manifest.since !== undefined) store.snapshot(manifest.since);
  return { id: manifest.id, skipped: manifest.skipped };
}

function addObject(objects: Objects, tag: number, bytes: Buffer): void {
  const kind = KINDS[tag];
  if (!kind || (kind === "piece" && bytes.length > PIECE_BYTES)) throw invalid("a record is no object");
  if (!namedBy(kind, bytes).every((hash) => objects.has(hash))) throw invalid("an object is missing or damaged");
  objects.put(kind, bytes);
}

function namedBy(kind: Kind, bytes: Buffer): string[] {
  if (kind !== "tree") return kind === "list" ? decodeList(bytes) : [];
  try {
    return [...decodeTree(bytes).values()].filter((entry) => entry.kind !== "link").map(({ ref }) => ref);
  } catch (cause) {
    throw invalid("a folder has an entry that is not allowed", cause);
  }
}

async function* splitRecords(source: Source): AsyncGenerator<{ tag: number; bytes: Buffer }, undefined> {
  let tag: number | undefined;
  let part = Buffer.alloc(HEAD_BYTES);
  let filled = 0;
  for await (const chunk of source) {
    if (!(chunk instanceof Uint8Array)) throw invalid("it must come as pieces of type Uint8Array");
    for (let at = 0; at < chunk.length; ) {
      const taken = chunk.subarray(at, at + part.length - filled);
      part.set(taken, filled);
      at += taken.length;
      filled += taken.length;
      if (filled < part.length) break;
      filled = 0;
      if (tag === undefined) {
        const length = part.readUInt32BE(1);
        if (length === 0 || length > MAX_OBJECT_BYTES) throw invalid(`a record claims ${length} bytes`);
        [tag, part] = [part.readUInt8(0), Buffer.allocUnsafe(length)];
        continue;
      }
      const bytes = unpack(part);
      if (!bytes) throw invalid("a record is damaged");
      yield { tag, bytes };
      [tag, part] = [undefined, Buffer.alloc(HEAD_BYTES)];
    }
  }
  if (tag !== undefined || filled > 0) throw invalid("it ends early");
}

function invalid(reason: string, cause?: unknown): SnapshotError {
  return new SnapshotError("invalid_archive", `Not a whole archive of a snapshot: ${reason}`, { cause });
}
