import { messageOf } from "@fairlead/internals";
import { defineTool, type Tool } from "@fairlead/tool-stream";
import { z } from "zod";
import { invalid } from "../errors.ts";
import { SUBMIT_TOOL } from "../protocol/model.ts";

/** Only its schema is used: the session answers `submit` itself. */
export function submitTool(output: z.ZodType | undefined): Tool {
  const { parameters: inputSchema, ...rest } = SUBMIT_TOOL;
  const tool = { ...rest, execute: () => undefined };
  if (!output) return { ...tool, inputSchema };
  try {
    return defineTool({ ...tool, input: z.object({ answer: output }) });
  } catch (cause) {
    throw invalid(`output cannot be shown to a model: ${messageOf(cause)}`, { cause });
  }
}
