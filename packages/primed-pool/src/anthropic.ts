import { isPlain, secretsAmong } from "@fairlead/internals";
import type { JsonObject } from "@fairlead/llm-sse-bridge";
import { z } from "zod";
import { checked } from "./core/options.ts";
import { headerWindows, httpSession } from "./http/session.ts";
import { type ClientCall, clientUpstream, DEFAULT_MAX_REPLY_BYTES, directUpstream } from "./http/upstreams.ts";
import {
  ANTHROPIC_MIN_CACHE_TOKENS,
  ANTHROPIC_TTL_MS,
  anthropicIncomplete,
  readReply,
  tokensOf,
  violation,
} from "./replies.ts";
import type { Answer, Prefix, Runtime, Turn } from "./runtime.ts";

export interface AnthropicOptions {
  model: string;
  /** Default: `ANTHROPIC_API_KEY`, or the bearer token in `ANTHROPIC_AUTH_TOKEN`. */
  apiKey?: string;
  /** Default: `ANTHROPIC_BASE_URL`, or else Anthropic's. */
  baseUrl?: string;
  headers?: Record<string, string>;
  /** Your own client of `@anthropic-ai/sdk`, in place of the three above. */
  client?: { apiKey?: string | null; authToken?: string | null; messages: { create: ClientCall } };
  /** Default 4096. */
  maxOutputTokens?: number;
  /** A longer reply fails its decision. Default 16 MiB. Not for your own `client`. */
  maxReplyBytes?: number;
  /** Default "5m". */
  cacheTtl?: "5m" | "1h";
  effort?: string | null;
  /** Has the provider enforce an answer's schema too. It then caches the prefix once for each schema. */
  nativeSchema?: boolean;
  /** Further fields of each request, such as `thinking`. */
  params?: Record<string, unknown>;
}

const settingsShape = z.object({
  model: z.string().min(1),
  maxReplyBytes: z.int().positive().default(DEFAULT_MAX_REPLY_BYTES),
  maxOutputTokens: z.int().positive().default(4096),
  cacheTtl: z.enum(["5m", "1h"]).default("5m"),
});

const replyShape = z.compile(
  z.object({
    id: z.string().optional(),
    model: z.string().optional(),
    content: z.array(z.object({ type: z.string(), text: z.string().optional() })),
    stop_reason: z.string().nullish(),
    usage: z.unknown().optional(),
  }),
);

const API = "anthropic-messages";
const TEXT_BLOCKS = new Set(["text", "thinking", "redacted_thinking"]);
const WINDOWS = ["requests", "tokens", "input-tokens", "output-tokens"];

/**
 * Anthropic's Messages API, with a cache marker at the end of the context on every request. It needs no SDK, follows no
 * redirect, and honours the proxy variables.
 */
export function anthropicRuntime(options: AnthropicOptions): Runtime {
  const { model, maxOutputTokens, maxReplyBytes, cacheTtl } = checked(settingsShape, options, "options");
  const { env } = process;
  const {
    client,
    effort,
    params,
    apiKey = env.ANTHROPIC_API_KEY,
    baseUrl = env.ANTHROPIC_BASE_URL || undefined,
  } = options;
  // With a key given, a token in the environment must not travel beside it.
  const token = options.apiKey ? undefined : env.ANTHROPIC_AUTH_TOKEN?.trim();
  const headers = { ...(token && { authorization: `Bearer ${token}` }), ...options.headers };
  const upstream = client
    ? clientUpstream(API, (...call) => client.messages.create(...call))
    : directUpstream({ api: API, apiKey, baseUrl, headers, maxReplyBytes });
  const hasThinkingBudget = isPlain(params?.thinking) && params.thinking.type === "enabled";
  const marker = { cache_control: { type: "ephemeral", ttl: cacheTtl === "1h" ? cacheTtl : undefined } } as const;

  function body({ instructions, context }: Prefix, turn: Turn, isPrimer: boolean): JsonObject {
    const content: JsonObject[] = [{ type: "text", text: turn.text }];
    // The API refuses blocks that are blank.
    const hasContext = /\S/.test(context);
    if (hasContext) content.unshift({ type: "text", text: context, ...marker });
    const schema = options.nativeSchema ? turn.outputSchema : undefined;
    const format = schema && ({ type: "json_schema", schema } as const);
    return {
      max_tokens: maxOutputTokens,
      output_config: effort || format ? { effort, format } : undefined,
      ...params,
      // A thinking budget must stay below `max_tokens`, and changing it would change the cached prefix.
      ...(isPrimer && !hasThinkingBudget && { max_tokens: 0 }),
      model,
      system: /\S/.test(instructions)
        ? [{ type: "text", text: instructions, ...(hasContext ? {} : marker) }]
        : undefined,
      messages: [{ role: "user", content }],
    };
  }

  return (host) => ({
    name: "anthropic",
    maxConcurrent: 8,
    cacheTtlMs: ANTHROPIC_TTL_MS[cacheTtl],
    minCacheTokens: ANTHROPIC_MIN_CACHE_TOKENS,
    secrets: client ? [client.apiKey, client.authToken] : [apiKey, ...secretsAmong(Object.entries(headers))],
    async open({ key, instructions, context }) {
      const prefix = { key, instructions, context };
      return httpSession(host, upstream, {
        body: (turn, isPrimer) => body(prefix, turn, isPrimer),
        read,
        windows: (headers) =>
          headerWindows(WINDOWS, (id, field) => headers[`anthropic-ratelimit-${id}-${field}`], Date.parse),
      });
    },
  });
}

function read(data: unknown): Answer {
  const reply = readReply(replyShape, data);
  const tokens = tokensOf(reply.usage, API);
  const other = reply.content.find(({ type }) => !TEXT_BLOCKS.has(type));
  if (other) throw violation(other.type, { tokens });
  return {
    content: reply.content.map(({ text }) => text ?? "").join(""),
    incomplete: anthropicIncomplete(reply.stop_reason),
    tokens,
    nativeUsage: reply.usage,
    model: reply.model,
    turnId: reply.id,
  };
}
