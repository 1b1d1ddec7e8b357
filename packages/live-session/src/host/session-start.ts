import type { z } from "zod";
import { digestOf } from "../journal/digest.ts";
import type { sessionStart } from "../protocol/frames.ts";
import type { Settings } from "./options.ts";
import { traitsOf } from "./tool-executor.ts";

/** What a runner with these features is told of the session. */
export function startFrame(settings: Settings, features: string[]): z.input<typeof sessionStart.schema> {
  const { contextWindow, maxOutputTokens, price: _price, reportsCost: _reportsCost, ...model } = settings.model;
  const { submitTool, output } = settings;
  const hasFeatures = features.length > 0;
  return {
    system: settings.system ?? "",
    tools: Array.from(settings.tools.values(), (tool) => ({
      name: settings.offered.get(tool.name)?.name ?? tool.name,
      description: tool.description,
      parameters: settings.offered.get(tool.name)?.parameters,
      ...(hasFeatures && traitsOf(tool).isParallel && { parallel: true }),
    })),
    files: settings.files ?? {},
    turn_cap: settings.limits.maxTurns,
    max_output_tokens: maxOutputTokens,
    context_window: contextWindow,
    conversation_scope: settings.conversationScope ?? "session",
    ...(hasFeatures && { features, model, compaction: settings.compaction ?? true }),
    ...(features.includes("output") && !submitTool && { submit: false }),
    ...(features.includes("output") && output && submitTool && { submit: { parameters: submitTool.inputSchema } }),
  };
}

/** Changes whenever the settings would make an agent word its requests differently. */
export function setupDigest(settings: Settings): string {
  const { turn_cap: _cap, ...start } = startFrame(settings, ["output"]);
  return digestOf(JSON.stringify(start));
}
