import { existsSync } from "node:fs";
import { oneLine, SETTINGS, type Settings } from "@fairlead/cli-kit";
import { openMcpTools } from "@fairlead/cli-kit/mcp";
import { openSandbox } from "@fairlead/cli-kit/sandbox";
import { workspaceTools } from "@fairlead/sandbox/tools";
import { onInterrupt, onTerminate } from "@fairlead/terminal";
import type { SessionFlags } from "../session/flags.ts";
import { mergeFlags } from "../session/merge-flags.ts";
import { stateFolder } from "../session/state.ts";
import { startPython } from "./start-python.ts";
import manifest from "../../package.json" with { type: "json" };

/** The other flags set up a model or a session, which the MCP client supplies itself. */
export function isServerFlag(name: string): boolean {
  return ["mcp", "mcpConfig", "state"].includes(name) || /Sandbox|Python/.test(SETTINGS[name as keyof Settings]?.group);
}

/** Serves the `python` tool over stdio until the client leaves. */
export async function serveMcp(given: SessionFlags): Promise<void> {
  const flags = mergeFlags(given, undefined);
  const { mcpConfig } = flags;
  const warn = (message: string): void => console.error(`fairlead: ${oneLine(message)}`);
  const hidden = [stateFolder(given.state), mcpConfig].flatMap((path) => (path && existsSync(path) ? [path] : []));
  await using sandbox = await openSandbox({ ...flags, hidden }, warn);
  await using mcp = await openMcpTools(mcpConfig, { sandbox, keepsWholeResults: true, warn });
  const context = { sandbox, settings: flags, isResumed: false, own() {} };
  await using python = await startPython(context, [...workspaceTools(sandbox), ...mcp.tools]);

  const { serveMcpStdio } = await import("@fairlead/mcp/server");
  const server = serveMcpStdio({
    name: "fairlead-codeact",
    version: manifest.version,
    tools: [python],
    instructions: mcp.instructions || undefined,
  });
  using _interrupts = onInterrupt(() => void server.close());
  using _terminations = onTerminate(() => void server.close());
  await server.closed;
}
