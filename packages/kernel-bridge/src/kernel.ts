import { abortable, abortableOpening, settlesWithin } from "@fairlead/internals";
import type { Tool } from "@fairlead/tool-stream";
import { Connection } from "./connection.ts";
import { KernelError } from "./errors.ts";
import { launch } from "./launch.ts";
import { type KernelLimits, resolveLimits } from "./limits.ts";
import { LiveShell, type ShellHome } from "./live-shell.ts";
import type { KernelOptions } from "./options.ts";
import type { Shell, ShellToolContext } from "./shell.ts";
import { ShellProcess } from "./shell-process.ts";
import { describeTools } from "./stubs.ts";
import { TEMPLATE } from "./wire.ts";

const RELAY_PATIENCE_MS = 2000;

export interface KernelInfo {
  /** `sys.executable`, as cells see it. */
  python: string;
  version: string;
  /** Whether what cells install vanishes with the kernel. */
  disposableInstalls: boolean;
  isolated: boolean;
  /** Whether `onWrite` was given, and works here. */
  tracesWrites: boolean;
  /** The sandbox's warning about what cells can reach. Show it to the user. */
  warning: string | undefined;
  /** The process that the host spawned. */
  pid: number;
}

/** An idle kernel does not keep Node alive. */
export interface Kernel extends AsyncDisposable {
  readonly info: KernelInfo;
  /** A new, empty shell in a process of its own. */
  openShell(options?: { signal?: AbortSignal }): Promise<Shell>;
  /** Takes effect in each shell from its next cell. */
  setTools(tools: readonly Tool<ShellToolContext>[]): void;
  /** Closes every shell, and leaves no process or temporary folder. */
  close(): Promise<void>;
}

export async function startKernel(options: KernelOptions = {}): Promise<Kernel> {
  const { signal, preload = [], venv = true } = options;
  signal?.throwIfAborted();
  const limits = resolveLimits(options);
  describeTools(options.tools ?? []);
  const launched = await launch(options, limits);
  const connection = new Connection(launched);
  const shells = new Shells(connection, limits, options.tools ?? []);

  try {
    const starting = abortable(Promise.all([connection.ready, shells.prepareTemplate(preload)]), signal);
    if (!(await connection.hold(() => settlesWithin(starting, limits.startTimeoutMs)))) {
      throw new KernelError(
        "start_failed",
        `The kernel did not start within ${limits.startTimeoutMs} ms (startTimeoutMs)`,
      );
    }
    const [ready] = await starting;
    const { isolated, warning } = launched.sandbox;
    const [{ python, version }, { child, tracesWrites }] = [ready, launched];
    return {
      info: { python, version, disposableInstalls: venv === true, isolated, tracesWrites, warning, pid: child.pid },
      async openShell({ signal: opening } = {}) {
        opening?.throwIfAborted();
        return await abortableOpening(
          shells.open(() => shells.freshProcess()),
          opening,
        );
      },
      setTools: (tools) => shells.setTools(tools),
      close: () => shells.close(),
      [Symbol.asyncDispose]: () => shells.close(),
    };
  } catch (error) {
    await shells.close();
    throw error;
  }
}

class Shells implements ShellHome {
  readonly connection: Connection;
  readonly limits: KernelLimits;
  readonly #template: ShellProcess;
  readonly #open = new Set<Shell>();
  #tools: readonly Tool<ShellToolContext>[];
  #opening = 0;
  #lastId = TEMPLATE;
  #closing: Promise<void> | undefined;

  constructor(connection: Connection, limits: KernelLimits, tools: readonly Tool<ShellToolContext>[]) {
    this.connection = connection;
    this.limits = limits;
    this.#tools = tools;
    this.#template = new ShellProcess(connection, limits, TEMPLATE);
  }

  async prepareTemplate(preload: readonly string[]): Promise<void> {
    await this.#template.attached;
    if (preload.length > 0) {
      const code = preload.map((name) => `__import__(${JSON.stringify(name)});`).join("\n");
      const { ok, stderr, error } = await new LiveShell(this, this.#template).exec(code);
      if (!ok) throw new KernelError("start_failed", `A module could not be preloaded:\n${stderr}${error}`);
    }
    void this.#template.ended.then(() => {
      const message = `The process that shells are forked from died (${this.#template.endCause})`;
      return this.connection.end(new KernelError("kernel_died", message));
    });
  }

  tools(): readonly Tool<ShellToolContext>[] {
    return this.#tools;
  }

  setTools(tools: readonly Tool<ShellToolContext>[]): void {
    describeTools(tools);
    this.#tools = tools;
  }

  nextId(): number {
    return ++this.#lastId;
  }

  freshProcess(): Promise<ShellProcess> {
    return this.#template.fork(this.nextId());
  }

  async open(start: () => Promise<ShellProcess>): Promise<Shell> {
    if (this.#closing) throw closedError();
    const { maxShells } = this.limits;
    if (this.#open.size + this.#opening >= maxShells) {
      throw new KernelError("too_many_shells", `${maxShells} shells are open. Close one, or raise maxShells`);
    }
    this.#opening++;
    try {
      const shell = new LiveShell(this, await this.connection.hold(start));
      if (this.#closing) throw closedError();
      this.#open.add(shell);
      return shell;
    } finally {
      this.#opening--;
    }
  }

  forget(shell: Shell): void {
    this.#open.delete(shell);
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#shutDown());
  }

  async #shutDown(): Promise<void> {
    const closing = Promise.all([...this.#open].map((shell) => shell.close()));
    // If the relay process is frozen, it never reports that the shells have ended.
    await settlesWithin(closing, this.limits.closeGraceMs + RELAY_PATIENCE_MS);
    await this.connection.end(closedError());
  }
}

function closedError(): KernelError {
  return new KernelError("closed", "The kernel is closed");
}
