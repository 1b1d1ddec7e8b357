// The one-shot wire. Model and tool requests are those of the live wire.
import { defineMessage } from "@fairlead/frame-codec";
import { z } from "zod";
import { sessionStart } from "../protocol/frames.ts";

export const episodeStart = defineMessage(
  "episode_start",
  // Only the id is checked here, so that any other fault can be reported against it.
  z.looseObject({ episode_id: z.string() }),
);

export const episodeSchema = sessionStart.schema
  .pick({ system: true, tools: true, files: true, max_output_tokens: true, context_window: true })
  .extend({
    instruction: z.string(),
    max_turns: z.int().min(1).catch(20),
    episode_timeout_s: z.number().positive().optional().catch(undefined),
  });
export type EpisodeSpec = z.infer<typeof episodeSchema>;

export const episodeDone = defineMessage(
  "done",
  z.object({
    episode_id: z.string(),
    reason: z.enum(["submit", "provider_error", "unparsed_tool_call", "output_truncated", "max_turns", "no_tool_call"]),
    answer: z.string(),
  }),
);
export type EpisodeOutcome = Omit<z.infer<typeof episodeDone.schema>, "episode_id">;

export const episodeFailed = defineMessage(
  "episode_error",
  z.object({ episode_id: z.string().optional(), note: z.string() }),
);
