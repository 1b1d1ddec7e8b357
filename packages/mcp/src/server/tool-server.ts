import { randomUUID } from "node:crypto";
import { parseExactly } from "@fairlead/internals";
import { runTool, type Tool, type ToolResult } from "@fairlead/tool-stream";
import {
  type CallToolResult,
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
  type Tool as ListedTool,
} from "@modelcontextprotocol/server";
import { McpError } from "../errors.ts";
import { exactCopyIn } from "../exact-copy.ts";
import { progressSender } from "./progress.ts";

export interface McpServerOptions {
  /**
   * With unique names. All clients share them. `idempotent` and `readOnly` become hints, and a result that is a JSON
   * object is also sent as `structuredContent`. Progress is sent at most every 50 ms, and of a great deal only the end.
   * A call with a number that JavaScript would round gets an error result.
   */
  tools: readonly Tool[];
  /** What the client calls this server. */
  name: string;
  version?: string;
  /** Advice on using the tools, which clients give to their model. */
  instructions?: string;
  /** A silent call sends empty progress this often, since clients give up on silence. Default 15 s. */
  tickMs?: number;
  /** Default 64 MiB. */
  maxMessageBytes?: number;
}

export const DEFAULT_MAX_MESSAGE_BYTES: number = 64 * 2 ** 20;

/** The SDK makes a server for each connection or request. The tools, and so their state, are shared by all. */
export class ToolServers {
  readonly #options: McpServerOptions;
  readonly #tools = new Map<string, Tool>();
  readonly #running = new Set<Promise<unknown>>();
  readonly #closing = new AbortController();

  constructor(options: McpServerOptions) {
    this.#options = options;
    for (const name of ["tickMs", "maxMessageBytes"] as const) {
      const value = options[name] ?? 1;
      if (!(value >= 1 && value < 2 ** 31)) throw new McpError("invalid_option", `${name} must be from 1 to 2^31 - 1`);
    }
    for (const tool of options.tools) {
      if (this.#tools.has(tool.name)) throw new McpError("invalid_option", `Two tools are named "${tool.name}"`);
      this.#tools.set(tool.name, tool);
    }
  }

  readonly create = (): McpServer => {
    const { name, version = "0.0.0", instructions } = this.#options;
    const mcp = new McpServer({ name, version }, { instructions });
    // Not `registerTool`: `runTool` checks the arguments, as it does for every other host.
    mcp.server.registerCapabilities({ tools: {} });
    mcp.server.setRequestHandler("tools/list", () => ({ tools: [...this.#tools.values()].map(listed) }));
    mcp.server.setRequestHandler("tools/call", async ({ params }, context) => {
      const tool = this.#tools.get(params.name);
      if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool named "${params.name}"`);
      const copy = exactCopyIn(context.mcpReq._meta);
      const input = copy === undefined ? (params.arguments ?? {}) : parseExactly(copy);
      return toMcpResult(await this.#call(tool, input, context));
    });
    return mcp;
  };

  /** Aborts the calls under way, and waits for them. */
  async stopCalls(): Promise<void> {
    this.#closing.abort(new Error("The server is closing"));
    await Promise.all(this.#running);
  }

  async #call(tool: Tool, input: unknown, { mcpReq }: ServerContext): Promise<ToolResult> {
    const progressToken = mcpReq._meta?.progressToken;
    const signal = AbortSignal.any([mcpReq.signal, this.#closing.signal]);
    let sent = 0;
    const sender =
      progressToken === undefined
        ? undefined
        : progressSender(async (message) => {
            if (signal.aborted) return;
            await mcpReq.notify({
              method: "notifications/progress",
              params: { progressToken, progress: ++sent, message },
            });
          }, this.#options.tickMs ?? 15_000);
    const running = runTool(tool, input, { signal, callId: randomUUID(), progress: (text) => sender?.add(text) });
    this.#running.add(running);
    const result = await running;
    this.#running.delete(running);
    await sender?.end();
    return result;
  }
}

function listed({ name, description, inputSchema, idempotent, readOnly }: Tool): ListedTool {
  // MCP has no hint for `parallel` alone.
  const annotations =
    readOnly || idempotent ? { idempotentHint: true, ...(readOnly && { readOnlyHint: true }) } : undefined;
  return { name, description, inputSchema: { ...inputSchema, type: "object" }, annotations };
}

function toMcpResult({ content, parts, isError, value }: ToolResult): CallToolResult {
  const isObject = typeof value === "object" && value !== null && !Array.isArray(value);
  const result = { content: parts ?? [{ type: "text" as const, text: content }], isError };
  return isObject ? { ...result, structuredContent: value } : result;
}
