import { abortable } from "@fairlead/internals";
import {
  defineTool,
  type Tool,
  toolContent,
  type ToolContext,
  type ToolFiles,
  type ToolResult,
  type WriteListener,
} from "@fairlead/tool-stream";
import { z } from "zod";
import type { CellResult } from "./cell.ts";
import { KernelError } from "./errors.ts";
import { type Kernel, startKernel } from "./kernel.ts";
import { checkLimit, resolveLimits } from "./limits.ts";
import type { KernelOptions } from "./options.ts";
import { type Figure, type RenderOptions, renderResult } from "./render.ts";
import type { ExecOptions, Shell } from "./shell.ts";
import { pythonStubs } from "./stubs.ts";

const RESUMED = "[This session was resumed in a new Python process. Earlier variables and imports are gone.]";
const RESTARTED = "[Python was restarted. Earlier variables and imports are gone.]";
const UNPROTECTED = "[No checkpoint could be made, so this cell ran without one. Free memory, files or processes.]";
// A caller of `runTool` gives an aborted tool 2 s, and must still hear what became of the state.
const ABORT_GRACE_MS = 1500;

export interface PythonToolOptions extends Omit<KernelOptions, "signal" | "onWrite"> {
  /** Runs cells in this shell, which stays the caller's to close. Otherwise the first call starts a kernel. */
  shell?: Shell;
  /**
   * Makes a checkpoint before each cell. If that fails, the cell runs without one, and the result says so. Default
   * true.
   */
  checkpoint?: boolean;
  /** For each cell, the wait for its tools included. Default 10 min. */
  timeoutMs?: number;
  /** The text of one result, shared fairly between output, value and error. Default 32 KiB. */
  maxResultBytes?: number;
  /** Images in one result. Default 8. */
  maxImages?: number;
  /** The conversation has earlier cells, from another process: the first result says that their variables are gone. */
  isResumed?: boolean | (() => boolean);
  /** Gets each figure, to save it. The model is told the place that it returns. `files` is the call's own. */
  onFigure?(
    this: void,
    figure: Figure,
    files: ToolFiles | undefined,
  ): ReturnType<NonNullable<RenderOptions["onFigure"]>>;
}

export interface PythonTool extends Tool, AsyncDisposable {
  /** Starts Python ahead of the first call, so that a fault shows early. Set `tracesWrites` in a session with snapshots. */
  start(options?: { signal?: AbortSignal; tracesWrites?: boolean }): Promise<void>;
  close(): Promise<void>;
}

/** What a host adds to the context if calls from a cell must pass its approval and its journal. */
interface Gatekeeper {
  callTool?(tool: Tool, input: unknown, options: Pick<ToolContext, "signal" | "progress">): Promise<ToolResult>;
}

/**
 * A shell as one tool, `python`. Its description teaches the model the shell, and has stubs for `tools`. It replaces a
 * kernel that dies. In a session, calls from a cell are approved and journalled, and what cells write can be undone.
 * You may change the `tools` array between cells. Its `abortGraceMs` is 1.5 s by default, because `runTool` waits only
 * 2 s for an aborted tool.
 */
export function pythonTool(options: PythonToolOptions = {}): PythonTool {
  const { tools, checkpoint = true, onFigure } = options;
  const timeoutMs = checkLimit("timeoutMs", options.timeoutMs ?? 600_000);
  const maxResultBytes = checkLimit("maxResultBytes", options.maxResultBytes ?? 32 * 1024);
  const maxImages = checkLimit("maxImages", options.maxImages ?? 8);
  const own = new OwnShell({ ...options, abortGraceMs: options.abortGraceMs ?? ABORT_GRACE_MS });
  const getShell = async (signal?: AbortSignal): Promise<Shell> =>
    options.shell ?? (await abortable(own.get(), signal)).shell;
  let isFirstResult = true;
  /** A loss of state that the model may not have heard of. */
  let untold: string | undefined;

  async function run(code: string, context: ToolContext & Gatekeeper): Promise<CellResult> {
    const { signal, progress } = context;
    const exec: ExecOptions = {
      signal,
      timeoutMs,
      checkpoint,
      tools,
      onEvent: (event) => (event.type === "display" ? undefined : progress(event.text)),
      callTool: context.callTool && throughGate(context.callTool.bind(context)),
    };
    try {
      const shell = await getShell(signal);
      const first = await shell.exec(code, exec);
      if (first.status !== "error" || !first.checkpointFailed) return first;
      // The fork lacked memory or descriptors, and only a cell can free those. Refusing cells would block the shell for good.
      const second = await shell.exec(code, { ...exec, checkpoint: false });
      const stderr = `${UNPROTECTED}\n${second.stderr}`;
      return { ...second, stderr, background: first.background + second.background };
    } catch (error) {
      if (options.shell || !(error instanceof KernelError) || error.code !== "kernel_died") throw error;
      await own.discard();
      untold = RESTARTED;
      throw new KernelError("kernel_died", `${error.message}\nAll variables are gone. The next call starts afresh.`);
    }
  }

  const tool = defineTool({
    name: "python",
    description: describe(options, { checkpoint, timeoutMs }),
    input: z.object({ code: z.string().describe("The cell's Python source") }),
    async writes() {
      own.tracesWrites = true;
      return !options.shell && (await own.get()).kernel.info.tracesWrites ? [] : undefined;
    },
    async execute({ code }, context) {
      // What a cell's threads and processes write later is that cell's too, until the next one.
      own.onWrite = context.files?.willWrite;
      const { isResumed } = options;
      if (isFirstResult && (typeof isResumed === "function" ? isResumed() : isResumed)) untold = RESUMED;
      isFirstResult = false;
      const explain = options.sandbox?.watch();
      const result = await run(code, context);
      const obstacles = explain?.([result.stdout, result.stderr, result.error].join("\n")) ?? [];
      const notice = [untold ?? [], obstacles.map((line) => `[${line}]`)].flat().join("\n") || undefined;
      // The model may never see an aborted call's result, so the notice is kept for the next one.
      if (!context.signal.aborted) untold = undefined;
      else if (result.state === "lost") untold = RESTARTED;
      const rendering = {
        callId: context.callId,
        maxResultBytes,
        maxImages,
        notice,
        onFigure: onFigure && ((figure: Figure) => onFigure(figure, context.files)),
      };
      return toolContent(await renderResult(result, rendering), { isError: !result.ok });
    },
  });
  return {
    ...(options.sandbox?.masked(tool) ?? tool),
    async start({ signal, tracesWrites = false } = {}) {
      own.tracesWrites ||= tracesWrites;
      await getShell(signal);
    },
    close: () => own.close(),
    [Symbol.asyncDispose]: () => own.close(),
  };
}

function throughGate(callTool: NonNullable<Gatekeeper["callTool"]>): ExecOptions["callTool"] {
  return (tool, input, { signal, progress, shell }) => {
    // The host supplies the context, and the tool must still learn its shell.
    const bound: Tool = { ...tool, execute: (given, context) => tool.execute(given, { ...context, shell }) };
    return callTool(bound, input, { signal, progress });
  };
}

/** A kernel with one shell, started on demand, and again after a failure. */
class OwnShell {
  /** For the next kernel that is started. */
  tracesWrites = false;
  onWrite: WriteListener | undefined;
  readonly #options: KernelOptions;
  readonly #lifetime = new AbortController();
  #started: Promise<{ kernel: Kernel; shell: Shell }> | undefined;
  #closing: Promise<void> | undefined;

  constructor(options: KernelOptions) {
    resolveLimits(options);
    this.#options = options;
  }

  async get(): Promise<{ kernel: Kernel; shell: Shell }> {
    this.#lifetime.signal.throwIfAborted();
    return await (this.#started ??= this.#start());
  }

  async discard(): Promise<void> {
    const started = this.#started;
    this.#started = undefined;
    await (await started?.catch(() => undefined))?.kernel.close();
  }

  close(): Promise<void> {
    this.#lifetime.abort(new KernelError("closed", "The Python tool is closed"));
    return (this.#closing ??= this.discard());
  }

  async #start(): Promise<{ kernel: Kernel; shell: Shell }> {
    let kernel: Kernel | undefined;
    try {
      const onWrite: WriteListener | undefined = this.tracesWrites ? (write) => this.onWrite?.(write) : undefined;
      kernel = await startKernel({ ...this.#options, onWrite, signal: this.#lifetime.signal });
      return { kernel, shell: await kernel.openShell() };
    } catch (error) {
      this.#started = undefined;
      await kernel?.close();
      throw error;
    }
  }
}

function describe(
  { tools = [], packages = [] }: PythonToolOptions,
  cell: { checkpoint: boolean; timeoutMs: number },
): string {
  const afterCrash = cell.checkpoint
    ? "If a cell crashes, runs out of memory or must be killed, variables go back to how they were before it; files do not."
    : "If a cell crashes or must be killed, all variables are lost.";
  const lines = [
    "Runs a cell of Python in a persistent shell. Variables, functions and imports last from one call to the next.",
    "- You get what the cell prints and the value of its last expression. Long output is cut in the middle, so keep large data in variables and print summaries.",
    "- Top-level `await` works. There is no keyboard, so `input()` fails.",
    "- matplotlib figures, and images passed to `display()`, come back as pictures.",
    `- A cell is interrupted after ${cell.timeoutMs / 1000} s. ${afterCrash} The result says when that happens.`,
  ];
  if (packages.length > 0) lines.push(`- Installed: ${packages.join(", ")}.`);
  if (tools.length === 0) return lines.join("\n");
  return [
    ...lines,
    "",
    "These tools are async functions in the shell: `from fairlead.tools import NAME`, then `await NAME(key=value)`. " +
      "Run several at once with `asyncio.gather`. Each takes JSON values and returns a string or parsed JSON; a failure raises `fairlead.ToolError`.",
    "",
    "```python",
    pythonStubs(tools),
    "```",
  ].join("\n");
}
