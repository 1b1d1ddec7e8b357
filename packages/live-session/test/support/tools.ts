import type { Tool } from "@fairlead/tool-stream";
import type { SessionToolContext } from "../../src/host.ts";

export function tool(name: string, execute: Tool<SessionToolContext>["execute"], extra = {}): Tool<SessionToolContext> {
  return { name, description: name, inputSchema: { type: "object", properties: {} }, execute, ...extra };
}
