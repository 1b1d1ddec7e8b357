// What all runtimes share in talking to a provider.
import type { Api } from "@fairlead/llm-sse-bridge";
import { readCost, readUsage } from "@fairlead/llm-sse-bridge/providers";
import type { z } from "zod";
import { DecisionError, type FailureDetails } from "./errors.ts";
import type { Tokens } from "./runtime.ts";

export const PRIMER_REQUEST = 'Questions follow in later messages. For now, answer only "OK".';

/** The turn that primes a CLI's session. */
export function primerText(context: string): string {
  return context ? `${context}\n\n${PRIMER_REQUEST}` : PRIMER_REQUEST;
}

export function readReply<Shape extends z.ZodType>(shape: Shape, reply: unknown): z.output<Shape> {
  const result = shape.safeParse(reply);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const message = `The provider's reply has an unexpected shape at /${issue?.path.join("/")}: ${issue?.message}`;
  throw new DecisionError("native_failed", message, { cause: result.error });
}

export function violation(activity: string, details: FailureDetails): DecisionError {
  return new DecisionError("violation", `The model used a tool (${activity}), but a decision is text only.`, details);
}

/** A provider's usage object in the pool's public shape. Undefined if it sent none. */
export function tokensOf(reported: unknown, api: Api): Tokens | undefined {
  if (typeof reported !== "object" || reported === null) return undefined;
  const usage = readUsage(api, reported);
  const cost = readCost(reported);
  return {
    input: usage.inputTokens,
    output: usage.outputTokens,
    cacheRead: usage.cacheReadTokens,
    cacheWrite: usage.cacheWriteTokens,
    ...(cost !== undefined && { cost }),
  };
}

/** Why an Anthropic model's answer is not whole, if it is not. */
export function anthropicIncomplete(stopReason: string | null | undefined): string | undefined {
  const isWhole = !stopReason || stopReason === "end_turn" || stopReason === "stop_sequence";
  return isWhole ? undefined : `the model stopped with ${stopReason}`;
}

export const ANTHROPIC_TTL_MS = { "5m": 5 * 60_000, "1h": 60 * 60_000 } as const;
/** The minimum depends on the model; this is the largest. */
export const ANTHROPIC_MIN_CACHE_TOKENS = 4096;
export const OPENAI_MIN_CACHE_TOKENS = 1024;
