import { z } from "zod";
import { amend, DecisionError, statusError } from "../errors.ts";
import { anthropicIncomplete, tokensOf, violation } from "../replies.ts";
import type { Answer, LimitReport, LimitWindow, Tokens } from "../runtime.ts";

export const TEXT_ONLY_ARGS: readonly string[] = [
  ["--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json", "--max-turns", "1"],
  ["--safe-mode", "--tools", "", "--strict-mcp-config", "--mcp-config", '{"mcpServers":{}}'],
  ["--disable-slash-commands", "--no-chrome"],
].flat();

export const QUIET_ENV: Readonly<Record<string, string>> = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  DISABLE_AUTOUPDATER: "1",
  // Without these settings the CLI would retry a decision without telling us, or replace the context with a summary.
  CLAUDE_CODE_MAX_RETRIES: "0",
  CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK: "1",
  DISABLE_AUTO_COMPACT: "1",
};

/** The first version that knows `client_composed`. Older ones ignore it, and would expand `@file`. */
export const OLDEST_VERSION = "2.1.248";

export function isSupported(versionOutput: string): boolean {
  const version = /\d+\.\d+\.\d+/.exec(versionOutput)?.[0];
  return version !== undefined && version.localeCompare(OLDEST_VERSION, "en", { numeric: true }) >= 0;
}

export function userFrame(text: string): object {
  return { type: "user", message: { role: "user", content: text }, client_composed: true };
}

const resultFrame = z.object({
  type: z.literal("result"),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().optional(),
  errors: z.array(z.string()).optional(),
  stop_reason: z.string().nullish(),
  api_error_status: z.int().nullish(),
  startup_failure_reason: z.string().nullish(),
  usage: z.unknown().optional(),
});

const assistantFrame = z.object({
  type: z.literal("assistant"),
  error: z.string().nullish(),
  message: z.object({
    id: z.string().optional(),
    model: z.string().optional(),
    content: z.array(z.object({ type: z.string(), name: z.string().optional(), text: z.string().optional() })),
    usage: z.unknown().optional(),
  }),
});

const limitInfo = z.object({
  status: z.string(),
  rateLimitType: z.string().optional(),
  /** 0 to 1. */
  utilization: z.number().optional(),
  /** Epoch seconds. */
  resetsAt: z.number().optional(),
  overageStatus: z.string().optional(),
});

export const claudeFrame = z.discriminatedUnion("type", [
  resultFrame,
  assistantFrame,
  z.object({ type: z.literal("user") }),
  z.object({
    type: z.literal("control_response"),
    response: z.object({ request_id: z.string(), error: z.string().optional(), response: z.unknown().optional() }),
  }),
  z.object({ type: z.literal("rate_limit_event"), rate_limit_info: limitInfo }),
]);

export const FRAME_TYPES = new Set<unknown>(claudeFrame.options.map(({ shape }) => shape.type.value));

export type AssistantFrame = z.output<typeof assistantFrame>;
type ResultFrame = z.output<typeof resultFrame>;

/** For a turn that is ended before its result. The CLI may not have counted all of the output yet. */
export function tokensSoFar({ message }: AssistantFrame): Tokens | undefined {
  return tokensOf(message.usage, "anthropic-messages");
}

export function toolViolation(frame: AssistantFrame): DecisionError | undefined {
  const tool = frame.message.content.find(({ type }) => type.includes("tool"));
  return tool && violation(tool.name ?? tool.type, { settled: false, tokens: tokensSoFar(frame) });
}

/** The CLI reports a provider's error as a result whose subtype is "success". */
export function readResult(result: ResultFrame, last: AssistantFrame | undefined): Answer | DecisionError {
  const tokens = tokensOf(result.usage, "anthropic-messages");
  if (!result.is_error && result.subtype === "success") {
    return {
      content: result.result ?? "",
      incomplete: anthropicIncomplete(result.stop_reason),
      tokens,
      nativeUsage: result.usage,
      model: last?.message.model,
      turnId: last?.message.id,
    };
  }
  return amend(readFailure(result, last), { tokens });
}

function readFailure(result: ResultFrame, last: AssistantFrame | undefined): DecisionError {
  const message = result.result || result.errors?.join("; ") || result.subtype;
  if (result.startup_failure_reason === "resume_target_not_found") return new DecisionError("session_lost", message);
  if (result.startup_failure_reason) return new DecisionError("unavailable", message);
  if (result.api_error_status) return statusError(result.api_error_status, message);
  switch (last?.error) {
    case "rate_limit":
      return statusError(429, message);
    case "authentication_failed":
    case "billing_error":
      return new DecisionError("auth", message);
    case "max_output_tokens":
      return new DecisionError("invalid_answer", message);
    case "server_error":
      // With no status, the connection failed.
      return new DecisionError("transport", message, { retryable: true, settled: false });
    default:
      return new DecisionError("native_failed", message);
  }
}

export function streamLimits(info: z.output<typeof limitInfo>): LimitReport {
  const isRejected = info.status === "rejected";
  const resetsAt = info.resetsAt && info.resetsAt * 1000;
  const used = info.utilization ?? (isRejected ? 1 : undefined);
  const windows = used === undefined ? [] : [{ id: info.rateLimitType ?? "usage", usedPercent: used * 100, resetsAt }];
  return { windows, blocked: isRejected && !info.overageStatus?.startsWith("allowed"), resetsAt };
}

const usageReply = z.object({
  subscription_type: z.string().nullish(),
  rate_limits: z.record(z.string(), z.unknown()),
});
/** Here utilisation is 0 to 100, and times are ISO text. */
const usageWindow = z.object({ utilization: z.number(), resets_at: z.string().nullable() });

export function polledLimits(reply: unknown, model: string): LimitReport | undefined {
  const usage = usageReply.safeParse(reply).data;
  if (!usage) return undefined;
  const windows = Object.entries(usage.rate_limits).flatMap(([id, value]): LimitWindow[] => {
    const window = usageWindow.safeParse(value).data;
    return window
      ? [{ id, usedPercent: window.utilization, resetsAt: Date.parse(window.resets_at ?? "") || undefined }]
      : [];
  });
  // A window such as "seven_day_opus" binds only that family of models.
  const binding = windows.filter(({ id, usedPercent }) => {
    const family = /^(?:five_hour|seven_day)_?(.*)$/.exec(id)?.[1];
    return usedPercent >= 100 && family !== undefined && model.includes(family);
  });
  const hasOverage = z.object({ is_enabled: z.literal(true) }).safeParse(usage.rate_limits.extra_usage).success;
  return {
    windows,
    blocked: binding.length > 0 && !hasOverage,
    resetsAt: Math.max(0, ...binding.map(({ resetsAt }) => resetsAt ?? 0)),
    plan: usage.subscription_type ?? undefined,
  };
}
