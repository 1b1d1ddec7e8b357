import type { EventSourceMessage } from "eventsource-parser";
import { BridgeError } from "../errors.ts";
import { asCount, asText, type JsonObject } from "../json.ts";
import type { Reply, StopReason, Usage } from "../reply.ts";

/** All that the bridge knows about one API. */
export interface Dialect {
  http: HttpDialect;
  request: RequestDialect;
  readUsage(reported: unknown): Usage;
  write(parts: ReplyParts): JsonObject;
  assemble(listener: StreamListener, outputLimit: number): Assembler;
  /**
   * Repairs a whole reply in place and says whether it had to. Throws if it is no reply of this API.
   * `outputLimit` is the request's, or 0 if it has none.
   */
  mend(native: JsonObject, outputLimit: number): boolean;
  read(native: JsonObject): Reply;
  /** Whether a stream's event belongs to a tool call that the client is to run. */
  isOfCall(event: JsonObject): boolean;
  /** Whether the event completes something that the provider takes back only together with what follows it. */
  needsNext?(event: JsonObject): boolean;
  /** The reply with only these of its calls, and with no text or reasoning. */
  keepCalls(native: JsonObject, ids: readonly string[]): JsonObject;
  /** The events that stream a mended reply, with each text cut up by `split`. */
  render(native: JsonObject, split: Split): string[];
}

export interface HttpDialect {
  /** The maker's own server. */
  origin: string;
  /** The part of the path that the API's official SDK expects in its base URL. */
  base: string;
  route: string;
  countRoute: string | undefined;
  keyHeaders(key: string): Record<string, string>;
  /** Sent unless the client or the host gives its own. */
  defaultHeaders: Readonly<Record<string, string>>;
  modelList(ids: readonly string[]): JsonObject;
  /** A failure in the shape that the API's clients parse. */
  errorBody(error: ErrorFields): JsonObject;
  /** The same, after the status has been sent. */
  errorEvent(error: ErrorFields): string;
  /** A provider's report of a failure in a stream, if clients will take it for one. */
  relayError(event: JsonObject, source: EventSourceMessage): string | undefined;
}

export interface ErrorFields {
  type: string;
  code: string;
  message: string;
}

export interface RequestDialect {
  maker: "openai" | "anthropic";
  /** The most tools that the maker's own models take. */
  makersMaxTools: number;
  /** The list of the conversation's items. */
  conversationField: string;
  /** Undefined if the system prompt is only ever an item. */
  systemField: string | undefined;
  /** A system message may stand anywhere, and is never merged with another. */
  takesLateSystem: boolean;
  /** The fields that limit output. A guard adds the first to a request that has none. */
  outputFields: readonly [string, ...string[]];
  cacheKeyField: string | undefined;
  /** The `type` of each kind of node that has one, the fields that list a node's children, and the one that pairs a result with its call. */
  nodes: Record<"call" | "result" | "image" | "thinking" | "children" | "pairing", readonly string[]>;
  /** The `type` of a part that holds text. */
  textTypes: Record<"user" | "assistant", string>;
  validCallId: RegExp;
  /** An item of the model's is refused if it has its `id` but lacks the reasoning that it came with. */
  tiesIdsToReasoning: boolean;
  /** Earlier reasoning is in fields of a message, and not in nodes of its own. */
  hasReasoningFields: boolean;
  /** The repairs that models are known to need, by their ids. */
  knownRepairs: readonly (readonly [RegExp, readonly string[]])[];
  /** The kinds of tool that the client runs. Any other is taken to be hosted, so a new one starts out refused. */
  clientTools: RegExp;
  /** The fields to set so that the reply has at most `cap` tokens. */
  capOutput(body: Readonly<JsonObject>, cap: number): JsonObject;
  /** The fields to set so that the reply says what it used. Undefined if it will. */
  askForUsage(body: Readonly<JsonObject>): JsonObject | undefined;
}

/** What a whole reply is written from. */
export interface ReplyParts {
  /** The ids in the reply are made from this. */
  serial: number;
  model: string;
  text: string;
  /** Written with a made-up signature where the API has one. */
  reasoning: string;
  calls: readonly {
    id: string;
    name: string;
    json: string;
    isCustom?: boolean;
    isBuiltIn?: boolean;
    namespace?: string;
  }[];
  stop: Exclude<StopReason, "other">;
  usage: Omit<Usage, "totalTokens">;
}

export type Split = (text: string) => string[];

export interface StreamListener {
  generated(type: "text" | "reasoning" | "arguments", text: string): void;
  /** The host asked for usage and the client did not, so the client would not expect a chunk without choices. */
  readonly hidesUsage: boolean;
}

/** Follows one stream: repairs its events, builds the whole reply, and holds back the events that finish it. */
export interface Assembler {
  /** Returns the SSE text to relay now. */
  push(event: JsonObject, source: EventSourceMessage): string;
  /** Whether the API's last event has come. */
  readonly isDone: boolean;
  /** What the provider has reported so far. */
  readonly usage: Usage;
  /** The reply and the text that was held back. Throws `truncated` if the stream is not whole. */
  finish(sawDoneMarker: boolean): { native: JsonObject; tail: string };
}

/** An event as it came. */
export function relayed({ event, id, data }: EventSourceMessage, name: string | undefined = event): string {
  const lines = data.includes("\n") ? data.replaceAll("\n", "\ndata: ") : data;
  return `${id === undefined ? "" : `id: ${id}\n`}${name ? `event: ${name}\n` : ""}data: ${lines}\n\n`;
}

/** For the APIs whose events have names. */
export function isErrorEvent(event: JsonObject): boolean {
  return /error|failed/.test(asText(event.type));
}

/** Lowers each of `fields` that the request sets, or else sets the first. Some servers take 0 for "no limit". */
export function cappedFields(
  fields: RequestDialect["outputFields"],
  body: Readonly<JsonObject>,
  cap: number,
): JsonObject {
  const given = fields.filter((field) => body[field] != null);
  return Object.fromEntries(
    (given.length > 0 ? given : [fields[0]]).map((field) => [field, Math.min(asCount(body[field]) || cap, cap)]),
  );
}

export function dataEvent(event: JsonObject): string {
  return `data: ${JSON.stringify(event)}\n\n`;
}

export function namedEvent(event: JsonObject): string {
  return `event: ${String(event.type)}\n${dataEvent(event)}`;
}

export function truncated(): BridgeError {
  return new BridgeError("truncated", "The provider's stream ended before the reply was complete; try again", {
    retryable: true,
  });
}

export function spliced(): BridgeError {
  return new BridgeError(
    "invalid_response",
    "The provider began a second reply in the middle of the first; try again",
    {
      retryable: true,
    },
  );
}

export function notAReply(apiName: string): BridgeError {
  return new BridgeError(
    "invalid_response",
    `The provider's answer is not a reply of the ${apiName} API; check that the base URL serves that API`,
  );
}
