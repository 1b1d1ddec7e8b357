import { describeIssues, MAX_TIMER_MS } from "@fairlead/internals";
import { probeTracing, type Sandbox } from "@fairlead/sandbox";
import type { Tool } from "@fairlead/tool-stream";
import type { ToolAnnotations } from "@modelcontextprotocol/client";
import { z } from "zod";
import { McpError } from "../errors.ts";
import { enabledServers, type McpServerConfig } from "./config.ts";
import { withLocalNames } from "./names.ts";
import { toToolError, toToolOutput } from "./results.ts";
import { type McpClientEvent, ServerLink } from "./server-link.ts";

const KIB = 1024;
const MIB = 1024 * KIB;
const MAX_INSTRUCTIONS_CHARS = 16 * KIB;
const duration = z.int().min(1).max(MAX_TIMER_MS);
const size = z.int().min(1).or(z.literal(Infinity));
const limitsSchema = z.object({
  startTimeoutMs: duration.default(60_000),
  callTimeoutMs: duration.default(600_000),
  maxTextBytes: size.default(100 * KIB),
  maxImageBytes: size.default(3.75 * MIB),
  maxMessageBytes: size.default(64 * MIB),
} satisfies { [Name in keyof McpClientOptions]?: z.ZodType<number, McpClientOptions[Name]> });

export interface McpClientOptions {
  /** For the handshake, and for each page of the tool list. Default 60 s. */
  startTimeoutMs?: number | undefined;
  /** A call with no progress for this long is cancelled. Default 10 minutes. */
  callTimeoutMs?: number | undefined;
  /** Longer text is cut, with a note. `Infinity` keeps it all. Default 100 KiB. */
  maxTextBytes?: number | undefined;
  /** A larger image is only described. Default 3.75 MiB. */
  maxImageBytes?: number | undefined;
  /** A server that sends more in one message is stopped, or disconnected. Default 64 MiB. */
  maxMessageBytes?: number | undefined;
  servers: Record<string, McpServerConfig>;
  /** Where stdio servers start. Default: the current folder. */
  cwd?: string;
  /**
   * The sandbox of the agent's commands. A stdio server whose code they can change is started in it, unless its entry
   * has `isolation: "off"`.
   */
  sandbox?: Sandbox | undefined;
  /**
   * For a session with snapshots: stdio servers report what they write, where the system allows, so that it can be undone.
   * Their processes then cannot gain privileges, as with `sudo`. Default false.
   */
  tracesWrites?: boolean | undefined;
  onEvent?(event: McpClientEvent): void;
  /** Aborts the start. */
  signal?: AbortSignal;
}

export interface McpTools extends AsyncDisposable {
  tools: Tool[];
  /**
   * What the servers say about using their tools, for the end of a system prompt. Empty if none says anything. Each is
   * cut at 16,384 characters.
   */
  instructions: string;
  close(): Promise<void>;
}

/**
 * Starts all the servers at once and lists their tools. One that fails is reported, and the others go on.
 *
 * - The tool `get-sum` of the server `math` is `math__get_sum`. Names that would clash, or pass 64 characters, end in a
 *   hash. A tool that can only be called as an MCP task is left out.
 * - `structuredContent` is the result's `value`, unless it is too large, or comes with an error or with content other
 *   than text. A number in it that JavaScript cannot hold becomes a string of its digits.
 * - PNG, JPEG, GIF and WebP become image parts, typed by their bytes. Other binary content is described in a line.
 * - A `pattern` that JavaScript refuses becomes a note in the field's description, and the server enforces it.
 * - HTTP requests follow the proxy variables. With a proxy, a redirect is followed only within one origin, and at most
 *   five times.
 */
export async function connectMcpServers(options: McpClientOptions): Promise<McpTools> {
  const { cwd = process.cwd(), sandbox, onEvent, signal = new AbortController().signal } = options;
  const { data: limits, error } = limitsSchema.safeParse(options);
  if (error) throw new McpError("invalid_option", describeIssues(error));
  signal.throwIfAborted();

  const servers = enabledServers(options.servers, "servers");
  const hasChildren = servers.some(({ entry }) => "command" in entry);
  const tracesWrites = options.tracesWrites === true && hasChildren && (await probeTracing()).available;
  const links = servers.map(
    ({ name, entry, rights }) =>
      new ServerLink(name, entry, { ...limits, rights, cwd, sandbox, tracesWrites, onEvent }),
  );
  let closing: Promise<unknown> | undefined;
  const close = async (): Promise<void> => {
    await (closing ??= Promise.all(links.map((link) => link.close())));
  };
  const lists = await Promise.all(
    links.map(async (link) =>
      (await link.listTools(signal)).map((remote) => ({ link, remote, server: link.name, tool: remote.name })),
    ),
  ).catch(async (cause: unknown) => {
    await close();
    throw cause;
  });

  const tools = withLocalNames(lists.flat()).map(
    ({ name, link, remote }): Tool => ({
      name,
      description: remote.description || remote.title || remote.name,
      // Providers refuse an object schema that has no `properties`.
      inputSchema: { properties: {}, ...remote.inputSchema },
      ...traitsOf(link.isTrusted ? remote.annotations : undefined),
      // A server's hint that a tool only reads is no evidence.
      writes: () => (link.isTraced ? [] : undefined),
      async execute(input, context) {
        const result = await link.call(remote, input, context).catch((error: unknown) => {
          throw toToolError(error, limits);
        });
        return toToolOutput(result, limits);
      },
    }),
  );
  const instructions = links.flatMap(instructionsOf).join("\n\n");
  return { tools, instructions, close, [Symbol.asyncDispose]: close };
}

function traitsOf(hints: ToolAnnotations = {}): Pick<Tool, "idempotent" | "readOnly"> {
  const readOnly = hints.readOnlyHint === true;
  return { readOnly, idempotent: readOnly || hints.idempotentHint === true };
}

function instructionsOf({ name, instructions }: ServerLink): string[] {
  if (!instructions) return [];
  const isLong = instructions.length > MAX_INSTRUCTIONS_CHARS;
  const text = isLong ? `${instructions.slice(0, MAX_INSTRUCTIONS_CHARS)}\n[The rest is cut.]` : instructions;
  return [`The MCP server "${name}" says this about its tools:\n${text.toWellFormed()}`];
}
