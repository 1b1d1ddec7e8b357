export { defineTool, type ToolDefinition } from "./define-tool.ts";
export { checkToolInput } from "./input.ts";
export { runTool, type RunToolOptions } from "./run-tool.ts";
export {
  type JsonSchema,
  type Tool,
  type ToolContent,
  toolContent,
  type ToolContext,
  type ToolPart,
  toolPartSchema,
  type ToolResult,
} from "./tool.ts";
