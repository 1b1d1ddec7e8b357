export { McpError, type McpErrorCode } from "./errors.ts";
export { createMcpHttpHandler, type McpHttpHandler, type McpHttpOptions } from "./server/http.ts";
export { type McpStdioOptions, type McpStdioServer, serveMcpStdio } from "./server/stdio.ts";
export type { McpServerOptions } from "./server/tool-server.ts";
