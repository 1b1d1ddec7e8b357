import { isUtf8 } from "node:buffer";
import { createHash, type Hash } from "node:crypto";
import { type NetEdit, toChanges } from "../changes.ts";
import { type PatchRules, readPatchRules } from "../git.ts";
import type { Version } from "../merge.ts";
import type { Pace } from "../pace.ts";
import { below, fromText } from "../paths.ts";
import { readContents } from "../store/contents.ts";
import type { Objects } from "../store/objects.ts";
import type { Entry } from "../store/trees.ts";
import type { Change } from "../types.ts";
import { literalHunk } from "./binary.ts";
import { textHunks } from "./text.ts";

/** A larger file is written as binary, which needs no more memory than one piece. */
const MAX_TEXT_BYTES = 8 * 2 ** 20;

const PLAIN_RULES: PatchRules = { algorithm: "sha1", inLfs: new Set() };

interface Source {
  objects: Objects;
  workspace: string;
  folder: string;
  pace: Pace;
  isForReading: boolean | undefined;
}

interface Patching extends PatchRules {
  objects: Objects;
  pace: Pace;
}

/** Git knows no folders, and of a mode only whether the owner may run the file. It skips the notes that come first. */
export async function* gitPatch(
  edits: readonly NetEdit[],
  { objects, workspace, folder, pace, isForReading }: Source,
): AsyncGenerator<string> {
  for (const change of toChanges(edits)) yield* noteOn(change, quote(below(folder, fromText(change.path))));
  const shown = edits.filter(({ top }) => top === undefined);
  const paths = shown.map(({ path }) => path);
  const patching = { objects, pace, ...(isForReading ? PLAIN_RULES : await readPatchRules(workspace, paths)) };
  for (const edit of shown) {
    const path = below(folder, edit.path);
    const [old, after] = [edit.before, edit.after].map((entry) => (entry?.kind === "folder" ? undefined : entry));
    if (old?.ref && old.ref === after?.ref && modeOf(old) === modeOf(after)) continue;
    const before = old?.kind === "file" && patching.inLfs.has(edit.path) ? await lfsPointer(patching, old) : old;
    if (before && after && before.kind !== after.kind) {
      yield* filePatch(patching, { path, before });
      yield* filePatch(patching, { path, after });
    } else if (before || after)
      yield* filePatch(patching, { path, before: old?.ref === after?.ref ? old : before, after });
  }
}

function* noteOn({ kind, leftOutFiles: count, isUncertain, isLost }: Change, name: string): Generator<string> {
  const notes = [
    count === undefined ? [] : `${kind}${count > 1 ? `, ${count} files` : ""}, not shown here`,
    isLost ? "could not be kept, so it cannot be undone" : [],
    isUncertain ? "uncertain: someone else may have changed it" : [],
  ].flat();
  if (notes.length > 0) yield `# ${name}: ${notes.join("; ")}\n`;
}

async function* filePatch(patching: Patching, { path, before, after }: NetEdit): AsyncGenerator<string> {
  const { objects } = patching;
  const [a, b] = [quote(`a/${path}`), quote(`b/${path}`)];
  const isSameMode = modeOf(before) === modeOf(after);
  yield `diff --git ${a} ${b}\n`;
  if (!before) yield `new file mode ${modeOf(after)}\n`;
  else if (!after) yield `deleted file mode ${modeOf(before)}\n`;
  else if (!isSameMode) yield `old mode ${modeOf(before)}\nnew mode ${modeOf(after)}\n`;
  if (before?.ref === after?.ref) return;

  const ids = `${await blobId(patching, before)}..${await blobId(patching, after)}`;
  yield `index ${ids}${isSameMode ? ` ${modeOf(after)}` : ""}\n`;
  const [old, next] = [textOf(objects, before), textOf(objects, after)];
  if (old === undefined || next === undefined) {
    yield "GIT binary patch\n";
    // The second hunk is for `git apply --reverse`.
    for (const entry of [after, before]) yield* literalHunk(sizeOf(entry), entry ? piecesOf(objects, entry) : []);
  } else if (old !== next) {
    yield `--- ${before ? a : "/dev/null"}\n+++ ${after ? b : "/dev/null"}\n${textHunks(old, next)}`;
  }
}

/** What git makes of a file in LFS before it patches it. An empty file, and one that is a pointer already, stay as they are. */
async function lfsPointer(patching: Patching, file: Version): Promise<Version> {
  const start = "version https://git-lfs.github.com/spec/v1\n";
  if (file.size === 0 || (file.size < 1024 && textOf(patching.objects, file)?.startsWith(start))) return file;
  const bytes = Buffer.from(
    `${start}oid sha256:${await digest(patching, file, createHash("sha256"))}\nsize ${file.size}\n`,
  );
  return { ...file, size: bytes.length, ref: "", bytes };
}

function piecesOf(objects: Objects, version: Version): Iterable<Buffer> {
  return version.bytes ? [version.bytes] : readContents(objects, version);
}

function modeOf(entry: Entry | undefined): string {
  if (!entry) return "";
  return entry.kind === "link" ? "120000" : entry.mode & 0o100 ? "100755" : "100644";
}

function sizeOf(entry: Entry | undefined): number {
  return entry?.kind === "link" ? entry.ref.length : (entry?.size ?? 0);
}

/** Undefined for what must be written as binary. */
function textOf(objects: Objects, entry: Entry | undefined): string | undefined {
  if (!entry) return "";
  if (entry.size > MAX_TEXT_BYTES) return undefined;
  const bytes = Buffer.concat([...piecesOf(objects, entry)]);
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}

/** Git applies a binary patch only to the file that has this id. */
async function blobId(patching: Patching, entry: Entry | undefined): Promise<string> {
  if (!entry) return "0".repeat(patching.algorithm === "sha1" ? 40 : 64);
  return digest(patching, entry, createHash(patching.algorithm).update(`blob ${sizeOf(entry)}\0`));
}

async function digest({ objects, pace }: Patching, entry: Entry, hash: Hash): Promise<string> {
  for (const piece of piecesOf(objects, entry)) {
    hash.update(piece);
    await pace();
  }
  return hash.digest("hex");
}

function quote(path: string): string {
  const escaped = path.replace(/[^ -~]|["\\]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return escaped === path && !path.includes(" ") ? path : `"${escaped}"`;
}
