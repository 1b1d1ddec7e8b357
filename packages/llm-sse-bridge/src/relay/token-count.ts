import { responseHeaders } from "../apis/http-shape.ts";
import { BridgeError } from "../errors.ts";
import type { ModelRequest, Upstream } from "../upstream.ts";
import { readText } from "./body-text.ts";

/** The provider's answer to a token count, whole and as it was. */
export async function tokenCount(
  upstream: Upstream,
  request: ModelRequest,
  signal: AbortSignal,
): Promise<{ status: number; headers: Record<string, string>; body: string }> {
  if (!upstream.countTokens) throw new BridgeError("unknown_route", "This bridge's upstream does not count tokens");
  const { status, headers, body } = await upstream.countTokens(request, { signal });
  return { status, headers: responseHeaders(headers), body: await readText(body) };
}
