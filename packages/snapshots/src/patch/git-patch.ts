import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import type { Pace } from "../pace.ts";
import { readContents } from "../store/contents.ts";
import type { Objects } from "../store/objects.ts";
import type { Edit, Entry } from "../store/trees.ts";
import { literalHunk } from "./binary.ts";
import { textHunks } from "./text.ts";

/** A larger file is written as binary, which needs no more memory than one piece. */
const MAX_TEXT_BYTES = 8 * 2 ** 20;

/** Git knows no folders, and of a mode only whether the owner may run the file. */
export async function* gitPatch(objects: Objects, edit: Edit, pace: Pace): AsyncGenerator<string> {
  const { path } = edit;
  const [before, after] = [edit.before, edit.after].map((entry) => (entry?.kind === "folder" ? undefined : entry));
  if (before && after && before.kind !== after.kind) {
    yield* filePatch(objects, { path, before }, pace);
    yield* filePatch(objects, { path, after }, pace);
  } else if (before?.ref !== after?.ref || modeOf(before) !== modeOf(after)) {
    yield* filePatch(objects, { path, before, after }, pace);
  }
}

async function* filePatch(objects: Objects, { path, before, after }: Edit, pace: Pace): AsyncGenerator<string> {
  const [a, b] = [quote(`a/${path}`), quote(`b/${path}`)];
  const isSameMode = modeOf(before) === modeOf(after);
  yield `diff --git ${a} ${b}\n`;
  if (!before) yield `new file mode ${modeOf(after)}\n`;
  else if (!after) yield `deleted file mode ${modeOf(before)}\n`;
  else if (!isSameMode) yield `old mode ${modeOf(before)}\nnew mode ${modeOf(after)}\n`;
  if (before?.ref === after?.ref) return;

  const ids = `${await blobId(objects, before, pace)}..${await blobId(objects, after, pace)}`;
  yield `index ${ids}${isSameMode ? ` ${modeOf(after)}` : ""}\n`;
  const [old, next] = [textOf(objects, before), textOf(objects, after)];
  if (old === undefined || next === undefined) {
    yield "GIT binary patch\n";
    // The second hunk is for `git apply --reverse`.
    for (const entry of [after, before]) yield* literalHunk(sizeOf(entry), entry ? readContents(objects, entry) : []);
  } else if (old !== next) {
    yield `--- ${before ? a : "/dev/null"}\n+++ ${after ? b : "/dev/null"}\n${textHunks(old, next)}`;
  }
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
  const bytes = Buffer.concat([...readContents(objects, entry)]);
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}

/** Git applies a binary patch only to the file that has this id. */
async function blobId(objects: Objects, entry: Entry | undefined, pace: Pace): Promise<string> {
  if (!entry) return "0".repeat(40);
  const hash = createHash("sha1").update(`blob ${sizeOf(entry)}\0`);
  for (const piece of readContents(objects, entry)) {
    hash.update(piece);
    await pace();
  }
  return hash.digest("hex");
}

function quote(path: string): string {
  const escaped = path.replace(/[^ -~]|["\\]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return escaped === path && !path.includes(" ") ? path : `"${escaped}"`;
}
