import { abortableOpening, messageOf } from "@fairlead/internals";
import type { Tool } from "@fairlead/tool-stream";
import { CellOutput, type CellResult } from "./cell.ts";
import type { Connection } from "./connection.ts";
import { KernelError } from "./errors.ts";
import { checkLimit, type KernelLimits } from "./limits.ts";
import { RunningCell } from "./running-cell.ts";
import type { ExecOptions, Shell, ShellToolContext } from "./shell.ts";
import type { ShellProcess } from "./shell-process.ts";
import { describeTools } from "./stubs.ts";
import { Turns } from "./turns.ts";

/** What a shell needs of its kernel. */
export interface ShellHome {
  readonly connection: Connection;
  readonly limits: KernelLimits;
  tools(): readonly Tool<ShellToolContext>[];
  nextId(): number;
  freshProcess(): Promise<ShellProcess>;
  /** Counts a new shell against the limit, and has it closed with the kernel. */
  open(start: () => Promise<ShellProcess>): Promise<Shell>;
  forget(shell: Shell): void;
}

export class LiveShell implements Shell {
  readonly id: number;
  readonly #home: ShellHome;
  readonly #turns = new Turns();
  #process: ShellProcess;
  /** Whether a cell's result has already reported that the process ended. */
  #isLossReported = false;
  #closing: Promise<void> | undefined;

  constructor(home: ShellHome, process: ShellProcess) {
    this.id = process.address;
    this.#home = home;
    this.#process = process;
  }

  async exec(code: string, options: ExecOptions = {}): Promise<CellResult> {
    const { signal, timeoutMs } = options;
    if (typeof code !== "string")
      throw new KernelError("invalid_option", `A cell's code is a string, not ${typeof code}`);
    if (timeoutMs !== undefined) checkLimit("timeoutMs", timeoutMs);
    this.#assertOpen();
    try {
      return await this.#home.connection.hold(() => this.#turns.take(() => this.#run(code, options), signal));
    } catch (error) {
      if (!signal?.aborted || error !== signal.reason) throw error;
      const outcome = { status: "aborted", state: "kept", repr: "" } as const;
      return new CellOutput(this.#home.limits).toResult({ ...outcome, error: "The cell was aborted before it began." });
    }
  }

  async fork({ signal }: { signal?: AbortSignal } = {}): Promise<Shell> {
    signal?.throwIfAborted();
    const branch = (): Promise<Shell> => {
      this.#assertOpen();
      const isEmpty = this.#process.endCause !== undefined && this.#isLossReported;
      return this.#home.open(() => (isEmpty ? this.#home.freshProcess() : this.#process.fork(this.#home.nextId())));
    };
    const isCalledByTool = this.#process.runningCell?.calls.areInFlight;
    return await abortableOpening(isCalledByTool ? branch() : this.#turns.take(branch, signal), signal);
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#home.connection.hold(async () => {
      await this.#process.close();
      this.#home.forget(this);
    }));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #run(code: string, options: ExecOptions): Promise<CellResult> {
    this.#assertOpen();
    const { connection, limits } = this.#home;
    const tools = options.tools ?? this.#home.tools();
    const described = describeTools(tools);
    const previous = this.#process;
    if (previous.endCause !== undefined) await this.#restart(options.signal);
    const process = this.#process;
    const { address } = process;
    const isLossNews = process !== previous && !this.#isLossReported;
    this.#isLossReported = false;

    const cell = new RunningCell(this.#home.nextId(), { connection, limits, address, tools, shell: this }, options);
    process.cell = cell;
    const changed = process.knownTools === described ? undefined : described;
    process.knownTools = described;
    const checkpoint = options.checkpoint === true;
    connection
      .send({ command: address, type: "exec", cell: cell.id, code, checkpoint, tools: changed })
      .catch((cause: unknown) => {
        process.knownTools = undefined;
        cell.fail(new KernelError("cell_too_large", `The cell cannot be sent: ${messageOf(cause)}`, { cause }));
      });

    const outcome = await cell.outcome.finally(() => (process.cell = undefined));
    if (this.#closing) throw closedError();
    this.#isLossReported = outcome.state === "lost";
    if (!isLossNews) return cell.output.toResult(outcome, process.takeBackground());
    const notice = `The Python process died before this cell (${previous.endCause}), so the shell's state was lost.\n`;
    const background = previous.takeBackground() + notice + process.takeBackground();
    return cell.output.toResult({ ...outcome, state: "lost" }, background);
  }

  async #restart(signal: AbortSignal | undefined): Promise<void> {
    const fresh = await this.#home.freshProcess();
    if (signal?.aborted || this.#closing) {
      await fresh.close();
      throw this.#closing ? closedError() : signal?.reason;
    }
    this.#process = fresh;
  }

  #assertOpen(): void {
    if (this.#closing) throw closedError();
    if (this.#home.connection.error) throw this.#home.connection.error;
  }
}

function closedError(): KernelError {
  return new KernelError("closed", "The shell is closed");
}
