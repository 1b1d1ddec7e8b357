import type { Tool, ToolContext, ToolResult } from "@fairlead/tool-stream";
import type { CellEvent, CellResult } from "./cell.ts";

/**
 * A process that runs cells. They differ from a script in these ways:
 *
 * - Top-level `await` and `asyncio.run` both work. Tasks keep running between cells, but pause during a cell that
 *   awaits nothing.
 * - `input()` raises at once. If a cell replaces `sys.stdout` or `sys.stderr` and then fails, they are put back.
 * - `display()`, matplotlib figures and methods such as `_repr_html_` work without IPython. Magics, `!cmd` and `?` need
 *   it.
 * - As in Jupyter, pyplot's figures are shown and closed at `plt.show()` and at the end of a cell, so a later
 *   `plt.savefig` saves an empty figure.
 * - An imported module is not reloaded when its file changes. A note on `stderr` says so, for up to 2,000 modules of
 *   your own, and `importlib.reload` then gives the new code.
 * - A `multiprocessing` pool that uses `spawn` cannot import a cell's functions. On Linux the default is `fork`.
 * - A process that leaves the shell's process group ends with the kernel, not with the shell. `atexit` handlers do not
 *   run.
 */
export interface Shell extends AsyncDisposable {
  /** Unique in its kernel. */
  readonly id: number;
  /** Cells run one at a time. It resolves whatever the cell does, and rejects if the shell or the kernel has ended. */
  exec(code: string, options?: ExecOptions): Promise<CellResult>;
  /**
   * A new shell with a copy of this one's state. It waits for the running cell, unless that is waiting for a tool.
   *
   * In a branch, and after a rollback:
   *
   * - Files on disk and shared memory maps are shared with the original.
   * - Threads, pools and asyncio tasks are gone. A lock that such a thread held stays locked.
   * - Child processes stay with the original shell. A `Popen` for one falsely reports status 0.
   * - Sockets and pipes are cut off, and GPU contexts are unusable.
   * - Open files have a position of their own. Their locks are lost, so reopen an SQLite database. After a rollback,
   *   writing continues at the file's end. A branch and its original overwrite each other, unless the mode is `"a"`.
   * - A rollback restores random generators. A branch reseeds the global ones of `random`, NumPy and torch, and any of
   *   the first two kinds in a top-level variable.
   */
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
  /**
   * Interrupts the cell and its child processes, as Ctrl-C does, and aborts its tool calls. A cell that does not stop
   * is killed. Its result then says "aborted".
   */
  signal?: AbortSignal;
  /** Counted from the cell's start. Default: none. */
  timeoutMs?: number;
  /**
   * If the cell must be killed, crashes or runs out of memory, the shell goes back to how it was before it. Other
   * exceptions undo nothing.
   */
  checkpoint?: boolean;
  /** This cell's tools, in place of the kernel's. */
  tools?: readonly Tool<ShellToolContext>[];
  /** Runs each of the cell's tool calls in place of `runTool`, to approve or record it. */
  callTool?(tool: Tool<ShellToolContext>, input: unknown, context: ToolContext & ShellToolContext): Promise<ToolResult>;
  /** Gets all output as it comes, whatever the output limits are. What it throws becomes a process warning. */
  onEvent?(event: CellEvent): void;
}
