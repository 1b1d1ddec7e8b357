import { BridgeError } from "./errors.ts";
import { isObject, type JsonObject } from "./json.ts";

export const DEFAULT_MAX_BODY_BYTES: number = 32 * 2 ** 20;

export function requestTooLarge(limit: number): BridgeError {
  return new BridgeError("request_too_large", `The request is over ${limit} bytes; send less, or raise maxBodyBytes`);
}

/** The fields that guards read or set. Go's JSON decoder, for one, takes "Model" for "model". */
const GUARDED_FIELD =
  /^(?:models?|fallbacks|n|stream(?:_options)?|background|max_(?:completion_|output_)?tokens|tools|mcp_servers|web_search_options|search_parameters|enable_search|plugins|prompt|messages|input|system)$/iu;

/** Checks only what the bridge itself relies on. The rest is the provider's to judge. */
export function checkRequestBody(body: unknown): JsonObject {
  if (!isObject(body)) throw new BridgeError("invalid_request", "The request body must be a JSON object");
  // A lenient server would stream for "true" or 1, while the bridge expected JSON.
  if (body.stream != null && typeof body.stream !== "boolean") {
    throw new BridgeError("invalid_request", '"stream" must be true or false');
  }
  const misspelt = Object.keys(body).find((key) => /[^a-z_]/.test(key) && GUARDED_FIELD.test(key));
  if (misspelt) throw new BridgeError("invalid_request", `The field "${misspelt}" must be in plain lower case`);
  return body;
}
