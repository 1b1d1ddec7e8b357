// Most edits touch one place in a file, so a delta is the lengths of the start and end that stay, and the bytes between.

const HEAD_BYTES = 8;

/** Undefined unless it is much smaller than the bytes themselves. */
export function makeDelta(base: Uint8Array, bytes: Uint8Array): Buffer | undefined {
  const most = Math.min(base.length, bytes.length);
  let [start, end] = [0, 0];
  while (start < most && base[start] === bytes[start]) start++;
  while (start + end < most && base[base.length - 1 - end] === bytes[bytes.length - 1 - end]) end++;
  if (start + end < bytes.length / 2) return undefined;
  const head = Buffer.alloc(HEAD_BYTES);
  head.writeUInt32BE(start, 0);
  head.writeUInt32BE(end, 4);
  return Buffer.concat([head, bytes.subarray(start, bytes.length - end)]);
}

export function applyDelta(base: Buffer, delta: Buffer): Buffer | undefined {
  if (delta.length < HEAD_BYTES) return undefined;
  const [start, end] = [delta.readUInt32BE(0), delta.readUInt32BE(4)];
  return Buffer.concat([base.subarray(0, start), delta.subarray(HEAD_BYTES), base.subarray(base.length - end)]);
}

// A folder's rows change anywhere, so its delta is a list of ranges to take from the base, and of new rows.

const ROW_END = "],";

export function makeTreeDelta(base: Buffer, bytes: Uint8Array): Buffer | undefined {
  const old = base.toString("latin1").split(ROW_END);
  const parts: ([start: number, end: number] | string)[] = [];
  let places: Map<string, number> | undefined;
  let next = 0;
  for (const row of Buffer.from(bytes).toString("latin1").split(ROW_END)) {
    const near = [next, next + 1].find((index) => old[index] === row);
    const index = near ?? (places ??= new Map(old.map((text, at) => [text, at]))).get(row);
    const last = parts.at(-1);
    if (index === undefined) parts.push(row);
    else if (Array.isArray(last) && last[1] === index) last[1] = next = index + 1;
    else parts.push([index, (next = index + 1)]);
  }
  const delta = Buffer.from(JSON.stringify(parts), "latin1");
  return delta.length < bytes.length / 2 ? delta : undefined;
}

/** The text of the rows that the delta does not take from its base. A name with `ROW_END` in it may be cut. */
export function newRowsIn(delta: Buffer): string {
  const parts = JSON.parse(delta.toString("latin1")) as unknown[];
  return parts.filter((part) => typeof part === "string").join(ROW_END);
}

/** The caller checks the result against its hash. */
export function applyTreeDeltas(base: Buffer, deltas: readonly Buffer[]): Buffer | undefined {
  try {
    let rows = base.toString("latin1").split(ROW_END);
    for (const delta of deltas) {
      const parts = JSON.parse(delta.toString("latin1")) as ([number, number] | string)[];
      rows = ([] as string[]).concat(...parts.map((part) => (Array.isArray(part) ? rows.slice(...part) : part)));
    }
    return Buffer.from(rows.join(ROW_END), "latin1");
  } catch {
    return undefined;
  }
}
