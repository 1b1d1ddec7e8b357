import { abortable, notify } from "@fairlead/internals";
import type { ToolContext, WriteListener } from "@fairlead/tool-stream";
import {
  type CallToolResult,
  type Progress,
  SdkError,
  SdkErrorCode,
  type Tool as RemoteTool,
} from "@modelcontextprotocol/client";
import { describeError } from "../errors.ts";
import type { McpServerConfig } from "./config.ts";
import { connect, type Connection, type ConnectionOptions } from "./connection.ts";
import { listTools } from "./list-tools.ts";
import { isOffered, type McpServerRights, strayNames } from "./rights.ts";

/** `server_failed`: it did not start, and has no tools. `server_lost`: it ended later. `tool_skipped`: one tool is not valid, or is missing. */
export interface McpClientEvent {
  type: "server_failed" | "server_sandboxed" | "server_lost" | "tool_skipped";
  server: string;
  message: string;
}

export interface LinkOptions extends ConnectionOptions {
  rights: McpServerRights;
  callTimeoutMs: number;
  tracesWrites: boolean;
  onEvent?(event: McpClientEvent): void;
}

/** One configured server, across its reconnections. */
export class ServerLink {
  readonly name: string;
  /** What the server wants its client's model to know. Set once its tools are listed. */
  instructions: string | undefined;
  /** Whether the server is a child of this process whose writes are heard. */
  readonly isTraced: boolean;
  /** Whether the user believes what the server says about its tools. */
  readonly isTrusted: boolean;
  readonly #config: McpServerConfig;
  readonly #options: LinkOptions;
  readonly #closing = new AbortController();
  readonly #leftovers = new Set<Promise<void>>();
  #connection: Promise<Connection> | undefined;
  /** Why the connection was lost, until a call has reported that. The caller may be relying on the server's state. */
  #untoldLoss: string | undefined;
  /** The latest call's. A server may also write after it has answered. */
  #onWrite: WriteListener | undefined;

  constructor(name: string, config: McpServerConfig, options: LinkOptions) {
    this.name = name;
    this.#config = config;
    this.isTrusted = options.rights.trust === true;
    this.isTraced = options.tracesWrites && "command" in config;
    const onSandboxed = (why: string): void => {
      const message = `MCP server "${name}" runs in the sandbox, since ${why}`;
      notify(options.onEvent, { type: "server_sandboxed", server: name, message });
    };
    this.#options = { ...options, onSandboxed, onWrite: this.isTraced ? (write) => this.#onWrite?.(write) : undefined };
  }

  /** A server that cannot start is reported, and has no tools. */
  async listTools(signal: AbortSignal): Promise<RemoteTool[]> {
    try {
      const { client } = await abortable(this.#connect(), signal);
      if (!client.getServerCapabilities()?.tools) return [];
      const { rights, startTimeoutMs, onEvent } = this.#options;
      const skip = (why: string): void =>
        notify(onEvent, { type: "tool_skipped", server: this.name, message: `MCP server "${this.name}" ${why}` });
      const onSkipped = (tool: string, problem: string): void =>
        skip(`lists the tool "${tool}" wrongly, so it is left out: ${problem}`);
      const { tools, names } = await listTools(client, { signal, timeout: startTimeoutMs, onSkipped });
      const [stray] = strayNames(rights.disabledTools, names);
      if (stray !== undefined) {
        const known = [...names].join(", ");
        throw new Error(
          `its entry disables "${stray}", but it has no such tool. Correct or remove that name. It has ${known}`,
        );
      }
      for (const name of strayNames(rights.tools, names)) skip(`has no tool "${name}", which its entry allows`);
      this.instructions = client.getInstructions()?.trim();
      return tools.filter(({ name }) => isOffered(rights, name));
    } catch (error) {
      const message = `MCP server "${this.name}" did not start, so its tools are missing: ${describeError(error)}`;
      await this.close();
      signal.throwIfAborted();
      notify(this.#options.onEvent, { type: "server_failed", server: this.name, message });
      return [];
    }
  }

  async call(tool: RemoteTool, input: Record<string, unknown>, context: ToolContext): Promise<CallToolResult> {
    if (this.#closing.signal.aborted) throw new Error(`MCP server "${this.name}" was closed`);
    if (this.#untoldLoss !== undefined) throw this.#lossError(this.#untoldLoss, "This call did not run");
    const { client, lost } = await abortable(this.#connect(), context.signal).catch((error: unknown) => {
      context.signal.throwIfAborted();
      throw new Error(`MCP server "${this.name}" did not start again: ${describeError(error)}`);
    });
    const { callTimeoutMs } = this.#options;
    this.#onWrite = context.files?.willWrite;
    try {
      return await client.callTool(
        { name: tool.name, arguments: input },
        {
          toolDefinition: tool,
          signal: AbortSignal.any([context.signal, lost]),
          timeout: callTimeoutMs,
          resetTimeoutOnProgress: true,
          onprogress: (progress) => {
            if (progress.message !== "") context.progress(progressText(progress));
          },
        },
      );
    } catch (error) {
      context.signal.throwIfAborted();
      if (lost.aborted) throw this.#lossError(String(lost.reason), "This call may have run");
      const isSilent = error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
      const cause = isSilent ? `silent for ${callTimeoutMs} ms, so the call was cancelled` : describeError(error);
      throw new Error(`MCP server "${this.name}": ${cause}`, { cause: error });
    }
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error("it was closed"));
    const connection = await this.#connection?.catch(() => undefined);
    await Promise.all([connection?.close(), ...this.#leftovers]);
  }

  #connect(): Promise<Connection> {
    return (this.#connection ??= this.#open().catch((error: unknown) => {
      this.#connection = undefined;
      throw error;
    }));
  }

  async #open(): Promise<Connection> {
    const { startTimeoutMs } = this.#options;
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(new Error(`it did not answer in ${startTimeoutMs} ms`)), startTimeoutMs);
    try {
      const connection = await connect(
        this.#config,
        this.#options,
        AbortSignal.any([this.#closing.signal, late.signal]),
      );
      connection.lost.addEventListener("abort", () => this.#onLost(connection));
      return connection;
    } finally {
      clearTimeout(timer);
    }
  }

  #onLost(connection: Connection): void {
    if (this.#closing.signal.aborted) return;
    this.#connection = undefined;
    this.#untoldLoss = String(connection.lost.reason);
    const closed: Promise<void> = connection.close().then(() => void this.#leftovers.delete(closed));
    this.#leftovers.add(closed);
    const message = `MCP server "${this.name}" was lost: ${this.#untoldLoss}`;
    notify(this.#options.onEvent, { type: "server_lost", server: this.name, message });
  }

  #lossError(cause: string, outcome: string): Error {
    this.#untoldLoss = undefined;
    return new Error(
      `MCP server "${this.name}" was lost: ${cause}\n${outcome}. The next call connects afresh, and what the server held may be gone.`,
    );
  }
}

function progressText({ message, progress, total }: Progress): string {
  const text = message ?? (total === undefined ? String(progress) : `${progress}/${total}`);
  return text.endsWith("\n") ? text : `${text}\n`;
}
