import type { JsonObject } from "./json.ts";

/** Add a name, and the compiler lists each table that needs an entry for it. */
export const APIS = ["openai-chat", "openai-responses", "anthropic-messages"] as const;
export type Api = (typeof APIS)[number];

/** Chat Completions, which compatible servers speak too. It is meant wherever no API is named. */
export const COMMON_API = "openai-chat" as const;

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

/** Whatever answers model calls. Wrappers take one and return one. */
export interface Upstream {
  readonly api: Api;
  /** Resolves with the provider's answer, whatever its status. Rejects, with a `BridgeError`, if there is none. */
  call(request: ModelRequest, options?: CallOptions): Promise<ModelResponse>;
  /** The API's token count for a request, which runs no model. Without this, the endpoint does not serve that route. */
  countTokens?: ((request: ModelRequest, options?: CallOptions) => Promise<ModelResponse>) | undefined;
}
