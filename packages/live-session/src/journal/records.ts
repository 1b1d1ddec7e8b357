// The stored format. Fields may be added; anything else needs a new JOURNAL_FORMAT and a migration.
import { toolPartSchema } from "@fairlead/tool-stream";
import { z } from "zod";
import { transcriptChangeSchema } from "../protocol/frames.ts";

export const JOURNAL_FORMAT = 1;

const jsonObject = z.record(z.string(), z.unknown());
const reasonSchema = z.enum(["completed", "aborted", "turn_limit", "budget", "error"]);

const usageSchema = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  /** In the currency of the price; absent without one. */
  cost: z.number().optional(),
});
export type SessionUsage = z.infer<typeof usageSchema>;

const runEndSchema = z.object({
  reason: reasonSchema,
  /** Why the run ended, for every reason but `completed` and `aborted`. */
  error: z.string().optional(),
  /** With the reason `error`: whether another run may well succeed, as after a provider's outage or lost runners. */
  retryable: z.boolean().optional(),
  /** With the reason `error`: the last reply reached its limit of output tokens, and `answer` is what there was of it. */
  isCutOff: z.literal(true).optional(),
});
export type RunEnd = z.infer<typeof runEndSchema>;

const runResultSchema = z.object({
  ...runEndSchema.shape,
  /** What was submitted, or else the model's last text. */
  answer: z.string(),
  turns: z.int(),
  usage: usageSchema,
  /** Messages that the run ended without. The model is never shown them, and a long `text` is cut. */
  clearedMessages: z.array(z.object({ messageId: z.string(), text: z.string() })).optional(),
});
export type RunResult = z.infer<typeof runResultSchema>;
export type RunReason = RunResult["reason"];

function record<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  /** `at` is in milliseconds since the epoch. */
  return z.object({ type: z.literal(type), at: z.number(), ...shape });
}

export const recordSchema = z.discriminatedUnion("type", [
  record("session_opened", {
    format: z.int(),
    name: z.string(),
    api: z.string(),
    model: z.string(),
    metadata: jsonObject.optional(),
  }),
  record("runner_started", { pid: z.int().optional(), isRestart: z.boolean() }),
  record("runner_lost", { message: z.string() }),
  record("runner_reattached", {}),
  record("user_message", { messageId: z.string(), text: z.string() }),
  record("checkpoint", { ...transcriptChangeSchema.shape, messageId: z.string(), turns: z.int() }),
  record("model_reply", {
    text: z.string(),
    usage: usageSchema,
    durationMs: z.number(),
    firstTokenMs: z.number().optional(),
    /** The reply is a summary that replaces the older part of the transcript. */
    isCompaction: z.literal(true).optional(),
    /** The reply reached its limit of output tokens. */
    isCutOff: z.literal(true).optional(),
    /** The provider's whole reply, from which the call is answered again after a crash. */
    native: jsonObject,
    /** The model's ids for tool calls whose arguments are cut off. */
    brokenCallIds: z.array(z.string()).optional(),
  }),
  /** `retryInMs` is absent if the call is not made again. A failed call may still have cost something. */
  record("model_failed", {
    message: z.string(),
    attempt: z.int(),
    retryInMs: z.number().optional(),
    usage: usageSchema.optional(),
  }),
  record("tool_call", {
    callId: z.string(),
    name: z.string(),
    arguments: jsonObject,
    parentCallId: z.string().optional(),
  }),
  record("tool_result", {
    callId: z.string(),
    content: z.string(),
    isError: z.boolean(),
    parts: z.array(toolPartSchema).optional(),
    /** Absent if the tool ran to its end. */
    outcome: z.enum(["not_run", "unknown"]).optional(),
  }),
  record("stop_requested", { ...runEndSchema.shape, messageId: z.string() }),
  /** Ends a run, and with it every message up to `messageId`. Without `transcript`, the runner had no part in the end. */
  record("result", { ...runResultSchema.shape, messageId: z.string(), transcript: transcriptChangeSchema.optional() }),
]);

export type JournalRecord = z.infer<typeof recordSchema>;
export type RecordOf<Type extends JournalRecord["type"]> = Extract<JournalRecord, { type: Type }>;
export type Unstamped<Item> = Item extends unknown ? Omit<Item, "at"> : never;
