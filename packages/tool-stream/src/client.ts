export {
  type CallEvent,
  type CallOptions,
  createToolClient,
  type ToolClient,
  type ToolClientOptions,
} from "./client/tool-client.ts";
export { ToolStreamError, type ToolStreamErrorCode } from "./errors.ts";
