import { BridgeError } from "./errors.ts";
import { isObject, type JsonObject } from "./json.ts";

export const DEFAULT_MAX_BODY_BYTES: number = 32 * 2 ** 20;

export function requestTooLarge(limit: number): BridgeError {
  return new BridgeError("request_too_large", `The request is over ${limit} bytes; send less, or raise maxBodyBytes`);
}

/** Checks only what the bridge itself relies on. The rest is the provider's to judge. */
export function checkRequestBody(body: unknown): JsonObject {
  if (!isObject(body)) throw new BridgeError("invalid_request", "The request body must be a JSON object");
  // A lenient server would stream for "true" or 1, while the bridge expected JSON.
  if (body.stream != null && typeof body.stream !== "boolean") {
    throw new BridgeError("invalid_request", '"stream" must be true or false');
  }
  return body;
}
