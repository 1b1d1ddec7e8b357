import type { Stats } from "node:fs";
import { z } from "zod";
import { SnapshotError } from "../errors.ts";
import { below, comparePaths, isGit } from "../paths.ts";
import { hashOf, type Objects } from "./objects.ts";

export interface Entry {
  kind: "file" | "link" | "folder";
  /** Permission bits; 0 for a link. */
  mode: number;
  /** 0 unless it is a file. */
  size: number;
  /** The hash of a file's contents or a folder's tree, or a link's target. Empty for what has not been read. */
  ref: string;
  /** Only in a list of edits: tells a file from all others on its disk, under whatever name. */
  inode?: string | undefined;
  /** Only in a list of edits. */
  mtimeMs?: number | undefined;
  /** For a file that has not been read: the name under which it is kept, if it is. */
  kept?: string | undefined;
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
    return toTree(rowsSchema.parse(JSON.parse(bytes.toString("latin1"))));
  } catch (cause) {
    throw new SnapshotError("damaged", "A folder of the snapshot has an entry that is not allowed", { cause });
  }
}

/** A tree was checked when it came into the store, and its hash says that it is still the same. */
export function readTree(objects: Objects, hash: string): Tree {
  return toTree(hash === EMPTY_TREE ? [] : (JSON.parse(objects.get("tree", hash).toString("latin1")) as Rows));
}

/** The end of a file's or folder's row. No name can pass for one, since its quotes are escaped. */
const ROW_WITH_REF = /"(file|folder)",(\d+),(\d+),"([0-9a-f]{64})"/g;

/** For a tree that is stored as a delta: at least the files and folders that its base lacks. */
export function entriesBeyondBase(objects: Objects, hash: string): Iterable<Entry> {
  const rows = objects.newRows(hash);
  if (rows === undefined) return readTree(objects, hash).values();
  return Array.from(rows.matchAll(ROW_WITH_REF), ([, kind, mode, size, ref = ""]) => ({
    kind: kind as Entry["kind"],
    mode: Number(mode),
    size: Number(size),
    ref,
  }));
}

type Rows = z.infer<typeof rowsSchema>;

function toTree(rows: Rows): Tree {
  return new Map(rows.map(([name, kind, mode, size, ref]) => [name, { kind, mode, size, ref }]));
}

/** The tree of what is in an entry, which is empty for anything but a folder. */
export function inside(entry: Entry | undefined): string {
  return entry?.kind === "folder" ? entry.ref : EMPTY_TREE;
}

/** Two folders are the same whatever is in them. */
export function isSame(a: Entry | undefined, b: Entry | undefined): boolean {
  if (!a || !b || a.kind !== b.kind || a.mode !== b.mode) return a === b;
  return a.kind === "folder" || (a.ref && b.ref ? a.ref === b.ref : isSameFile(a, b));
}

/** Whether these are one file, which was not written in between. */
export function isSameFile(a: Entry, b: Entry): boolean {
  return a.inode !== undefined && a.inode === b.inode && a.size === b.size && a.mtimeMs === b.mtimeMs;
}

/** As `isSame`, but a file that has not been read also matches a copy that has its size and time. */
export function isAlike(a: Entry | undefined, b: Entry | undefined): boolean {
  if (a?.kind !== "file" || b?.kind !== "file" || (a.ref && b.ref)) return isSame(a, b);
  // Node sets a time to the microsecond, give or take one.
  return (
    a.mode === b.mode && a.size === b.size && Math.abs((a.mtimeMs ?? Number.NaN) - (b.mtimeMs ?? Number.NaN)) < 0.003
  );
}

/** Stands for what is known only to have been there. */
export const UNSEEN: Entry = { kind: "file", mode: 0, size: 0, ref: "" };

export function isUnseen(entry: Entry | undefined): boolean {
  return isUnread(entry) && entry?.inode === undefined;
}

export function isUnread(entry: Entry | undefined): boolean {
  return entry?.kind === "file" && entry.ref === "";
}

export function entryOf(stats: Stats): Entry {
  const { mode, size, mtimeMs } = stats;
  if (stats.isDirectory()) return { kind: "folder", mode: mode & 0o7777, size: 0, ref: "" };
  return { kind: "file", mode: mode & 0o7777, size, ref: "", inode: inodeOf(stats), mtimeMs };
}

/** The number alone would not do, since those are used again. */
export function inodeOf({ ino, birthtimeMs }: Stats): string {
  return `${ino}.${Math.floor(birthtimeMs)}`;
}

/** Equal for two entries just when `isSameFile` is true. */
export function keyOf({ inode, size, mtimeMs }: Entry): string {
  return `${inode} ${size} ${mtimeMs}`;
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
  /** If snapshots leave the path out: the folder above it that they leave out, or the path itself. */
  top?: string | undefined;
  /** Someone else may have made it. */
  isUncertain?: true | undefined;
  /** What was there before could not be kept. */
  isLost?: true | undefined;
  /** In a plan: it overwrites what someone else has written. */
  isForced?: true | undefined;
  /** A restore made it. */
  isPlanned?: true | undefined;
}

export function byPath(a: { path: string }, b: { path: string }): number {
  return comparePaths(a.path, b.path);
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

/** Stores the tree that has one side of these edits in place of what `base` has there. They are sorted by path. */
export function overlay(
  objects: Objects,
  base: string,
  edits: readonly Edit[],
  side: "before" | "after",
  depth = 0,
): string {
  if (edits.length === 0) return base;
  const tree = new Map(readTree(objects, base));
  for (const [name, group] of Map.groupBy(edits, ({ path }) => path.split("/", depth + 1)[depth] ?? "")) {
    const own = group[0]?.path.split("/").length === depth + 1 ? group[0] : undefined;
    const [old, wanted] = [tree.get(name), own ? own[side] : tree.get(name)];
    const inner = group.filter((edit) => edit !== own);
    const ref = wanted && wanted.kind !== "folder" ? EMPTY_TREE : overlay(objects, inside(old), inner, side, depth + 1);
    // A folder stays for as long as anyone has something in it.
    if (wanted?.kind === "folder" || ref !== EMPTY_TREE) {
      if (ref === EMPTY_TREE) objects.put("tree", encodeTree(new Map()));
      const mode = [wanted, old].find((entry) => entry?.kind === "folder")?.mode ?? 0o755;
      tree.set(name, { kind: "folder", mode, size: 0, ref });
    } else if (wanted) tree.set(name, wanted);
    else tree.delete(name);
  }
  return objects.put("tree", encodeTree(new Map([...tree].sort(([a], [b]) => (a < b ? -1 : 1)))), base);
}
