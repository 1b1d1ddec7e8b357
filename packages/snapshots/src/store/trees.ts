import { z } from "zod";
import { SnapshotError } from "../errors.ts";
import { below, isGit } from "../paths.ts";
import { hashOf, type Objects } from "./objects.ts";

export interface Entry {
  kind: "file" | "link" | "folder";
  /** Permission bits; 0 for a link. */
  mode: number;
  /** 0 unless it is a file. */
  size: number;
  /** The hash of a file's contents or a folder's tree, or a link's target. */
  ref: string;
}

/** A folder's entries, in the order of their names. */
export type Tree = ReadonlyMap<string, Entry>;

export const hashSchema: z.ZodString = z.string().regex(/^[0-9a-f]{64}$/);
const bytesSchema = z.string().refine((text) => /^[^\u0100-\uffff]+$/.test(text) && !text.includes("\0"));
const nameSchema = bytesSchema.refine((name) => !/^\.\.?$|\//.test(name) && !isGit(name));
const modeSchema = z.int().min(0).max(0o7777);
const rowsSchema = z
  .array(
    z.union([
      z.tuple([nameSchema, z.enum(["file", "folder"]), modeSchema, z.int().min(0), hashSchema]),
      z.tuple([nameSchema, z.literal("link"), z.literal(0), z.literal(0), bytesSchema]),
    ]),
  )
  .refine((rows) => rows.every(([name], index) => (rows[index - 1]?.[0] ?? "") < name));

export function encodeTree(tree: Tree): Buffer {
  const rows = Array.from(tree, ([name, { kind, mode, size, ref }]) => [name, kind, mode, size, ref]);
  return Buffer.from(JSON.stringify(rows), "latin1");
}

export const EMPTY_TREE: string = hashOf("tree", encodeTree(new Map()));

/** Refuses any name that could lead out of its folder or into `.git`, since a tree may come from another machine. */
export function decodeTree(bytes: Buffer): Tree {
  try {
    const rows = rowsSchema.parse(JSON.parse(bytes.toString("latin1")));
    return new Map(rows.map(([name, kind, mode, size, ref]) => [name, { kind, mode, size, ref }]));
  } catch (cause) {
    throw new SnapshotError("damaged", "A folder of the snapshot has an entry that is not allowed", { cause });
  }
}

export function readTree(objects: Objects, hash: string): Tree {
  return hash === EMPTY_TREE ? new Map() : decodeTree(objects.get("tree", hash));
}

/** The tree of what is in an entry, which is empty for anything but a folder. */
export function inside(entry: Entry | undefined): string {
  return entry?.kind === "folder" ? entry.ref : EMPTY_TREE;
}

/** Two folders are the same whatever is in them. */
export function isSame(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.kind === b?.kind && a?.mode === b?.mode && (a?.kind === "folder" || a?.ref === b?.ref);
}

/** Looks paths up in one snapshot, and reads each of its trees once. */
export function finder(objects: Objects, id: string): (path: string) => Entry | undefined {
  const trees = new Map<string, Tree>();
  return (path) => {
    let entry: Entry | undefined = { kind: "folder", mode: 0, size: 0, ref: id };
    for (const name of path.split("/")) {
      const hash = inside(entry);
      const tree = trees.get(hash) ?? readTree(objects, hash);
      trees.set(hash, tree);
      entry = tree.get(name);
    }
    return entry;
  };
}

export interface Edit {
  path: string;
  before?: Entry | undefined;
  after?: Entry | undefined;
}

export function byPath(a: Edit, b: Edit): number {
  return a.path < b.path ? -1 : 1;
}

/** Each path that differs, a folder before what is in it. Equal folders are not read. */
export function* compare(objects: Objects, from: string, to: string, folder = ""): Generator<Edit> {
  if (from === to) return;
  const [old, next] = [readTree(objects, from), readTree(objects, to)];
  for (const name of [...new Set([...old.keys(), ...next.keys()])].sort()) {
    const edit = { path: below(folder, name), before: old.get(name), after: next.get(name) };
    if (!isSame(edit.before, edit.after)) yield edit;
    yield* compare(objects, inside(edit.before), inside(edit.after), edit.path);
  }
}
