import { settlesWithin } from "@fairlead/internals";
import { ClippedOutput } from "./clipped-output.ts";
import type { Connection, Listener } from "./connection.ts";
import { KernelError } from "./errors.ts";
import type { KernelLimits } from "./limits.ts";
import type { RunningCell } from "./running-cell.ts";
import type { ShellFrame, ShellNews } from "./wire.ts";

/** The host's side of one shell process, and of each checkpoint that takes its place under the same address. */
export class ShellProcess implements Listener {
  readonly address: number;
  /** The cell that was sent last. */
  cell: RunningCell | undefined;
  /** The tool descriptions that the process has, compared by identity. */
  knownTools: unknown;
  /** Why the process ended, once it has for good. */
  endCause: string | undefined;
  readonly #connection: Connection;
  readonly #limits: KernelLimits;
  readonly #attached = Promise.withResolvers<void>();
  readonly #ended = Promise.withResolvers<void>();
  readonly #unattachedForks = new Map<number, ShellProcess>();
  #background: ClippedOutput | undefined;
  #crashCause: string | undefined;
  #isClosing = false;

  constructor(connection: Connection, limits: KernelLimits, address: number) {
    this.address = address;
    this.#connection = connection;
    this.#limits = limits;
    this.#attached.promise.catch(() => {});
    connection.listeners.set(address, this);
  }

  get attached(): Promise<void> {
    return this.#attached.promise;
  }

  get ended(): Promise<void> {
    return this.#ended.promise;
  }

  get runningCell(): RunningCell | undefined {
    return this.cell?.hasEnded ? undefined : this.cell;
  }

  takeBackground(): string {
    const text = this.#background?.read().text ?? "";
    this.#background = undefined;
    return text;
  }

  /** During a cell, the request goes to the thread that waits for tool results. */
  async fork(address: number): Promise<ShellProcess> {
    if (this.#connection.error) throw this.#connection.error;
    if (this.endCause !== undefined) throw forkFailure(`its process died (${this.endCause})`);
    const fork = new ShellProcess(this.#connection, this.#limits, address);
    const route = this.runningCell ? { reply: this.address } : { command: this.address };
    const { startTimeoutMs } = this.#limits;
    this.#unattachedForks.set(address, fork);
    this.#connection.post({ ...route, type: "fork", shell: address });
    try {
      if (!(await settlesWithin(fork.attached, startTimeoutMs))) throw forkFailure(`it took over ${startTimeoutMs} ms`);
      await fork.attached;
      return fork;
    } catch (error) {
      this.#connection.listeners.delete(address);
      throw error;
    } finally {
      this.#unattachedForks.delete(address);
    }
  }

  async close(): Promise<void> {
    if (this.endCause !== undefined) return;
    this.#isClosing = true;
    this.runningCell?.stop("aborted", "The shell was closed.");
    this.#connection.post({ type: "close", shell: this.address });
    const killer = setTimeout(() => this.#kill(), this.#limits.closeGraceMs);
    await this.ended;
    clearTimeout(killer);
  }

  onNews(news: ShellNews): void {
    switch (news.type) {
      case "frame":
        return this.#receive(news.frame);
      case "output": {
        const bytes = Buffer.from(news.data, "base64");
        if (news.stream === "background" || !this.runningCell) return this.#keepAsBackground(bytes);
        return this.runningCell.output.write(news.stream, bytes);
      }
      case "attached":
        if (this.#isClosing) return this.#kill();
        if (this.#crashCause !== undefined) this.runningCell?.crashed(this.#crashCause, "rolled_back");
        this.#crashCause = undefined;
        return this.#attached.resolve();
      case "exited":
        this.#crashCause ??= news.cause;
        this.runningCell?.processEnded();
        for (const fork of this.#unattachedForks.values()) {
          fork.#attached.reject(forkFailure(`its process died (${news.cause})`));
        }
        if (news.restoring) return;
        this.runningCell?.crashed(this.#crashCause, "lost");
        return this.#end(this.#crashCause);
    }
  }

  onKernelEnd(error: KernelError): void {
    this.#attached.reject(error);
    this.runningCell?.fail(error);
    this.#end(error.message);
  }

  #receive(frame: ShellFrame): void {
    if (frame.type === "background") return this.#keepAsBackground(Buffer.from(frame.text));
    if (frame.type !== "fork_failed") return this.runningCell?.receive(frame);
    const fork = this.#unattachedForks.get(frame.shell);
    if (fork) fork.#attached.reject(forkFailure(frame.error));
  }

  #keepAsBackground(bytes: Buffer): void {
    (this.#background ??= new ClippedOutput(this.#limits.maxOutputBytes)).push(bytes);
  }

  #kill(): void {
    this.#connection.post({ type: "kill", shell: this.address });
  }

  #end(cause: string): void {
    this.endCause = cause;
    this.#connection.listeners.delete(this.address);
    this.#ended.resolve();
  }
}

function forkFailure(why: string): KernelError {
  return new KernelError("fork_failed", `The shell could not be forked: ${why}`);
}
