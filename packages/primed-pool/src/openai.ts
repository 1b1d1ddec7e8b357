import { createHash } from "node:crypto";
import { secretsAmong } from "@fairlead/internals";
import type { JsonObject, ModelResponse, Upstream } from "@fairlead/llm-sse-bridge";
import { describeApi, parseDuration, takesOpenAiFields } from "@fairlead/llm-sse-bridge/providers";
import { z } from "zod";
import { checked } from "./core/options.ts";
import { DecisionError } from "./errors.ts";
import { readChat, readResponse } from "./http/openai-replies.ts";
import { type HttpApi, headerWindows, httpSession } from "./http/session.ts";
import { type ClientCall, clientUpstream, DEFAULT_MAX_REPLY_BYTES, directUpstream } from "./http/upstreams.ts";
import { OPENAI_MIN_CACHE_TOKENS } from "./replies.ts";
import type { LimitWindow, Prefix, Runtime, Turn } from "./runtime.ts";

export interface OpenAIOptions {
  model: string;
  /** Default "openai-chat", which compatible servers speak too. */
  api?: "openai-chat" | "openai-responses";
  /** Default: `OPENAI_API_KEY`. A server that needs none takes any text. */
  apiKey?: string;
  /** Default: `OPENAI_BASE_URL`, or else OpenAI's. */
  baseUrl?: string;
  headers?: Record<string, string>;
  /** Your own client of `openai`, in place of the three above. */
  client?: {
    apiKey?: string | null;
    baseURL: string;
    chat: { completions: { create: ClientCall } };
    responses: { create: ClientCall };
  };
  /**
   * `key` sends `prompt_cache_key`; `breakpoint` also marks the end of the context; `none` is for servers that refuse
   * unknown fields. Default: `breakpoint` for gpt-5.6 and later; `key` for other models of OpenAI, and at OpenAI, Azure
   * or a loopback port other than Ollama's; else `none`.
   */
  cache?: "breakpoint" | "key" | "none";
  /** Default: the provider's. A server whose default `cache` is `none` gets it as `max_tokens`. */
  maxOutputTokens?: number;
  /** A longer reply fails its decision. Default 16 MiB. Not for your own `client`. */
  maxReplyBytes?: number;
  effort?: string | null;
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

/**
 * OpenAI's Chat Completions or Responses API, or a compatible server. It needs no SDK, follows no redirect, and honours
 * the proxy variables, `OPENAI_ORG_ID` and `OPENAI_PROJECT_ID`. The cache is taken to last 5 minutes, or 30 with
 * breakpoints.
 */
export function openaiRuntime(options: OpenAIOptions): Runtime {
  const settings = checked(settingsShape, options, "options");
  const { model, maxOutputTokens } = settings;
  const { effort, params } = options;
  const { upstream, baseUrl, secrets } = connect(options, settings);
  const isOpenAi = takesOpenAiFields(baseUrl, model);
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
    const marked = (text: string): JsonObject => ({ type: "text", text, ...BREAKPOINT });
    const system = instructions
      ? [{ role: "system", content: isMarked && !context ? [marked(instructions)] : instructions }]
      : [];
    // One user message, since many local chat templates refuse two in a row.
    const question = (text: string): string | JsonObject[] => {
      if (!context) return text;
      return [isMarked ? marked(context) : { type: "text", text: context }, { type: "text", text }];
    };
    const body: HttpApi["body"] = (turn, isPrimer) => {
      const schema = schemaOf(turn);
      return {
        [isOpenAi ? "max_completion_tokens" : "max_tokens"]: isPrimer ? PRIMER_TOKENS : maxOutputTokens,
        response_format: schema && { type: "json_schema", json_schema: schema },
        ...fields,
        messages: [...system, { role: "user", content: question(turn.text) }],
      };
    };
    return { body, read: readChat, windows };
  }

  function responses(prefix: Prefix): HttpApi {
    const fields = {
      ...cacheFields(prefix),
      store: false,
      reasoning: effort ? { effort } : undefined,
      ...params,
      model,
    };
    const message = (role: "system" | "user", text: string, isEnd: boolean): JsonObject[] =>
      text ? [{ role, content: [{ type: "input_text", text, ...(isEnd && isMarked ? BREAKPOINT : {}) }] }] : [];
    const start = [
      ...message("system", prefix.instructions, !prefix.context),
      ...message("user", prefix.context, true),
    ];
    const body: HttpApi["body"] = (turn, isPrimer) => {
      const schema = schemaOf(turn);
      return {
        max_output_tokens: isPrimer ? PRIMER_TOKENS : maxOutputTokens,
        text: schema && { format: { type: "json_schema", ...schema } },
        ...fields,
        input: [...start, ...message("user", turn.text, false)],
      };
    };
    return { body, read: readResponse, windows };
  }

  return (host) => ({
    name: "openai",
    maxConcurrent: 8,
    cacheTtlMs: (isMarked ? 30 : 5) * 60_000,
    minCacheTokens: OPENAI_MIN_CACHE_TOKENS,
    secrets,
    open: async (prefix) =>
      httpSession(host, upstream, { "openai-chat": chat, "openai-responses": responses }[settings.api](prefix)),
  });
}

function connect(
  { client, ...given }: OpenAIOptions,
  { api, maxReplyBytes }: z.output<typeof settingsShape>,
): { upstream: Upstream; baseUrl: string; secrets: (string | null | undefined)[] } {
  if (client) {
    const resource = { "openai-chat": client.chat.completions, "openai-responses": client.responses }[api];
    const upstream = clientUpstream(api, (...call) => resource.create(...call));
    return { upstream, baseUrl: client.baseURL, secrets: [client.apiKey] };
  }
  const { OPENAI_API_KEY, OPENAI_BASE_URL, OPENAI_ORG_ID: organization, OPENAI_PROJECT_ID: project } = process.env;
  const { apiKey = OPENAI_API_KEY, baseUrl = OPENAI_BASE_URL || describeApi(api).baseUrl } = given;
  if (!apiKey) throw new DecisionError("auth", "Give apiKey, or set OPENAI_API_KEY.", { dispatch: "not_dispatched" });
  const headers = {
    ...(organization && { "openai-organization": organization }),
    ...(project && { "openai-project": project }),
    ...given.headers,
  };
  const upstream = directUpstream({ api, apiKey, baseUrl, headers, maxReplyBytes });
  return { upstream, baseUrl, secrets: [apiKey, ...secretsAmong(Object.entries(headers))] };
}

function hasBreakpoints(model: string): boolean {
  const [, major = 0, minor = 0] = /^gpt-(\d)(?:\.(\d+))?(?:-|$)/.exec(model) ?? [];
  return Number(major) > 5 || (Number(major) === 5 && Number(minor) >= 6);
}

function windows(headers: ModelResponse["headers"]): LimitWindow[] {
  // A reset is a duration such as "6m0s".
  const parseReset = (text: string): number => Date.now() + (parseDuration(text) ?? Number.NaN);
  return headerWindows(["requests", "tokens"], (id, field) => headers[`x-ratelimit-${field}-${id}`], parseReset);
}
