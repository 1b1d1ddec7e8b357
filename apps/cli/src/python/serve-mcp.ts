import { existsSync } from "node:fs";
import { oneLine } from "@fairlead/cli-kit";
import { openMcpTools } from "@fairlead/cli-kit/mcp";
import { pythonSettingsSchema } from "./settings.ts";
import { startPython } from "./start-python.ts";
import { mergeFlags } from "../session/saved.ts";
import { onInterrupt, onTerminate } from "@fairlead/terminal";
import { openSandbox } from "@fairlead/cli-kit/session/open-sandbox";
import type { SessionFlags } from "@fairlead/cli-kit/session/flags";
import { stateFolder } from "@fairlead/cli-kit/session/state";
import { workspaceTools } from "@fairlead/sandbox/tools";
import manifest from "../../package.json" with { type: "json" };
import { settingsFromFlags } from "./flags.ts";

/** The flags that `--mcp` accepts. The rest set up a model or a session, which the MCP client supplies itself. */
export const SERVER_FLAGS: readonly string[] = [
  ...Object.keys(pythonSettingsSchema.shape),
  "mcp",
  "mcpConfig",
  "cwd",
  "isolation",
  "repo",
  "allowGitHooks",
  "network",
  "allowHost",
  "sandboxMemory",
  "sandboxProcesses",
  "allowRead",
  "allowWrite",
  "passEnv",
  "state",
];

/** Serves the `python` tool over stdio until the client leaves. */
export async function serveMcp(given: SessionFlags): Promise<void> {
  const flags = mergeFlags(given, undefined);
  const { mcpConfig } = flags;
  const warn = (message: string): void => console.error(`fairlead: ${oneLine(message)}`);
  const hidden = [stateFolder(given.state), mcpConfig].flatMap((path) => (path && existsSync(path) ? [path] : []));
  await using sandbox = await openSandbox(flags, { hidden, warn });
  await using mcp = await openMcpTools(mcpConfig, { sandbox, keepsWholeResults: true, warn });
  const context = { sandbox, settings: settingsFromFlags(given), isResumed: false, own() {} };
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
