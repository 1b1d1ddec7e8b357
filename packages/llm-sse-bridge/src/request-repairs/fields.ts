import { DIALECTS } from "../apis/dialects.ts";
import { asCount } from "../json.ts";
import type { Api } from "../upstream.ts";
import type { Body } from "./nodes.ts";

/** A reply means the same without any of these. */
export const OPTIONAL_FIELDS: readonly string[] = [
  "store",
  "stream_options",
  "prompt_cache_key",
  "prompt_cache_retention",
  "parallel_tool_calls",
  "include",
  "metadata",
  "user",
  "safety_identifier",
  "service_tier",
  "temperature",
  "top_p",
  "reasoning_effort",
  "reasoning",
  "output_config",
  "thinking",
  "max_completion_tokens",
];

/** The limit on output is never dropped, but given under its older name. */
export function dropField(body: Body, field: string): Body {
  const { [field]: value, ...rest } = body;
  if (value === undefined || !OPTIONAL_FIELDS.includes(field)) return body;
  return field === "max_completion_tokens" ? { max_tokens: value, ...rest } : rest;
}

export function limitOutput(api: Api, body: Body, limit: number): Body {
  const field = DIALECTS[api].request.outputFields.find((name) => asCount(body[name]) > limit);
  return field ? { ...body, [field]: limit } : body;
}
