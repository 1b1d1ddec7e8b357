import { randomUUID } from "node:crypto";
import { messageOf } from "@fairlead/internals";
import { runTool, type Tool, type ToolContext, type ToolResult } from "@fairlead/tool-stream";
import type { Connection } from "./connection.ts";
import type { ExecOptions, Shell, ShellToolContext } from "./shell.ts";
import type { CallFrame } from "./wire.ts";

export interface CallSetting {
  connection: Connection;
  shell: Shell;
  /** The id of the shell's process. */
  address: number;
  tools: readonly Tool<ShellToolContext>[];
  maxConcurrentCalls: number;
  callTool: ExecOptions["callTool"];
  onProgress(tool: string, text: string): void;
}

/** The tool calls of one cell. */
export class ToolCalls {
  readonly #setting: CallSetting;
  readonly #running = new Map<number, AbortController>();
  #hasEnded = false;

  constructor(setting: CallSetting) {
    this.#setting = setting;
  }

  get areInFlight(): boolean {
    return this.#running.size > 0;
  }

  start({ id, name, input }: CallFrame): void {
    if (this.#hasEnded || this.#running.has(id)) return;
    const { tools, maxConcurrentCalls } = this.#setting;
    const tool = tools.find((candidate) => candidate.name === name);
    if (!tool) {
      const names = tools.map((known) => known.name).join(", ") || "none";
      return void this.#reply(id, failure(`there is no such tool. The tools are: ${names}`));
    }
    // The shell keeps to the limit by itself, unless a cell writes frames of its own.
    if (this.#running.size >= maxConcurrentCalls) {
      return void this.#reply(id, failure(`over ${maxConcurrentCalls} calls are in flight (maxConcurrentCalls)`));
    }
    const controller = new AbortController();
    this.#running.set(id, controller);
    void this.#run(tool, input, controller.signal).then((result) => {
      this.#running.delete(id);
      return this.#reply(id, result);
    });
  }

  cancel(id: number): void {
    this.#running.get(id)?.abort(new Error("The cell cancelled the call"));
  }

  /** Aborts every call, and answers no more. */
  end(): void {
    this.#hasEnded = true;
    for (const controller of this.#running.values()) controller.abort(new Error("The cell that made the call ended"));
    this.#running.clear();
  }

  async #run(tool: Tool<ShellToolContext>, input: unknown, signal: AbortSignal): Promise<ToolResult> {
    const { shell, callTool = runTool, onProgress } = this.#setting;
    const progress = (text: string): void => onProgress(tool.name, text);
    const context: ToolContext & ShellToolContext = { signal, progress, callId: randomUUID(), shell };
    try {
      return await callTool(tool, input, context);
    } catch (error) {
      return failure(messageOf(error));
    }
  }

  async #reply(id: number, { content, isError, parts, value = content }: ToolResult): Promise<void> {
    if (this.#hasEnded) return;
    const { connection, address } = this.#setting;
    const envelope = { reply: address, type: "result", id } as const;
    try {
      await connection.send(isError ? { ...envelope, error: content } : { ...envelope, value, parts });
    } catch (error) {
      connection.post({ ...envelope, error: `its result cannot be passed to Python: ${messageOf(error)}` });
    }
  }
}

function failure(content: string): ToolResult {
  return { content, isError: true };
}
