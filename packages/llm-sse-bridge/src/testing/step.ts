import { promptTokens } from "@fairlead/internals";
import { type JsonObject, parseObject } from "../json.ts";
import type { Usage } from "../reply.ts";
import type { Api } from "../upstream.ts";

/** One answer of a scripted model. */
export interface Step {
  text?: string;
  /** Sent with a made-up signature where the API has one. */
  reasoning?: string;
  /** Arguments given as a string are sent as they are, so they can be broken. */
  toolCalls?: { id?: string; name: string; arguments?: object | string }[];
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

interface Parts {
  text: string;
  reasoning: string;
  calls: { id: string; name: string; json: string }[];
  stop: NonNullable<Step["stopReason"]>;
  usage: Required<NonNullable<Step["usage"]>>;
}

/** The API's whole reply for a step. */
export function buildReply(api: Api, step: Step, context: ReplyContext): JsonObject {
  const { text = "", reasoning = "", toolCalls = [] } = step;
  const calls = toolCalls.map(({ id, name, arguments: given = {} }, at) => ({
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
  const build = api === "openai-chat" ? completion : api === "openai-responses" ? response : message;
  const reply = build({ text, reasoning, calls, stop, usage }, context);
  context.finish?.(reply);
  return reply;
}

function completion({ text, reasoning, calls, stop, usage }: Parts, { model, turn }: ReplyContext): JsonObject {
  const prompt = promptTokens(usage);
  const toolCalls = calls.map(({ id, name, json }) => ({ id, type: "function", function: { name, arguments: json } }));
  const reply = {
    role: "assistant",
    content: text || (calls.length > 0 ? null : ""),
    ...(reasoning && { reasoning_content: reasoning }),
    ...(calls.length > 0 && { tool_calls: toolCalls }),
  };
  return {
    id: `chatcmpl-${turn}`,
    object: "chat.completion",
    created: 1,
    model,
    choices: [{ index: 0, message: reply, finish_reason: stop === "refusal" ? "content_filter" : stop }],
    usage: {
      prompt_tokens: prompt,
      completion_tokens: usage.outputTokens,
      total_tokens: prompt + usage.outputTokens,
      prompt_tokens_details: { cached_tokens: usage.cacheReadTokens, cache_write_tokens: usage.cacheWriteTokens },
    },
  };
}

function response({ text, reasoning, calls, stop, usage }: Parts, { model, turn }: ReplyContext): JsonObject {
  const input = promptTokens(usage);
  const output: JsonObject[] = [];
  const reason = stop === "length" ? "max_output_tokens" : stop === "refusal" ? "content_filter" : undefined;
  if (reasoning) {
    const summary = [{ type: "summary_text", text: reasoning }];
    output.push({ id: `rs_${turn}`, type: "reasoning", summary, encrypted_content: `encrypted-${turn}` });
  }
  if (text) {
    const content = [{ type: "output_text", text, annotations: [] }];
    output.push({ id: `msg_${turn}`, type: "message", role: "assistant", status: "completed", content });
  }
  for (const { id, name, json } of calls) {
    output.push({ id: `fc_${id}`, type: "function_call", status: "completed", call_id: id, name, arguments: json });
  }
  return {
    id: `resp_${turn}`,
    object: "response",
    created_at: 1,
    model,
    status: reason ? "incomplete" : "completed",
    error: null,
    incomplete_details: reason ? { reason } : null,
    output,
    usage: {
      input_tokens: input,
      input_tokens_details: { cached_tokens: usage.cacheReadTokens, cache_write_tokens: usage.cacheWriteTokens },
      output_tokens: usage.outputTokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: input + usage.outputTokens,
    },
  };
}

function message({ text, reasoning, calls, stop, usage }: Parts, { model, turn }: ReplyContext): JsonObject {
  const content: JsonObject[] = [];
  if (reasoning) content.push({ type: "thinking", thinking: reasoning, signature: `signature-${turn}` });
  if (text) content.push({ type: "text", text });
  for (const { id, name, json } of calls) {
    const input = parseObject(json || "{}");
    content.push({ type: "tool_use", id, name, ...(input ? { input } : { input: {}, partial_json: json }) });
  }
  return {
    id: `msg_${turn}`,
    type: "message",
    role: "assistant",
    model,
    content,
    stop_reason: { stop: "end_turn", tool_calls: "tool_use", length: "max_tokens", refusal: "refusal" }[stop],
    stop_sequence: null,
    usage: {
      input_tokens: usage.inputTokens,
      output_tokens: usage.outputTokens,
      cache_read_input_tokens: usage.cacheReadTokens,
      cache_creation_input_tokens: usage.cacheWriteTokens,
    },
  };
}
