import { DIALECTS } from "../apis/dialects.ts";
import type { JsonObject } from "../json.ts";
import type { Usage } from "../reply.ts";
import type { Api } from "../upstream.ts";

/** One answer of a scripted model. */
export interface Step {
  text?: string;
  /** Sent with a made-up signature where the API has one. */
  reasoning?: string;
  /**
   * Arguments given as a string are sent as they are, so they can be broken. Only Responses has the last three.
   * `isBuiltIn` makes an item such as `shell_call`, whose fields are the arguments.
   */
  toolCalls?: {
    id?: string;
    name: string;
    arguments?: object | string;
    isCustom?: boolean;
    isBuiltIn?: boolean;
    namespace?: string;
  }[];
  /** Default: `tool_calls` if there are any, else `stop`. */
  stopReason?: "stop" | "tool_calls" | "length" | "refusal";
  /** Default: one token for every four characters. */
  usage?: Partial<Omit<Usage, "totalTokens">>;
  /** Answers with this status instead of a reply. `body` replaces the API's usual error body. */
  error?: { status: number; message?: string; code?: string; body?: string };
  headers?: Record<string, string>;
  /** Before the status. */
  delayMs?: number;
  /** Characters of text in each event. Default 16. */
  chunkChars?: number;
  /** Between events. */
  chunkDelayMs?: number;
  /** Drops the connection after this many events, and before the reply is whole. `true` is half-way. */
  cut?: number | boolean;
  /** Falls silent after this many events, until the client leaves. `true` is before the status. */
  hang?: number | boolean;
}

export interface ReplyContext {
  model: string;
  /** Makes ids that differ from turn to turn, yet are the same when a turn is asked again. */
  turn: number;
  inputTokens: number;
  alwaysStreamsUsage?: boolean;
  /** Names the call at this place in the reply, if the step does not. */
  callId?(at: number): string;
  /** Changes the whole reply in place. */
  finish?(reply: JsonObject): void;
}

/** The API's whole reply for a step. */
export function buildReply(api: Api, step: Step, context: ReplyContext): JsonObject {
  const { text = "", reasoning = "", toolCalls = [] } = step;
  const calls = toolCalls.map(({ id, name, arguments: given = {}, ...kind }, at) => ({
    ...kind,
    id: id ?? context.callId?.(at) ?? `call_${context.turn}_${at}`,
    name,
    json: typeof given === "string" ? given : JSON.stringify(given),
  }));
  const written = calls.reduce((sum, call) => sum + call.json.length, text.length + reasoning.length);
  const usage = {
    inputTokens: context.inputTokens,
    outputTokens: Math.ceil(written / 4),
    cacheReadTokens: 0,
    cacheWriteTokens: 0,
    ...step.usage,
  };
  const stop = step.stopReason ?? (calls.length > 0 ? "tool_calls" : "stop");
  const { turn: serial, model } = context;
  const reply = DIALECTS[api].write({ serial, model, text, reasoning, calls, stop, usage });
  context.finish?.(reply);
  return reply;
}
