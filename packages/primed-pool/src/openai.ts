import { createHash } from "node:crypto";
import { messageOf } from "@fairlead/internals";
import { parseDuration, takesOpenAiFields } from "@fairlead/llm-sse-bridge/providers";
import OpenAI from "openai";
import { z } from "zod";
import { checked } from "./core/options.ts";
import { DecisionError } from "./errors.ts";
import { readChat, readResponse } from "./http/openai-replies.ts";
import { DEFAULT_MAX_REPLY_BYTES, headerSecrets, transportOptions } from "./http/client-options.ts";
import { type HttpApi, headerWindows, httpSession } from "./http/session.ts";
import { OPENAI_MIN_CACHE_TOKENS } from "./replies.ts";
import type { LimitWindow, Prefix, Runtime, Turn } from "./runtime.ts";

export interface OpenAIOptions {
  model: string;
  /** Default "openai-chat", which compatible servers speak too. */
  api?: "openai-chat" | "openai-responses";
  /** Default: the SDK's, from `OPENAI_API_KEY`. A server that needs none takes any text. */
  apiKey?: string;
  baseUrl?: string;
  headers?: Record<string, string>;
  /** Your own client, in place of the three above. */
  client?: OpenAI;
  /**
   * `key` sends `prompt_cache_key`; `breakpoint` also marks the end of the context; `none` is for servers that refuse
   * unknown fields. Default: `breakpoint` for gpt-5.6 and later; `key` for other models of OpenAI, and at OpenAI, Azure
   * or a loopback port other than Ollama's; else `none`.
   */
  cache?: "breakpoint" | "key" | "none";
  /** Default: the provider's. */
  maxOutputTokens?: number;
  /** A longer reply fails its decision. Default 16 MiB. Not for your own `client`. */
  maxReplyBytes?: number;
  effort?: OpenAI.ReasoningEffort;
  /** Has the provider enforce an answer's schema too. It then caches the prefix once for each schema. */
  nativeSchema?: boolean;
  /** Further fields of each request, such as `temperature`. */
  params?: Record<string, unknown>;
}

const settingsShape = z.object({
  model: z.string().min(1),
  maxReplyBytes: z.int().positive().default(DEFAULT_MAX_REPLY_BYTES),
  api: z.enum(["openai-chat", "openai-responses"]).default("openai-chat"),
  cache: z.enum(["breakpoint", "key", "none"]).optional(),
  maxOutputTokens: z.int().positive().optional(),
});

/** The least that the Responses API accepts. */
const PRIMER_TOKENS = 16;
const BREAKPOINT = { prompt_cache_breakpoint: { mode: "explicit" } } as const;

/** OpenAI's Chat Completions or Responses API, or a compatible server. */
export function openaiRuntime(options: OpenAIOptions): Runtime {
  const settings = checked(settingsShape, options, "options");
  const { model, maxOutputTokens } = settings;
  const { effort, params } = options;
  const client = options.client ?? createClient(options, settings.maxReplyBytes);
  const isOpenAi = takesOpenAiFields(client.baseURL, model);
  const { cache = hasBreakpoints(model) ? "breakpoint" : isOpenAi ? "key" : "none" } = settings;
  const isMarked = cache === "breakpoint";

  function cacheFields({ instructions, context }: Prefix): object {
    if (cache === "none") return {};
    // Made from the text, so that separate processes reach the same cache.
    const key = createHash("sha256").update(instructions).update("\0").update(context).digest("hex");
    // Explicit mode turns off the breakpoint after the input, which would be paid for and never read.
    return { prompt_cache_key: key, prompt_cache_options: isMarked ? { mode: "explicit" } : undefined };
  }

  function schemaOf({
    outputSchema: schema,
  }: Turn): { name: string; strict: true; schema: Record<string, unknown> } | undefined {
    return options.nativeSchema && schema ? { name: "answer", strict: true, schema } : undefined;
  }

  function chat(prefix: Prefix): HttpApi {
    const fields = { ...cacheFields(prefix), reasoning_effort: effort, ...params, model };
    const { instructions, context } = prefix;
    const marked = (text: string): OpenAI.ChatCompletionContentPartText => ({ type: "text", text, ...BREAKPOINT });
    const system: OpenAI.ChatCompletionMessageParam[] = instructions
      ? [{ role: "system", content: isMarked && !context ? [marked(instructions)] : instructions }]
      : [];
    // One user message, since many local chat templates refuse two in a row.
    const question = (text: string): OpenAI.ChatCompletionUserMessageParam["content"] => {
      if (!context) return text;
      return [isMarked ? marked(context) : { type: "text", text: context }, { type: "text", text }];
    };
    const send: HttpApi["send"] = async (turn, requestOptions, isPrimer) => {
      const schema = schemaOf(turn);
      const request: OpenAI.ChatCompletionCreateParamsNonStreaming = {
        [isOpenAi ? "max_completion_tokens" : "max_tokens"]: isPrimer ? PRIMER_TOKENS : maxOutputTokens,
        response_format: schema && { type: "json_schema", json_schema: schema },
        ...fields,
        messages: [...system, { role: "user", content: question(turn.text) }],
      };
      try {
        return await client.chat.completions.create(request, requestOptions).withResponse();
      } catch (error) {
        // A model that reasons may use up the primer's few tokens, which this API can treat as an error.
        if (isPrimer && /^400 .*output limit was reached/.test(messageOf(error)))
          return send(turn, requestOptions, false);
        throw error;
      }
    };
    return {
      send,
      outputLimit: params?.max_completion_tokens ?? params?.max_tokens ?? maxOutputTokens,
      read: readChat,
      windows,
    };
  }

  function responses(prefix: Prefix): HttpApi {
    const fields = {
      ...cacheFields(prefix),
      store: false,
      reasoning: effort ? { effort } : undefined,
      ...params,
      model,
    };
    const message = (role: "system" | "user", text: string, isEnd: boolean): OpenAI.Responses.EasyInputMessage[] =>
      text ? [{ role, content: [{ type: "input_text", text, ...(isEnd && isMarked ? BREAKPOINT : {}) }] }] : [];
    const start = [
      ...message("system", prefix.instructions, !prefix.context),
      ...message("user", prefix.context, true),
    ];
    return {
      async send(turn, requestOptions, isPrimer) {
        const schema = schemaOf(turn);
        const request: OpenAI.Responses.ResponseCreateParamsNonStreaming = {
          max_output_tokens: isPrimer ? PRIMER_TOKENS : maxOutputTokens,
          text: schema && { format: { type: "json_schema", ...schema } },
          ...fields,
          input: [...start, ...message("user", turn.text, false)],
        };
        return client.responses.create(request, requestOptions).withResponse();
      },
      outputLimit: params?.max_output_tokens ?? maxOutputTokens,
      read: readResponse,
      windows,
    };
  }

  return (host) => ({
    name: "openai",
    maxConcurrent: 8,
    cacheTtlMs: (isMarked ? 30 : 5) * 60_000,
    minCacheTokens: OPENAI_MIN_CACHE_TOKENS,
    secrets: [client.apiKey, ...headerSecrets(options.headers)],
    open: async (prefix) => httpSession(host, settings.api === "openai-chat" ? chat(prefix) : responses(prefix)),
  });
}

function createClient({ apiKey, baseUrl, headers }: OpenAIOptions, maxReplyBytes: number): OpenAI {
  try {
    return new OpenAI({ apiKey, baseURL: baseUrl, defaultHeaders: headers, ...transportOptions(maxReplyBytes) });
  } catch (cause) {
    throw new DecisionError("auth", messageOf(cause), { cause, dispatch: "not_dispatched" });
  }
}

function hasBreakpoints(model: string): boolean {
  const [, major = 0, minor = 0] = /^gpt-(\d)(?:\.(\d+))?(?:-|$)/.exec(model) ?? [];
  return Number(major) > 5 || (Number(major) === 5 && Number(minor) >= 6);
}

function windows(headers: Headers): LimitWindow[] {
  // A reset is a duration such as "6m0s".
  const parseReset = (text: string): number => Date.now() + (parseDuration(text) ?? Number.NaN);
  return headerWindows(["requests", "tokens"], (id, field) => headers.get(`x-ratelimit-${field}-${id}`), parseReset);
}
