import type { JsonObject } from "./json.ts";

/** Add a name, and the compiler lists each table that needs an entry for it. */
export const APIS = ["openai-chat", "openai-responses", "anthropic-messages"] as const;
export type Api = (typeof APIS)[number];

/** Chat Completions, which compatible servers speak too. It is meant wherever no API is named. */
export const COMMON_API = "openai-chat" as const;

/**
 * A request is parsed and written again, so its whitespace and number spelling may change, and keys that are integers
 * move to the front. No number is rounded: one that JavaScript cannot hold is a `JSON.rawJSON`, as in a reply's
 * `native`. A field that guards read must be in lower case, since some servers would take `Model` for `model`. A
 * client's query, such as `?beta=true`, is not sent on.
 */
export interface ModelRequest {
  /** The API's own request. Never change it in place: parts are shared between calls. Pass on a copy. */
  readonly body: Readonly<JsonObject>;
  /** The client's feature headers, such as `anthropic-beta`, with lower-case names. */
  readonly headers?: Readonly<Record<string, string>>;
  /** Set if the call is no turn of the client's main conversation. The provider is not told. */
  readonly purpose?: Purpose | undefined;
}

/** A summary that replaces the history; a sub-agent's turn; or anything else on the side, such as a title. */
export const PURPOSES = ["compaction", "subagent", "side"] as const;
export type Purpose = (typeof PURPOSES)[number];

export type ResponseBody = AsyncIterable<string | Uint8Array> | Iterable<string | Uint8Array>;

/**
 * On its way to a client, a reply gets the form that was asked for, JSON or SSE, with LF line ends. What the client
 * would misread is repaired:
 *
 * - Tool calls with a missing or shared index or id, or no type, are numbered from 0 and get their own. Empty arguments
 *   become `{}`.
 * - Arguments that are cut off or no JSON object keep their text, and the stop reason becomes `length`. With only a
 *   lone backslash or a raw control character, the stop reason stays. Both have `valid: false` in the report.
 * - Chat content that starts with `<think>`, `<thought>`, `[THINK]` or the like becomes `reasoning_content`. Reasoning
 *   whose field changes in mid-stream stays under the first name.
 * - A missing role, usage without `choices`, and content as a list of parts get the standard shape. Empty `data:` lines
 *   and a repeated `message_start` are dropped.
 * - A finish reason and `[DONE]` always come together. Another word, such as `eos`, becomes the standard one, and a
 *   reply whose output tokens equal the request's limit has `length`.
 * - An error after status 200, the finish reasons `error`, `abort` and `insufficient_system_resource`, and a stream
 *   that is cut, spliced or not JSON end in an error event.
 */
export interface ModelResponse {
  readonly status: number;
  /** With lower-case names. */
  readonly headers: Readonly<Record<string, string>>;
  /** SSE or JSON, in pieces of any size. Read it once and to its end, or abort the call. */
  readonly body: ResponseBody;
  /** Who answered, for error messages. */
  readonly url?: string;
}

export interface CallOptions {
  signal?: AbortSignal;
}

/**
 * Whatever answers model calls. Wrappers take one and return one. In a wrapper of your own, return the response's
 * `body` untouched if you can, so that all the wrappers share one parse of it.
 */
export interface Upstream {
  readonly api: Api;
  /** Resolves with the provider's answer, whatever its status. Rejects, with a `BridgeError`, if there is none. */
  call(request: ModelRequest, options?: CallOptions): Promise<ModelResponse>;
  /**
   * The API's token count for a request, which runs no model. Without this, as with `record` and `replay`, the endpoint
   * does not serve that route. A guard sets its model but charges nothing, and `observe` does not report it.
   */
  countTokens?: ((request: ModelRequest, options?: CallOptions) => Promise<ModelResponse>) | undefined;
}
