import { BridgeError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import type { Api } from "../upstream.ts";
import { dataEvent, namedEvent } from "./dialect.ts";

/** `base` is the part of the path that the API's official SDK expects in its base URL. */
export const PATHS: Record<Api, { base: string; route: string; countRoute?: string }> = {
  "openai-chat": { base: "/v1", route: "/chat/completions" },
  "openai-responses": { base: "/v1", route: "/responses", countRoute: "/responses/input_tokens" },
  "anthropic-messages": { base: "", route: "/v1/messages", countRoute: "/v1/messages/count_tokens" },
};

export function checkApi(api: Api): void {
  if (!Object.hasOwn(PATHS, api)) {
    throw new BridgeError("invalid_option", `Unknown api "${api}"; use ${Object.keys(PATHS).join(", ")}`);
  }
}

export const JSON_TYPE = "application/json";
export const SSE_TYPE = "text/event-stream";

type AnyHeaders = Readonly<Record<string, string | string[] | undefined>>;

// Headers for features and cache routing are passed on. Those that pick an account, a project or a target are not.
const REQUEST_HEADER =
  /^(?:anthropic-(?:beta|version)|(?:x-anthropic|openai)-beta|idempotency-key|(?:x-)?session[-_](?:id|affinity)|x-client-request-id|x-initiator|x-title|http-referer)$/;
const RESPONSE_HEADER =
  /^(?:content-type|retry-after(?:-ms)?|x-should-retry|(?:x-)?request-id|openai-(?:model|processing-ms|version))$|rate-?limit/;

export function requestHeaders(headers: AnyHeaders = {}): Record<string, string> {
  return pick(headers, REQUEST_HEADER);
}

export function responseHeaders(headers: AnyHeaders): Record<string, string> {
  return pick(headers, RESPONSE_HEADER);
}

function pick(headers: AnyHeaders, allowed: RegExp): Record<string, string> {
  const picked: Record<string, string> = {};
  for (const name in headers) {
    const value = headers[name];
    if (typeof value === "string" && allowed.test(name)) picked[name] = value;
  }
  return picked;
}

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

interface Problem {
  status: number;
  code: string;
  message: string;
}

/** A failure in the shape that the API's clients parse. */
export function errorBody(api: Api, { status, code, message }: Problem): JsonObject {
  const type = ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error");
  return api === "anthropic-messages"
    ? { type: "error", error: { type, code, message } }
    : { error: { type, code, message, param: null } };
}

/** A failure after the status has been sent. */
export function errorEvent(api: Api, problem: Problem): string {
  const body = errorBody(api, problem);
  if (api === "openai-chat") return dataEvent(body);
  if (api === "anthropic-messages") return namedEvent(body);
  // OpenAI documents the fields at the top level and sends them nested; clients read one or the other.
  const { code, message } = problem;
  return namedEvent({ type: "error", sequence_number: 0, code, message, param: null, ...body });
}
