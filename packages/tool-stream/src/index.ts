export { defineTool, type ToolDefinition } from "./define-tool.ts";
export { ToolStreamError, type ToolStreamErrorCode } from "./errors.ts";
export { checkToolInput } from "./input.ts";
export type { NoteKind, NoteReader, Notes } from "./notes.ts";
export { expandNullable } from "./nullable.ts";
export { runTool, type RunToolOptions } from "./run-tool.ts";
export type { ToolCall, ToolHandlerOptions, ToolServerEvent } from "./server/options.ts";
export { serveTools, type ServeToolsOptions, type ToolServer } from "./server/serve-tools.ts";
export { createToolHandler, type ToolHandler } from "./server/web-handler.ts";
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
export type { SeenFile, ToolFiles, Write, WriteFollower, WriteListener } from "./writes.ts";
