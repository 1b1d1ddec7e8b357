import { z } from "zod";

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
    /** Set on an attempt that failed or was aborted. The model does not see it again. */
    error: z.string().optional(),
    /** Cut off by the output limit. */
    isCutOff: z.boolean().optional(),
  }),
  toolMessageSchema,
]);
export type Message = z.infer<typeof messageSchema>;

const usageSchema = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  totalTokens: z.number(),
});

const spendSchema = z.object({
  usage: usageSchema,
  /** Null if the model's price is unknown. */
  cost: z.number().nullable(),
});
export type Spend = z.infer<typeof spendSchema>;

export const feedbackSchema = z
  .object({ kind: z.enum(["good", "bad", "correction"]), note: z.string().optional(), time })
  .refine(({ kind, note }) => kind !== "correction" || note?.trim(), "a correction needs a note");
export type Feedback = z.infer<typeof feedbackSchema>;

export const scorecardSchema = z.object({
  criteria: z.array(
    z.object({
      name: z.string(),
      weight: z.number(),
      grader: z.enum(["contains", "regex", "command", "judge", "code"]),
      /** From 0 to 1. Null if the grader failed; `reason` then says how. */
      score: z.number().nullable(),
      reason: z.string(),
      modelLabelled: z.boolean(),
    }),
  ),
  /** The weighted mean. Null if any grader failed. */
  total: z.number().nullable(),
  /** The version of the machine whose rubric this is. */
  version: z.string(),
  time,
  judge: spendSchema.extend({ model: z.string() }).optional(),
});
export type Scorecard = z.infer<typeof scorecardSchema>;

const STOP_REASONS = ["completed", "length", "turn_limit", "aborted", "error"] as const;

export const finishedRunSchema = z.object({
  id: z.string(),
  machine: z.string(),
  version: z.string(),
  /** The conversation, or the suite, that the run belongs to. */
  session: z.string(),
  interactive: z.boolean(),
  case: z.object({ name: z.string(), reference: z.string().optional() }).optional(),
  model: z.string(),
  instructions: z.string(),
  tools: z.array(
    z.object({ name: z.string(), description: z.string(), inputSchema: z.record(z.string(), z.unknown()) }),
  ),
  input: z.string(),
  /** What the model had in view before the input. */
  history: z.array(messageSchema),
  /** From the input on: every reply, failed attempt, tool result and further user message. */
  trajectory: z.array(messageSchema),
  /** The text of the last reply. */
  output: z.string(),
  ...spendSchema.shape,
  stopReason: z.enum(STOP_REASONS),
  error: z.string().optional(),
  startedAt: time,
  endedAt: time,
});
export type FinishedRun = z.infer<typeof finishedRunSchema>;

export interface Run extends FinishedRun {
  /** Oldest first. */
  feedback: Feedback[];
  /** The latest. */
  scorecard: Scorecard | null;
}

export type RunEvent =
  | { type: "run_started"; runId: string; machine: string; input: string }
  | { type: "tool_call"; runId: string; call: z.infer<typeof toolCallSchema> }
  | { type: "tool_result"; runId: string; result: z.infer<typeof toolMessageSchema> }
  | { type: "run_ended"; runId: string; run: Run }
  | { type: "feedback"; runId: string; feedback: Feedback };
