import { messageOf, parseExactly } from "@fairlead/internals";
import { errorBody, errorEvent, JSON_TYPE, SSE_TYPE } from "../apis/http-shape.ts";
import { BridgeError, oneLine, toBridgeError } from "../errors.ts";
import { readText } from "../relay/body-text.ts";
import { check, WholeBody } from "../relay/check.ts";
import { RelayedBody } from "../relay/relayed-body.ts";
import { tokenCount } from "../relay/token-count.ts";
import { checkRequestBody } from "../request-checks.ts";
import type { Api, Upstream } from "../upstream.ts";

export interface EndpointOptions {
  upstream: Upstream;
  /** Default 32 MiB. */
  maxBodyBytes?: number | undefined;
  /** The names that `GET /v1/models` lists. The provider is not asked. Without them, that route is not served. */
  models?: readonly string[] | undefined;
}

/** What the client is sent. A stream's pieces hold whole events, and it throws only once the client has left. */
export interface Answer {
  status: number;
  headers: Readonly<Record<string, string>>;
  body: string | AsyncIterable<string>;
}

/** Never rejects: a failure becomes an error response. */
export async function answer(
  upstream: Upstream,
  route: "call" | "count",
  text: string,
  clientHeaders: Record<string, string>,
  signal: AbortSignal,
): Promise<Answer> {
  const { api } = upstream;
  try {
    const request = { body: checkRequestBody(parseRequest(text)), headers: clientHeaders };
    if (route === "count") return await tokenCount(upstream, request, signal);
    const response = await upstream.call(request, { signal });
    if (response.body instanceof RelayedBody) {
      const { status, headers, body } = response;
      const isStream = status < 300 && headers["content-type"]?.startsWith(SSE_TYPE);
      return { status, headers, body: isStream ? endingInError(api, body, signal) : await readText(body) };
    }
    const { status, headers, body } = await check(api, request, response, signal);
    return { status, headers, body: body instanceof WholeBody ? body.text : body };
  } catch (thrown) {
    return refusal(api, toBridgeError(thrown));
  }
}

export function refusal(api: Api, error: BridgeError): Answer & { body: string } {
  // The official SDKs obey `x-should-retry` before they look at the status.
  const headers: Record<string, string> = { "content-type": JSON_TYPE, "x-should-retry": String(error.retryable) };
  if (error.retryAfterMs !== undefined) headers["retry-after"] = String(Math.ceil(error.retryAfterMs / 1000));
  return { status: error.status, headers, body: JSON.stringify(errorBody(api, error)) };
}

function parseRequest(text: string): unknown {
  try {
    return parseExactly(text);
  } catch (cause) {
    throw new BridgeError("invalid_request", `The request body is not JSON: ${oneLine(messageOf(cause))}`, { cause });
  }
}

async function* endingInError(api: Api, body: RelayedBody, signal: AbortSignal): AsyncGenerator<string, void> {
  try {
    yield* body;
  } catch (thrown) {
    signal.throwIfAborted();
    yield errorEvent(api, toBridgeError(thrown));
  }
}
