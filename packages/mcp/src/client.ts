export { type McpConfigOptions, type McpServerConfig, parseMcpConfig } from "./client/config.ts";
export { connectMcpServers, type McpClientOptions, type McpTools } from "./client/connect.ts";
export type { McpServerRights } from "./client/rights.ts";
export type { McpClientEvent } from "./client/server-link.ts";
export { McpError, type McpErrorCode } from "./errors.ts";
