// A list of edits says exactly what one party did, also to what snapshots leave out. It is stored as a list of pieces,
// each of which is JSON.
import { z } from "zod";
import { decodeList, encodeList } from "./contents.ts";
import type { Objects } from "./objects.ts";
import type { Edit, Entry } from "./trees.ts";

const EDITS_PER_PIECE = 2000;

export const entrySchema: z.ZodType<Entry> = z.object({
  kind: z.enum(["file", "link", "folder"]),
  mode: z.int(),
  size: z.int(),
  ref: z.string(),
  inode: z.string().optional(),
  mtimeMs: z.number().optional(),
  kept: z.string().optional(),
});

export function putList(objects: Objects, edits: readonly Edit[]): string {
  const hashes: string[] = [];
  for (let at = 0; at < edits.length; at += EDITS_PER_PIECE)
    hashes.push(objects.put("piece", Buffer.from(JSON.stringify(edits.slice(at, at + EDITS_PER_PIECE)), "latin1")));
  return objects.put("list", encodeList(hashes));
}

export function piecesOfList(objects: Objects, id: string): string[] {
  return decodeList(objects.get("list", id));
}

/** Only this package writes lists, no archive carries one, and each piece is checked against its hash. */
export function readList(objects: Objects, id: string): Edit[] {
  return piecesOfList(objects, id).flatMap(
    (hash) => JSON.parse(objects.get("piece", hash).toString("latin1")) as Edit[],
  );
}
