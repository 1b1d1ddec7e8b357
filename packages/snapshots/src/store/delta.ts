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
