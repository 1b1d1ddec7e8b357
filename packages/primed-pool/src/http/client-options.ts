import { outboundFetch } from "@fairlead/internals/fetch";
import { DecisionError } from "../errors.ts";

export const DEFAULT_MAX_REPLY_BYTES: number = 16 * 2 ** 20;

/** For the clients that a runtime makes. A redirect would carry the context, and an `x-api-key`, to another address. */
export function transportOptions(maxReplyBytes: number): { fetch: typeof fetch; fetchOptions: { redirect: "manual" } } {
  const send = outboundFetch();
  return {
    fetch: async (input, init) => withinLimit(await send(input, init), maxReplyBytes),
    fetchOptions: { redirect: "manual" },
  };
}

/** The SDKs read a body to its end, however long it is. */
async function withinLimit(response: Response, maxBytes: number): Promise<Response> {
  const { body, headers } = response;
  const length = headers.has("content-encoding") ? null : headers.get("content-length");
  if (!body || (length !== null && Number(length) <= maxBytes)) return response;
  const pieces: Uint8Array[] = [];
  let bytes = 0;
  for await (const piece of body as ReadableStream<Uint8Array>) {
    bytes += piece.length;
    if (bytes > maxBytes) {
      const limit = maxBytes % 2 ** 20 === 0 ? `${maxBytes / 2 ** 20} MiB` : `${maxBytes} bytes`;
      throw new DecisionError("native_failed", `The provider's reply is over the limit of ${limit}.`, {
        settled: false,
      });
    }
    pieces.push(piece);
  }
  return new Response(Buffer.concat(pieces), response);
}

export function headerSecrets(headers: Record<string, string> = {}): string[] {
  return Object.entries(headers).flatMap(([name, value]) =>
    /auth|key|token|secret|cookie|password/i.test(name) ? value.replace(/^(?:Bearer|Basic) /i, "") : [],
  );
}
