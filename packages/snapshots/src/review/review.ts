// What steps changed, file by file, as a code review shows it.
import { hash } from "node:crypto";
import { closeSync, readFileSync } from "node:fs";
import { type NetEdit, toChanges } from "../changes.ts";
import { OpenFolders } from "../folder.ts";
import type { Version } from "../merge.ts";
import type { Pace } from "../pace.ts";
import { splitLines } from "../patch/text.ts";
import { fromText, isCovered, nameOf, toText } from "../paths.ts";
import { lookAt } from "../scan/look.ts";
import { readWhole } from "../store/contents.ts";
import type { Objects } from "../store/objects.ts";
import type { Change, ProposedEdit, ReviewedFile, ReviewOptions } from "../types.ts";
import { decode, diffFile, MAX_READ_BYTES } from "./file-diff.ts";

/** What a file counts for at least, against `maxBytes`. */
const BYTES_PER_FILE = 8192;
/** Beyond these, only a file that is unchanged is found as moved. */
const [MAX_COMPARED_PAIRS, MAX_COMPARED_BYTES] = [10_000, 8 * 2 ** 20];
/** The share of its lines that a moved file keeps at least. Git asks for the same. */
const MIN_LIKENESS = 0.5;

interface Pair {
  change: Change & Pick<ReviewedFile, "movedFrom">;
  before: Version | undefined;
  after: Version | undefined;
}

export async function review(
  objects: Objects,
  edits: readonly NetEdit[],
  { path, maxBytes = Number.POSITIVE_INFINITY, context, pace }: ReviewOptions & { pace: Pace },
): Promise<ReviewedFile[]> {
  const chains = Map.groupBy(edits, (edit) => toText(edit.path));
  const leaf = (version: Version | undefined): Version | undefined =>
    version?.kind === "folder" ? undefined : version;
  const pairs = toChanges(edits).map((change): Pair => {
    const chain = change.leftOutFiles === undefined ? chains.get(change.path) : undefined;
    return { change, before: leaf(chain?.[0]?.before), after: leaf(chain?.at(-1)?.after) };
  });
  const files: ReviewedFile[] = [];
  let room = maxBytes;
  for (const pair of await joinMoves(objects, pairs, pace)) {
    const { change, before, after } = pair;
    // A name that is not UTF-8 has lone surrogates, which no URL can carry.
    if (path !== undefined && change.path !== path && change.path.toWellFormed() !== path) continue;
    const versions = [before, after].map(
      (side) => side && `${side.mode} ${side.bytes ? hash("sha1", side.bytes) : side.ref}`,
    );
    const version = hash("sha1", versions.join()).slice(0, 12);
    const bytes = Math.max(BYTES_PER_FILE, (before?.size ?? 0) + (after?.size ?? 0));
    if (bytes > room) files.push({ ...change, version });
    else {
      room -= bytes;
      files.push({ ...change, version, ...compare(objects, pair, context) });
      await pace();
    }
  }
  return files;
}

/** Undefined if the file lies where snapshots may not look, or is no text. */
export function reviewEdit(
  { workspace, excluded }: { workspace: string; excluded: ReadonlySet<string> },
  edit: ProposedEdit,
): ReviewedFile | undefined {
  const path = fromText(edit.path);
  if (path.split("/").some((name) => /^\.{0,2}$/.test(name)) || isCovered(path, excluded)) return undefined;
  using folders = new OpenFolders(workspace);
  const found = lookAt(folders, path);
  // A link on the way is not followed, so the file may well exist.
  const isUnknown = path.split("/").some((_name, at, names) => {
    return at > 0 && (lookAt(folders, names.slice(0, at).join("/"))?.entry.kind ?? "folder") !== "folder";
  });
  if (isUnknown || (found && (!found.stats?.isFile() || found.entry.size > MAX_READ_BYTES))) return undefined;
  const fd = found && folders.openFile(path);
  let old: string | undefined = "";
  try {
    if (fd !== undefined) old = decode(readFileSync(fd))?.text;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
  const [next, oldText] = [edit.newText, edit.oldText].map((text) => text?.replaceAll("\r\n", "\n"));
  const around = oldText === undefined ? ["", ""] : old?.split(oldText, 3);
  if (old === undefined || around?.length !== 2) return undefined;
  const sides = [found && Buffer.from(old), Buffer.from(around.join(next))];
  return { path: edit.path, kind: found ? "changed" : "added", version: "", ...counted(diffFile(edit.path, sides)) };
}

function compare(
  objects: Objects,
  { change, before, after }: Pair,
  context: number | undefined,
): Partial<ReviewedFile> {
  const only = (note: string): Partial<ReviewedFile> => ({ diff: { hunks: [], notes: [note] } });
  const { leftOutFiles: count } = change;
  if (count !== undefined) return only(`Ignored or large, so not shown${count > 1 ? `: ${count} files` : ""}`);
  if (!before && !after) return only("A folder");
  if (![before, after].every((side) => !side || isReadable(side))) return only("Too large to show");
  const found = diffFile(change.path, [read(objects, before), read(objects, after)], context);
  if (before?.kind === "link" || after?.kind === "link")
    found.notes.push(
      before && after && before.kind !== after.kind ? `It was a ${before.kind}, and is a ${after.kind}` : "A link",
    );
  else if (before && after && before.mode !== after.mode)
    found.notes.push(`The mode changed from ${before.mode.toString(8)} to ${after.mode.toString(8)}`);
  return counted(found);
}

function counted({ isBinary, ...diff }: ReturnType<typeof diffFile>): Partial<ReviewedFile> {
  const count = (sign: string): number =>
    diff.hunks.reduce((sum, { lines }) => sum + lines.filter((line) => line[0] === sign).length, 0);
  return isBinary ? { diff } : { added: count("+"), removed: count("-"), diff };
}

function isReadable({ ref, bytes, size }: Version): boolean {
  return (ref !== "" || bytes !== undefined) && size <= MAX_READ_BYTES;
}

function read(objects: Objects, version: Version | undefined): Buffer | undefined {
  return version && (version.bytes ?? readWhole(objects, version));
}

/** Makes one change of a removed file and an added one that is the same, or much the same. */
async function joinMoves(objects: Objects, pairs: Pair[], pace: Pace): Promise<Pair[]> {
  const sideOf = ({ before, after }: Pair): Version => (before ?? after) as Version;
  const isCandidate = (pair: Pair, kind: Change["kind"]): boolean =>
    pair.change.kind === kind && (pair.before ?? pair.after)?.kind === "file" && sideOf(pair).size > 0;
  const gone = new Set(pairs.filter((pair) => isCandidate(pair, "removed")));
  const come = new Set(gone.size > 0 ? pairs.filter((pair) => isCandidate(pair, "added")) : []);
  const moved = new Set<Pair>();
  const join = (from: Pair, to: Pair): void => {
    if (!gone.has(from) || !come.delete(to)) return;
    gone.delete(from);
    moved.add(from);
    to.before = from.before;
    to.change = { ...to.change, kind: "changed", movedFrom: from.change.path };
  };

  // Among files that are the same, one that has kept its name comes first.
  for (const keyOf of [(pair: Pair) => sideOf(pair).ref + nameOf(pair.change.path), (pair: Pair) => sideOf(pair).ref]) {
    const alike = Map.groupBy(gone, keyOf);
    for (const to of come) {
      const from = sideOf(to).ref ? alike.get(keyOf(to))?.shift() : undefined;
      if (from) join(from, to);
    }
  }

  const rest = [...gone, ...come].filter((pair) => isReadable(sideOf(pair)));
  const bytes = rest.reduce((sum, pair) => sum + sideOf(pair).size, 0);
  const count = gone.size * come.size;
  if (count > 0 && count <= MAX_COMPARED_PAIRS && bytes <= MAX_COMPARED_BYTES) {
    const linesOf = (pair: Pair): string[] => splitLines(decode(read(objects, sideOf(pair)) as Buffer)?.text ?? "");
    const lines = new Map(rest.map((pair) => [pair, new Set(linesOf(pair).filter((line) => line.trim()))]));
    const matches: { from: Pair; to: Pair; likeness: number }[] = [];
    for (const from of gone) {
      for (const to of come) {
        const [old = new Set<string>(), next = new Set<string>()] = [lines.get(from), lines.get(to)];
        const likeness = [...old].filter((line) => next.has(line)).length / Math.max(old.size, next.size);
        if (likeness >= MIN_LIKENESS) matches.push({ from, to, likeness });
      }
      await pace();
    }
    for (const { from, to } of matches.sort((a, b) => b.likeness - a.likeness)) join(from, to);
  }
  return pairs.filter((pair) => !moved.has(pair));
}
