import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { runTool, type ToolContext } from "@fairlead/tool-stream";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { onTestFinished } from "vitest";
import { connectMcpServers, type McpClientEvent, type McpClientOptions } from "../../src/client.ts";
import { createMcpHttpHandler, type McpHttpOptions } from "../../src/server.ts";
import { sampleTools } from "./tools.ts";

export const odd = (mode = "") => ({
  command: process.execPath,
  args: [join(import.meta.dirname, "odd-server.mjs"), mode],
});
export const sampleOverStdio = { command: process.execPath, args: [join(import.meta.dirname, "stdio-server.ts")] };

export const sampleOverHttp = async (options?: Partial<McpHttpOptions>) => (await serveSample(options)).server;

export async function serveSample(options: Partial<McpHttpOptions> = {}) {
  const handler = createMcpHttpHandler({ name: "sample", tools: sampleTools(), tickMs: 100, ...options });
  const serve = toNodeHandler(handler);
  const http = createServer((request, response) => void serve(request, response)).listen(0, "127.0.0.1");
  await once(http, "listening");
  onTestFinished(async () => {
    await handler.close();
    http.close().closeAllConnections();
  });
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`;
  return { server: { url, headers: { authorization: `Bearer ${handler.token}` } }, http };
}

export async function connected(servers: McpClientOptions["servers"], options: Partial<McpClientOptions> = {}) {
  const events: McpClientEvent[] = [];
  const mcp = await connectMcpServers({ servers, onEvent: (event) => events.push(event), ...options });
  onTestFinished(() => mcp.close());
  const call = (name: string, input: object = {}, context: Partial<ToolContext> = {}) =>
    runTool(mcp.tools.find((tool) => tool.name === name)!, input, {
      signal: new AbortController().signal,
      progress() {},
      callId: "1",
      ...context,
    });
  return { ...mcp, events, call };
}
