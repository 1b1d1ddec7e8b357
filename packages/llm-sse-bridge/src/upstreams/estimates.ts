// Estimated token counts, for calls whose usage has not been reported.
import { DIALECTS } from "../apis/dialects.ts";
import { asCount, type JsonObject } from "../json.ts";
import type { Api, ModelRequest } from "../upstream.ts";
import { encodeRequest, lengthOfPieces } from "./request-bytes.ts";

export const CHARS_PER_TOKEN = 4;
/** What a call with no output limit is expected to write at most. */
const ASSUMED_OUTPUT_TOKENS = 16_384;
const ASSUMED_TOKENS_PER_SECOND = 100;

export function estimateInputTokens(api: Api, request: ModelRequest): number {
  return Math.ceil(lengthOfPieces(encodeRequest(api, request.body)) / CHARS_PER_TOKEN);
}

/** 0 if the request sets none. */
export function outputLimitOf(api: Api, body: Readonly<JsonObject>): number {
  return Math.max(...DIALECTS[api].request.outputFields.map((field) => asCount(body[field])));
}

export function mostOutput(api: Api, body: Readonly<JsonObject>): number {
  return (outputLimitOf(api, body) || ASSUMED_OUTPUT_TOKENS) * (asCount(body.n) || 1);
}

/** Estimates what an abandoned call wrote in `ms`. Hidden reasoning and unstreamed text are billed though unseen. */
export function outputWithin(ms: number, api: Api, body: Readonly<JsonObject>): number {
  const written = Math.floor(ms / 1000) * ASSUMED_TOKENS_PER_SECOND * (asCount(body.n) || 1);
  return Math.min(written, mostOutput(api, body));
}
