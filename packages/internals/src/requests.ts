// What every server does with a request.

/** Takes as long wherever the first difference is, and whether or not the lengths agree. */
export function isSameSecret(given: string, secret: string): boolean {
  const [theirs, ours] = [Buffer.from(given), Buffer.from(secret)];
  const isSameLength = theirs.length === ours.length;
  return process.getBuiltinModule("node:crypto").timingSafeEqual(isSameLength ? theirs : ours, ours) && isSameLength;
}

/** Undefined as soon as the body is known to be over `maxBytes`. */
export async function readRequestBody(request: Request, maxBytes: number): Promise<Buffer | undefined> {
  if (Number(request.headers.get("content-length")) > maxBytes) return undefined;
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (request.body ?? []) as AsyncIterable<Uint8Array>) {
    if ((size += chunk.length) > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
