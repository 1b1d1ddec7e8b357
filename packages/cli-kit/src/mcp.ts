import { basename, dirname, resolve } from "node:path";
import { homeFolder, isWithin } from "@fairlead/internals";
import { isSteerable } from "@fairlead/internals/host-files";
import { realPath } from "@fairlead/internals/project";
import type { McpServerConfig } from "@fairlead/mcp/client";
import type { Sandbox } from "@fairlead/sandbox";
import type { Tool } from "@fairlead/tool-stream";
import { readTextFile } from "./flag-values.ts";
import { describeError, UsageError } from "./program.ts";

/**
 * Lists the config files that led to this process. Without it, a file that starts `fairlead codeact --mcp` with that
 * same file would recurse without end.
 */
const ANCESTORS = "FAIRLEAD_MCP_ANCESTORS";
/** An editor takes a file in one of these for that of the project around it. */
const EDITORS_FOLDER = /^\.(vscode|cursor|zed|opencode|github|gemini|roo|kiro|amazonq)$/;

export interface McpChoices {
  /** More servers, such as an editor's. One that has the name of a server in the file replaces it, but keeps its lists of tools. */
  servers?: Record<string, McpServerConfig>;
  /** For results that go to code and not to a model, and so are not cut short. */
  keepsWholeResults?: boolean;
}

/** Starts the servers that a file names, in that file's folder or its project. With no server to start, the SDK is never loaded. */
export async function openMcpTools(
  path: string | false | undefined,
  options: McpChoices & {
    sandbox: Sandbox | undefined;
    tracesWrites?: boolean;
    warn(message: string): void;
    signal?: AbortSignal;
  },
): Promise<{ tools: Tool[]; instructions: string } & AsyncDisposable> {
  const { servers = {}, keepsWholeResults, sandbox, tracesWrites, warn, signal } = options;
  if (!path && Object.keys(servers).length === 0)
    return { tools: [], instructions: "", [Symbol.asyncDispose]: () => Promise.resolve() };
  const writable = sandbox?.binds.filter((bind) => bind.writable && sandbox.isolated).map(({ source }) => source);
  if (path && isSteerable(resolve(path), writable ?? []))
    throw new UsageError(
      `${path} goes through a link that commands can change. Give --mcp-config the file that you mean`,
    );
  const { connectMcpServers } = await import("@fairlead/mcp/client");
  const folder = path ? dirname(resolve(path)) : undefined;
  const around = folder && EDITORS_FOLDER.test(basename(folder)) ? realPath(dirname(folder)) : undefined;
  const project = around === realPath(homeFolder()) ? undefined : around;
  const workspace = sandbox?.workspace ?? realPath(".");
  // A fork must not have its servers work on the original.
  const workspaceFolder = project && isWithin(workspace, project) ? project : workspace;
  const all = path ? await readServers(path, workspaceFolder, warn) : {};
  for (const [name, server] of Object.entries(servers)) {
    all[name] = { tools: all[name]?.tools, disabledTools: all[name]?.disabledTools, ...server };
  }
  return connectMcpServers({
    servers: all,
    cwd: project ? workspaceFolder : folder,
    maxTextBytes: keepsWholeResults ? Infinity : undefined,
    sandbox,
    tracesWrites,
    onEvent: ({ message }) => warn(message),
    signal,
  });
}

async function readServers(
  path: string,
  workspaceFolder: string,
  warn: (message: string) => void,
): Promise<Record<string, McpServerConfig>> {
  const json = readTextFile(path, "--mcp-config");
  const ancestors = process.env[ANCESTORS]?.split("\n") ?? [];
  const file = resolve(path);
  if (ancestors.includes(file)) {
    warn(`This process is one of the servers in ${path}, so it does not start them again`);
    return {};
  }
  const { parseMcpConfig } = await import("@fairlead/mcp/client");
  try {
    const servers = parseMcpConfig(json, {
      workspaceFolder,
      onSkipped: (name, message) => warn(`The MCP server "${name}" is left out. ${message}`),
    });
    for (const server of Object.values(servers)) {
      if ("command" in server) server.env = { ...server.env, [ANCESTORS]: [...ancestors, file].join("\n") };
    }
    return servers;
  } catch (cause) {
    throw new UsageError(`${path}: ${describeError(cause)}`, { cause });
  }
}
