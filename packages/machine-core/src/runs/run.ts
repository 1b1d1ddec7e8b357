import type { Agrees } from "@fairlead/internals";
import { z } from "zod";
import type { Feedback, FinishedRun, Scorecard, ToolCall, ToolMessage } from "./types.ts";

export type { Feedback, FinishedRun, Message, Scorecard, Spend } from "./types.ts";

const time = z.iso.datetime();
const images = z.array(z.object({ mimeType: z.string(), data: z.string() })).optional();
const toolCallSchema = z.object({ id: z.string(), name: z.string(), arguments: z.record(z.string(), z.unknown()) });
const toolMessageSchema = z.object({
  role: z.literal("tool"),
  toolCallId: z.string(),
  name: z.string(),
  content: z.string(),
  images,
  isError: z.boolean(),
});

export const messageSchema = z.discriminatedUnion("role", [
  z.object({ role: z.literal("user"), content: z.string(), images }),
  z.object({
    role: z.literal("assistant"),
    content: z.string(),
    reasoning: z.string().optional(),
    toolCalls: z.array(toolCallSchema),
    error: z.string().optional(),
    isCutOff: z.boolean().optional(),
  }),
  toolMessageSchema,
]);

const usageSchema = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  totalTokens: z.number(),
});

const spendSchema = z.object({
  usage: usageSchema,
  cost: z.number().nullable(),
});

export const feedbackSchema = z
  .object({ kind: z.enum(["good", "bad", "correction"]), note: z.string().optional(), time })
  .refine(({ kind, note }) => kind !== "correction" || note?.trim(), "a correction needs a note");
true satisfies Agrees<Feedback, z.infer<typeof feedbackSchema>>;

export const scorecardSchema = z.object({
  criteria: z.array(
    z.object({
      name: z.string(),
      weight: z.number(),
      grader: z.enum(["contains", "regex", "command", "judge", "code"]),
      score: z.number().nullable(),
      reason: z.string(),
      modelLabelled: z.boolean(),
    }),
  ),
  total: z.number().nullable(),
  version: z.string(),
  time,
  judge: spendSchema.extend({ model: z.string() }).optional(),
});
true satisfies Agrees<Scorecard, z.infer<typeof scorecardSchema>>;

const STOP_REASONS = ["completed", "length", "turn_limit", "aborted", "error"] as const;

export const finishedRunSchema = z.object({
  id: z.string(),
  machine: z.string(),
  version: z.string(),
  session: z.string(),
  interactive: z.boolean(),
  case: z.object({ name: z.string(), reference: z.string().optional() }).optional(),
  model: z.string(),
  instructions: z.string(),
  tools: z.array(
    z.object({ name: z.string(), description: z.string(), inputSchema: z.record(z.string(), z.unknown()) }),
  ),
  input: z.string(),
  history: z.array(messageSchema),
  trajectory: z.array(messageSchema),
  output: z.string(),
  ...spendSchema.shape,
  stopReason: z.enum(STOP_REASONS),
  error: z.string().optional(),
  startedAt: time,
  endedAt: time,
});
true satisfies Agrees<FinishedRun, z.infer<typeof finishedRunSchema>>;

export interface Run extends FinishedRun {
  /** Oldest first. */
  feedback: Feedback[];
  /** The latest. */
  scorecard: Scorecard | null;
}

export type RunEvent =
  | { type: "run_started"; runId: string; machine: string; input: string }
  | { type: "tool_call"; runId: string; call: ToolCall }
  | { type: "tool_result"; runId: string; result: ToolMessage }
  | { type: "run_ended"; runId: string; run: Run }
  | { type: "feedback"; runId: string; feedback: Feedback };
