import type { Agrees } from "@fairlead/internals";
import { APIS, type Api } from "@fairlead/llm-sse-bridge";
import { type Quirks, quirksOf } from "@fairlead/llm-sse-bridge/providers";
import { z } from "zod";

export const modelProfileSchema = z.object({
  api: z.enum(APIS),
  id: z.string().min(1),
  reasoning: z.boolean().optional(),
  thinking: z.enum(["off", "minimal", "low", "medium", "high", "xhigh", "max"]).optional(),
  images: z.boolean().optional(),
  hints: z.record(z.string(), z.unknown()).optional(),
});

/** What an agent needs to know about the model. It holds no address and no key. */
export type ModelProfile = {
  api: Api;
  id: string;
  /** Whether the model can think before it answers. */
  reasoning?: boolean | undefined;
  thinking?: "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max" | undefined;
  /** Whether the model takes images. */
  images?: boolean | undefined;
  /** Settings that only one kind of agent understands, such as pi's `compat`. */
  hints?: Record<string, unknown> | undefined;
};
true satisfies Agrees<ModelProfile, z.infer<typeof modelProfileSchema>>;

export function quirksOfProfile({ api, id, hints }: ModelProfile): Quirks {
  return quirksOf({ api, id, provider: hints?.provider });
}

export const SUBMIT_TOOL = {
  name: "submit",
  description: "Give your final answer and end the task. Call it once, when the work is done.",
  parameters: {
    type: "object",
    properties: { answer: { type: "string", description: "The answer, or a summary of what was done." } },
    required: ["answer"],
  },
} as const;

export const CANCELLED_RESULT = "cancelled by user";
