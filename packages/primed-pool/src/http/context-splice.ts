import { randomUUID } from "node:crypto";
import type { SdkRequestOptions } from "./session.ts";

export interface ContextSplice {
  /** What to put in a request where the context belongs. */
  context: string;
  /** The SDK options that send `request` with the real context in that place. */
  options(
    request: object,
    options: SdkRequestOptions,
  ): SdkRequestOptions & { body?: Buffer; headers?: Record<string, string> };
}

const JSON_HEADERS = { "content-type": "application/json" };

/**
 * Encodes the context once, where the SDK would do it for every request. Not for a client of the user's own: those for
 * Bedrock, Vertex or Azure rewrite the body, and need it as an object.
 */
export function spliceContext(context: string, { isOwnClient }: { isOwnClient: boolean }): ContextSplice {
  if (!isOwnClient || !/\S/.test(context)) return { context, options: (_request, options) => options };
  const placeholder = randomUUID();
  const encoded = Buffer.from(JSON.stringify(context).slice(1, -1));
  return {
    context: placeholder,
    options(request, { signal, maxRetries, timeout }) {
      const json = JSON.stringify(request);
      const at = json.indexOf(placeholder);
      const body = Buffer.concat([
        Buffer.from(json.slice(0, at)),
        encoded,
        Buffer.from(json.slice(at + placeholder.length)),
      ]);
      return { signal, maxRetries, timeout, body, headers: JSON_HEADERS };
    },
  };
}
