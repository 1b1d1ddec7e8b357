import type { Tool, ToolContext, ToolResult } from "@fairlead/tool-stream";
import type { CellEvent, CellResult } from "./cell.ts";

export interface Shell extends AsyncDisposable {
  /** Unique in its kernel. */
  readonly id: number;
  /** Cells run one at a time. It resolves whatever the cell does, and rejects if the shell or the kernel has ended. */
  exec(code: string, options?: ExecOptions): Promise<CellResult>;
  /** A new shell with a copy of this one's state. It waits for the running cell, unless that is waiting for a tool. */
  fork(options?: { signal?: AbortSignal }): Promise<Shell>;
  /** Ends the shell and the processes that it started. Its branches go on. */
  close(): Promise<void>;
}

/** What the kernel adds to a tool's context. */
export interface ShellToolContext {
  /** The shell whose cell made the call. Its `exec` would wait for that cell, so run code in a `fork()`. */
  shell: Shell;
}

export interface ExecOptions {
  /** Interrupts the cell. Its result then says "aborted". */
  signal?: AbortSignal;
  /** Counted from the cell's start. Default: none. */
  timeoutMs?: number;
  /** If the cell must be killed, crashes or runs out of memory, the shell goes back to how it was before it. */
  checkpoint?: boolean;
  /** This cell's tools, in place of the kernel's. */
  tools?: readonly Tool<ShellToolContext>[];
  /** Runs each of the cell's tool calls in place of `runTool`, to approve or record it. */
  callTool?(tool: Tool<ShellToolContext>, input: unknown, context: ToolContext & ShellToolContext): Promise<ToolResult>;
  /** Gets all output as it comes, whatever the output limits are. What it throws becomes a process warning. */
  onEvent?(event: CellEvent): void;
}
