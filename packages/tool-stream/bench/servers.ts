// The servers of call.bench.ts, in a process of their own.
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { serveTools } from "../dist/index.js";

export interface Addresses {
  echo: string;
  mcp: string;
  url: string;
  token: string;
}

async function listen(listener: RequestListener): Promise<string> {
  const server = createServer({ keepAliveTimeout: 60_000 }, listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const echo = await listen((request, response) => {
  const chunks: Buffer[] = [];
  request.on("data", (chunk: Buffer) => chunks.push(chunk));
  request.on("end", () => {
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify(JSON.parse(Buffer.concat(chunks).toString())));
  });
});

const input = z.object({ text: z.string() });
const handleMcp = toNodeHandler(
  createMcpHandler(() => {
    const server = new McpServer({ name: "bench", version: "1" });
    server.registerTool("noop", { inputSchema: input }, () => ({ content: [{ type: "text", text: "ok" }] }));
    return server;
  }),
);
const mcp = await listen((request, response) => void handleMcp(request, response));

const inputSchema = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };
const { url, token } = await serveTools({
  tools: [{ name: "noop", description: "", inputSchema, execute: () => "ok" }],
});

process.on("disconnect", () => process.exit());
process.send?.({ echo, mcp, url, token } satisfies Addresses);
