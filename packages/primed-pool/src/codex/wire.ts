import { z } from "zod";
import { DecisionError, statusError } from "../errors.ts";
import type { LimitReport, LimitWindow, Tokens } from "../runtime.ts";

export const threadReply = z.object({ thread: z.object({ id: z.guid() }), model: z.string().optional() });
export const turnReply = z.object({ turn: z.object({ id: z.string() }) });

export const itemNotice = z.object({
  item: z.object({ type: z.string(), text: z.string().optional(), phase: z.string().nullish() }),
});

const count = z.number().nonnegative().catch(0);
const usageShape = z.object({
  inputTokens: count,
  outputTokens: count,
  cachedInputTokens: count,
  cacheWriteInputTokens: count,
});

/** Codex's count of input includes the cached tokens. Undefined if it sent no usage. */
export function readTokens(reported: unknown): Tokens | undefined {
  const usage = usageShape.safeParse(reported).data;
  if (!usage) return undefined;
  const { inputTokens, outputTokens: output, cachedInputTokens: cacheRead, cacheWriteInputTokens: cacheWrite } = usage;
  return { input: Math.max(0, inputTokens - cacheRead - cacheWrite), output, cacheRead, cacheWrite };
}

export const usageNotice = z.object({ tokenUsage: z.object({ last: z.unknown(), total: z.unknown().optional() }) });

const turnError = z.object({ message: z.string(), codexErrorInfo: z.unknown().optional() });

export const turnNotice = z.object({
  turn: z.object({ id: z.string(), status: z.string(), error: turnError.nullish() }),
});

const STATUS_OF: Record<string, number> = {
  usageLimitExceeded: 429,
  rateLimitExceeded: 429,
  unauthorized: 401,
  apiKeySpendLimitExceeded: 403,
  projectSpendLimitExceeded: 403,
  organizationSpendLimitExceeded: 403,
  internalServerError: 500,
  serverOverloaded: 503,
};

/** `codexErrorInfo` is a name, or an object of one name that holds an HTTP status. */
export function readTurnError({ message, codexErrorInfo: info }: z.output<typeof turnError>): DecisionError {
  const nested = z.record(z.string(), z.object({ httpStatusCode: z.int().nullable() })).safeParse(info).data;
  const status = typeof info === "string" ? STATUS_OF[info] : Object.values(nested ?? {})[0]?.httpStatusCode;
  if (status) return statusError(status, message);
  // Codex has no error name for these two cases, so the message tells them apart.
  if (message.includes("Incomplete response")) return new DecisionError("invalid_answer", message);
  if (nested || message.includes("stream disconnected")) {
    return new DecisionError("transport", message, { retryable: true, settled: false });
  }
  return new DecisionError("native_failed", message);
}

const limitWindow = z
  .object({ usedPercent: z.number(), windowDurationMins: z.number().nullish(), resetsAt: z.number().nullish() })
  .nullish();

const limitsNotice = z.object({
  ordinaryUsageAllowed: z.boolean().nullish(),
  rateLimits: z.object({
    primary: limitWindow,
    secondary: limitWindow,
    planType: z.string().nullish(),
    rateLimitReachedType: z.string().nullish(),
  }),
});

/** Reads both `account/rateLimits/updated` and the reply to `account/rateLimits/read`. */
export function readLimits(notice: unknown): LimitReport | undefined {
  const parsed = limitsNotice.safeParse(notice).data;
  if (!parsed) return undefined;
  const { rateLimits: limits, ordinaryUsageAllowed } = parsed;
  const windows = (["primary", "secondary"] as const).flatMap((id): LimitWindow[] => {
    const window = limits[id];
    if (!window) return [];
    const resetsAt = window.resetsAt ? window.resetsAt * 1000 : undefined;
    return [{ id, usedPercent: window.usedPercent, resetsAt, windowMinutes: window.windowDurationMins ?? undefined }];
  });
  const blocked = Boolean(limits.rateLimitReachedType) || ordinaryUsageAllowed === false;
  return { windows, blocked, plan: limits.planType ?? undefined };
}
