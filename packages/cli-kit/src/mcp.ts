import { dirname, resolve } from "node:path";
import type { McpServerConfig } from "@fairlead/mcp/client";
import type { Tool } from "@fairlead/tool-stream";
import type { Command } from "commander";
import { readTextFile } from "./flag-values.ts";
import { describeError, UsageError } from "./program.ts";

export interface McpChoices {
  /** More servers, such as an editor's. They replace the file's servers of the same name. */
  servers?: Record<string, McpServerConfig>;
  /** For results that go to code and not to a model, and so are not cut short. */
  keepsWholeResults?: boolean;
}

export function addMcpFlag(command: Command): Command {
  return command.option("--mcp-config <file>", 'MCP servers to use as tools, in the usual "mcpServers" JSON');
}

/** Starts the servers that a file names, in that file's folder. With no server to start, the SDK is never loaded. */
export async function openMcpTools(
  path: string | false | undefined,
  options: McpChoices & { warn(message: string): void; signal?: AbortSignal },
): Promise<{ tools: Tool[] } & AsyncDisposable> {
  const { servers = {}, keepsWholeResults, warn, signal } = options;
  if (!path && Object.keys(servers).length === 0) return { tools: [], [Symbol.asyncDispose]: () => Promise.resolve() };
  const json = path && readTextFile(path, "--mcp-config");
  const { connectMcpServers, parseMcpConfig } = await import("@fairlead/mcp/client");
  let configured: Record<string, McpServerConfig> = {};
  try {
    if (path) configured = parseMcpConfig(json || "");
  } catch (cause) {
    throw new UsageError(`${path}: ${describeError(cause)}`, { cause });
  }
  return connectMcpServers({
    servers: { ...configured, ...servers },
    cwd: path ? dirname(resolve(path)) : undefined,
    maxTextBytes: keepsWholeResults ? Infinity : undefined,
    onEvent: ({ message }) => warn(message),
    signal,
  });
}
