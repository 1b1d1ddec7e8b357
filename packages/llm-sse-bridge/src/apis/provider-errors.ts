import { BridgeError, oneLine } from "../errors.ts";
import { asList, asObject, asText, isObject, type JsonObject } from "../json.ts";
import { classifyFailure, saysCallFailed, statusOfReported } from "../providers/failures.ts";
import type { ModelResponse } from "../upstream.ts";

/** How OpenRouter, vLLM and DeepSeek end a reply that they gave up on. */
const FAILED_FINISH: unknown[] = ["error", "abort", "insufficient_system_resource"];

/** The failure that a response with an error status stands for. */
export function httpFailure({ status, headers, url }: ModelResponse, text: string): BridgeError {
  return describe(status, errorDetail(text), `${url ?? "The provider"} answered ${status}`, headers);
}

/** The fields of an error's body, with its `message`. */
export function errorDetail(text: string): JsonObject {
  try {
    const parsed: unknown = JSON.parse(text);
    // Gemini wraps its error in a list.
    const body = asObject(asList(parsed)[0] ?? parsed);
    return {
      ...body,
      ...(isObject(body.error) ? body.error : { message: body.message ?? body.error ?? body.detail ?? text }),
    };
  } catch {
    return { message: looksLikeHtml(text) ? "an HTML page" : text };
  }
}

/** The failure that an event, or a whole reply with status 200, reports. */
export function reportedFailure(event: JsonObject, eventName?: string): BridgeError | undefined {
  let reported = event.error;
  if (event.type === "response.failed") reported = asObject(event.response).error ?? {};
  else if (event.type === "error" || eventName === "error" || event.object === "error") reported ??= event;
  else if (event.status === "failed") reported ??= {};
  else if (!reported && Array.isArray(event.choices)) {
    const choice = asObject(event.choices[0]);
    if (FAILED_FINISH.includes(choice.finish_reason)) reported = choice.error ?? { code: choice.finish_reason };
    // A router gives the provider's own reason beside one that it has made standard.
    else if (choice.finish_reason)
      reported = failedCall(choice.finish_reason) ?? failedCall(choice.native_finish_reason);
  } else if (!reported) {
    const { incomplete_details: details } = asObject(event.response ?? event);
    reported = failedCall(event.stop_reason ?? asObject(event.delta).stop_reason ?? asObject(details).reason);
  }
  if (!reported) return undefined;
  const detail = isObject(reported) ? reported : { message: reported };
  const status = statusOfReported(detail) ?? 502;
  const name = oneLine(asText(detail.code) || asText(detail.type), 60);
  return describe(status, detail, `The provider reported ${name && name !== "error" ? name : "an error"}`, {});
}

function failedCall(reason: unknown): JsonObject | undefined {
  if (typeof reason !== "string" || !saysCallFailed(reason)) return undefined;
  return { code: reason, message: "The model did not make a valid tool call" };
}

export function looksLikeHtml(text: string): boolean {
  return /^\s*</.test(text);
}

function describe(status: number, detail: JsonObject, lead: string, headers: ModelResponse["headers"]): BridgeError {
  const said = oneLine(asText(detail.message) || (detail.message ? JSON.stringify(detail.message) : ""));
  const cause = said ? `${lead}: ${said.replace(/\.$/, "")}` : lead;
  const codes = [detail.type, detail.code, asObject(detail.details).error_code].map(asText).join(" ");
  const { kind, ...retry } = classifyFailure({
    status,
    message: said,
    codes,
    error: detail,
    header: (name) => headers[name],
  });
  switch (kind) {
    case "no_quota": {
      const message = `${cause}; add credit to the account, raise its limit or use another key`;
      return new BridgeError("quota_exhausted", message, { status: status === 502 ? 402 : status });
    }
    case "unauthorized":
      return new BridgeError(kind, `${cause}; check the API key and what it may use`, { status });
    case "not_found":
      return new BridgeError(kind, `${cause}; check the base URL and the model's name`, { status });
    case "rate_limited":
      return new BridgeError(kind, cause, { status, ...retry });
    case "too_large":
    case "other":
      return new BridgeError("provider_error", cause, { status, ...retry });
  }
}
