import Anthropic from "@anthropic-ai/sdk";
import { z } from "zod";
import { checked } from "./core/options.ts";
import { DEFAULT_MAX_REPLY_BYTES, headerSecrets, transportOptions } from "./http/client-options.ts";
import { headerWindows, httpSession } from "./http/session.ts";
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
  /** Default: the SDK's, from `ANTHROPIC_API_KEY`. */
  apiKey?: string;
  baseUrl?: string;
  headers?: Record<string, string>;
  /** Your own client, in place of the three above. */
  client?: Anthropic;
  /** Default 4096. */
  maxOutputTokens?: number;
  /** A longer reply fails its decision. Default 16 MiB. Not for your own `client`. */
  maxReplyBytes?: number;
  /** Default "5m". */
  cacheTtl?: "5m" | "1h";
  effort?: Anthropic.OutputConfig["effort"];
  /** Has the provider enforce an answer's schema too. It then caches the prefix once for each schema. */
  nativeSchema?: boolean;
  /** Further fields of each request, such as `thinking`. */
  params?: Partial<Omit<Anthropic.MessageCreateParamsNonStreaming, "model" | "system" | "messages" | "tools">>;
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

const TEXT_BLOCKS = new Set(["text", "thinking", "redacted_thinking"]);
const WINDOWS = ["requests", "tokens", "input-tokens", "output-tokens"];

/** Anthropic's Messages API, with a cache marker at the end of the context on every request. */
export function anthropicRuntime(options: AnthropicOptions): Runtime {
  const { model, maxOutputTokens, maxReplyBytes, cacheTtl } = checked(settingsShape, options, "options");
  const { apiKey, baseUrl, headers, effort, params } = options;
  // With a key given, a token in the environment must not travel beside it.
  const client =
    options.client ??
    new Anthropic({
      apiKey,
      baseURL: baseUrl,
      defaultHeaders: headers,
      authToken: apiKey ? null : undefined,
      ...transportOptions(maxReplyBytes),
    });
  const marker = { cache_control: { type: "ephemeral", ttl: cacheTtl === "1h" ? cacheTtl : undefined } } as const;

  function body({ instructions, context }: Prefix, turn: Turn): Anthropic.MessageCreateParamsNonStreaming {
    const content: Anthropic.TextBlockParam[] = [{ type: "text", text: turn.text }];
    // The API refuses blocks that are blank.
    const hasContext = /\S/.test(context);
    if (hasContext) content.unshift({ type: "text", text: context, ...marker });
    const schema = options.nativeSchema ? turn.outputSchema : undefined;
    const format = schema && ({ type: "json_schema", schema } as const);
    return {
      max_tokens: maxOutputTokens,
      output_config: effort || format ? { effort, format } : undefined,
      ...params,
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
    secrets: [client.apiKey, client.authToken, ...headerSecrets(headers)],
    async open({ key, instructions, context }) {
      const prefix = { key, instructions, context };
      return httpSession(host, {
        async send(turn, requestOptions, isPrimer) {
          const request = body(prefix, turn);
          // A thinking budget must stay below `max_tokens`, and changing it would change the cached prefix.
          if (isPrimer && request.thinking?.type !== "enabled") request.max_tokens = 0;
          return client.messages.create(request, requestOptions).withResponse();
        },
        outputLimit: params?.max_tokens ?? maxOutputTokens,
        read,
        windows: (headers) =>
          headerWindows(WINDOWS, (id, field) => headers.get(`anthropic-ratelimit-${id}-${field}`), Date.parse),
      });
    },
  });
}

function read(data: unknown): Answer {
  const reply = readReply(replyShape, data);
  const tokens = tokensOf(reply.usage, "anthropic-messages");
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
