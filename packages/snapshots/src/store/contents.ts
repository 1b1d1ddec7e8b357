// A file is stored in pieces, so that memory does not follow its size and an append stores only the last piece.
import { readSync } from "node:fs";
import { SnapshotError } from "../errors.ts";
import type { Pace } from "../pace.ts";
import type { Kind, Objects } from "./objects.ts";
import type { Entry } from "./trees.ts";

export const PIECE_BYTES: number = 2 ** 20;

/** It is filled and read with no `await` in between, so all callers can share it. */
let scratch: Buffer | undefined;

/** Hands an open file to `put`. Undefined if it turns out to have more than `maxBytes`. */
export async function digestFile(
  fd: number,
  { put, maxBytes, pace }: { put: (kind: Kind, bytes: Uint8Array) => string; maxBytes: number; pace: Pace },
): Promise<{ size: number; ref: string } | undefined> {
  const buffer = (scratch ??= Buffer.allocUnsafe(PIECE_BYTES));
  const hashes: string[] = [];
  let size = 0;
  for (;;) {
    let filled = 0;
    for (let count = 1; count > 0 && filled < PIECE_BYTES; filled += count) {
      count = readSync(fd, buffer, filled, PIECE_BYTES - filled, size + filled);
    }
    size += filled;
    if (size > maxBytes) return undefined;
    if (filled > 0 || size === 0) hashes.push(put("piece", buffer.subarray(0, filled)));
    if (filled < PIECE_BYTES) break;
    await pace();
  }
  return { size, ref: size > PIECE_BYTES ? put("list", encodeList(hashes)) : hashes.join("") };
}

export function encodeList(hashes: readonly string[]): Buffer {
  return Buffer.from(hashes.join(""), "hex");
}

export function decodeList(bytes: Buffer): string[] {
  return bytes.toString("hex").match(/.{1,64}/g) ?? [];
}

export function piecesOf(objects: Objects, { size, ref }: Entry): string[] {
  return size > PIECE_BYTES ? decodeList(objects.get("list", ref)) : [ref];
}

/** A file's bytes, or a link's target. */
export function* readContents(objects: Objects, entry: Entry): Generator<Buffer> {
  if (entry.kind === "link") {
    yield Buffer.from(entry.ref, "latin1");
    return;
  }
  let size = 0;
  for (const hash of piecesOf(objects, entry)) {
    const piece = objects.get("piece", hash);
    size += piece.length;
    if (size > entry.size) break;
    yield piece;
  }
  if (size !== entry.size) throw new SnapshotError("damaged", `Object ${entry.ref} does not have its stated size`);
}

export function readWhole(objects: Objects, entry: Entry): Buffer {
  return Buffer.concat([...readContents(objects, entry)]);
}

/** Stores bytes as `digestFile` would a file that has them. */
export function putContents(objects: Objects, bytes: Buffer, like?: string): string {
  if (bytes.length <= PIECE_BYTES) return objects.put("piece", bytes, like);
  const hashes: string[] = [];
  for (let at = 0; at < bytes.length; at += PIECE_BYTES)
    hashes.push(objects.put("piece", bytes.subarray(at, at + PIECE_BYTES)));
  return objects.put("list", encodeList(hashes));
}
