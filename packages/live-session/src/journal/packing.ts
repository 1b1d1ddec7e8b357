// How the entries that a checkpoint or a result adds to the transcript are stored. They repeat what the records before
// them hold, so each such long text is replaced by null, and the record's `shared` list says where to find it. What is
// left looks much like the last checkpoint, so it is deflated with that as the dictionary, into `deflated`.
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { parseExactly } from "@fairlead/internals";
import { z } from "zod";
import type { JournalRecord, RecordOf } from "./records.ts";

/** A shorter text takes about as much room as a reference to it. */
const SHORTEST_SHARED_CHARS = 100;
/** References reach back to the last checkpoint, and no further than this. Readers rely on it, so it cannot grow. */
const FARTHEST_RECORDS = 1024;

/** Deflating blocks the process, so more than this is stored as it is. */
const LONGEST_DEFLATED_BYTES = 256 * 1024;

const pathSchema = z.array(z.union([z.string(), z.int()]));
/** The place of the null among the entries, how many records back the text is, and its place in that record. */
const referencesSchema = z.array(z.tuple([pathSchema, z.int().positive(), pathSchema]));
const inflatedSchema = z.tuple([z.array(z.unknown()), referencesSchema]);
type Path = z.infer<typeof pathSchema>;

/** Must be given each record that is written, in order. */
export class Packer {
  readonly #places = new Map<string, { seq: number; path: Path }>();
  #oldestSeq = 0;
  #dictionary: Buffer | undefined;

  /** The record as it is to be stored. */
  pack(record: JournalRecord, seq: number): object {
    if (seq - this.#oldestSeq >= FARTHEST_RECORDS) this.#forget(seq);
    if (!holdsTranscript(record)) {
      if (!isNestedCall(record)) replaceTexts(record, [], (text, path) => this.#places.set(text, { seq, path }));
      return record;
    }
    const change = record.type === "result" ? record.transcript : (record as RecordOf<"checkpoint">);
    const fields = change?.append.length ? this.#packEntries(change.append, seq) : undefined;
    this.#forget(seq);
    if (!fields) return record;
    return record.type === "result" ? { ...record, transcript: { ...change, ...fields } } : { ...record, ...fields };
  }

  #packEntries(entries: unknown[], seq: number): object {
    const shared: z.infer<typeof referencesSchema> = [];
    const append = replaceTexts(entries, [], (text, path) => {
      const source = this.#places.get(text);
      if (source) shared.push([path, seq - source.seq, source.path]);
      return source ? null : text;
    });
    const bytes = Buffer.from(JSON.stringify([append, shared]));
    if (bytes.length > LONGEST_DEFLATED_BYTES) return { append, shared };
    const deflated = deflateRawSync(bytes, { dictionary: this.#dictionary }).toString("base64");
    this.#dictionary = bytes;
    return { append: [], deflated };
  }

  #forget(seq: number): void {
    this.#places.clear();
    this.#oldestSeq = seq;
  }
}

/** Must be given each record that is read, in order, as it was stored. */
export class Unpacker {
  /** By `seq`. */
  readonly #recent = new Map<number, unknown>();
  /** A new host writes without a dictionary at first. Inflating such a record with one does no harm. */
  #dictionary: Buffer | undefined;

  /** Makes the record whole, in place. Throws if it cannot. */
  unpack(stored: unknown, seq: number): void {
    if (holdsTranscript(stored)) {
      this.#unpackEntries(child(stored, "transcript") ?? stored, seq);
      return this.#recent.clear();
    }
    this.#recent.delete(seq - FARTHEST_RECORDS);
    if (!isNestedCall(stored)) this.#recent.set(seq, stored);
  }

  #unpackEntries(change: unknown, seq: number): void {
    const deflated = child(change, "deflated");
    if (typeof deflated === "string") {
      const options = { dictionary: this.#dictionary, maxOutputLength: LONGEST_DEFLATED_BYTES };
      this.#dictionary = inflateRawSync(Buffer.from(deflated, "base64"), options);
      const [append, shared] = inflatedSchema.parse(parseExactly(this.#dictionary.toString()));
      Object.assign(change as object, { append, shared });
    }
    for (const [to, back, from] of referencesSchema.parse(child(change, "shared") ?? [])) {
      const text = from.reduce(child, this.#recent.get(seq - back));
      const [holder, key = ""] = [to.slice(0, -1).reduce(child, child(change, "append")), to.at(-1)];
      if (typeof text !== "string" || child(holder, key) !== null) throw new Error("A shared text is missing");
      Object.defineProperty(holder, key, { value: text });
    }
  }
}

function holdsTranscript(record: unknown): boolean {
  const type = child(record, "type");
  return type === "checkpoint" || type === "result";
}

/** No transcript holds the calls that tools make. */
function isNestedCall(record: unknown): boolean {
  return child(record, "parentCallId") !== undefined;
}

/** A copy of `value` with what `replace` gives for each long text. */
function replaceTexts(value: unknown, path: Path, replace: (text: string, path: Path) => unknown): unknown {
  if (typeof value === "string") return value.length < SHORTEST_SHARED_CHARS ? value : replace(value, path.slice());
  if (typeof value !== "object" || value === null) return value;
  const visit = (item: unknown, key: string | number): unknown => {
    path.push(key);
    const replaced = replaceTexts(item, path, replace);
    path.pop();
    return replaced;
  };
  if (Array.isArray(value)) return value.map(visit);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, visit(item, key)]));
}

function child(value: unknown, key: string | number): unknown {
  return typeof value === "object" && value !== null ? Object.getOwnPropertyDescriptor(value, key)?.value : undefined;
}
