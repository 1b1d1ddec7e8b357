import { BridgeError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import { APIS, type Api } from "../upstream.ts";
import type { ErrorFields } from "./dialect.ts";
import { DIALECTS } from "./dialects.ts";

export function checkApi(api: Api): void {
  if (!APIS.includes(api)) {
    throw new BridgeError("invalid_option", `Unknown api "${api}"; use ${APIS.join(", ")}`);
  }
}

export const JSON_TYPE = "application/json";
export const SSE_TYPE = "text/event-stream";

type AnyHeaders = Readonly<Record<string, string | string[] | undefined>>;

// Headers for features and cache routing are passed on, also those by which Claude Code and Codex say what a request is.
// Those that pick an account, a project or a target are not.
const REQUEST_HEADER =
  /^(?:anthropic-(?:beta|version)|(?:x-anthropic|openai)-beta|idempotency-key|(?:x-)?session[-_](?:id|affinity)|x-client-request-id|x-initiator|x-title|http-referer|x-claude-code-[a-z-]+|x-codex-[a-z-]+|x-openai-(?:subagent|internal-codex-responses-lite)|x-parent-session-id|thread-id|originator)$/;
const RESPONSE_HEADER =
  /^(?:content-type|retry-after(?:-ms)?|x-should-retry|(?:x-)?request-id|openai-(?:model|processing-ms|version)|x-codex-turn-state)$|rate-?limit/;

export function requestHeaders(headers: AnyHeaders = {}, further: readonly string[] = []): Record<string, string> {
  return pick(headers, { test: (name) => REQUEST_HEADER.test(name) || further.includes(name) });
}

export function responseHeaders(headers: AnyHeaders): Record<string, string> {
  return pick(headers, RESPONSE_HEADER);
}

function pick(headers: AnyHeaders, allowed: Pick<RegExp, "test">): Record<string, string> {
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

function errorFields({ status, code, message }: Problem): ErrorFields {
  return { type: ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error"), code, message };
}

export function errorBody(api: Api, problem: Problem): JsonObject {
  return DIALECTS[api].http.errorBody(errorFields(problem));
}

export function errorEvent(api: Api, problem: Problem): string {
  return DIALECTS[api].http.errorEvent(errorFields(problem));
}
