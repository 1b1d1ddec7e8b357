import type { Duplex } from "node:stream";
import { finished } from "node:stream/promises";
import { createDecoder, encodeFrame } from "@fairlead/frame-codec";
import { abortable, messageOf, settlesWithin } from "@fairlead/internals";
import {
  cleanEnvironment,
  DEFAULT_PATH,
  type ProcessGroup,
  startGroup,
  startWatchdog,
} from "@fairlead/internals/children";
import { programsNamed } from "@fairlead/internals/host-files";
import { DecisionError } from "../errors.ts";
import type { RuntimeHost } from "../runtime.ts";

/** A CLI that speaks JSON lines. */
export interface CliProcess {
  send(frame: object): void;
  /** Resolves after the last frame, with the error for whatever is still unanswered. Never rejects. */
  readonly ended: Promise<DecisionError>;
  /** Closes stdin, and escalates if that is not enough. Resolves once the process is gone. */
  stop(): Promise<void>;
  /** The same, starting at SIGTERM. */
  terminate(): Promise<void>;
}

export interface Launch {
  cwd: string;
  /** Beyond the basics. `undefined` removes a variable. */
  env: Readonly<Record<string, string | undefined>>;
}

type Child = ProcessGroup & Record<"stdin" | "stdout" | "stderr", Duplex>;

const STDERR_TAIL_LENGTH = 1000;
/** A grandchild that left the process group can hold the pipes open for ever. */
const PIPE_DRAIN_MS = 2000;

/** Starts a runtime's processes, and knows which still run. */
export class Launcher {
  readonly #command: string;
  readonly #host: RuntimeHost;
  readonly #running = new Set<CliProcess>();

  constructor(command: string, host: RuntimeHost) {
    this.#command = command;
    this.#host = host;
  }

  get running(): number {
    return this.#running.size;
  }

  start(args: string[], launch: Launch, onFrame: (frame: unknown) => void): CliProcess {
    const child = this.#spawn(args, launch);
    let fault: string | undefined;
    let stderr = "";
    const decoder = createDecoder({
      framing: "ndjson",
      keepsRawNumbers: true,
      onFrame,
      onError(error) {
        // A stray line of text loses nothing. A frame that is dropped would leave a turn waiting.
        if (error.code === "invalid_json" && !error.excerpt?.startsWith("{")) return;
        fault ??= error.message;
        child.kill("SIGKILL");
      },
    });
    child.stdout.on("data", (chunk: Buffer) => decoder.push(chunk));
    child.stderr
      .setEncoding("utf8")
      .on("data", (text: string) => (stderr = (stderr + text).slice(-STDERR_TAIL_LENGTH)));
    const drained = Promise.allSettled([child.stdout, child.stderr].map((pipe) => finished(pipe, { writable: false })));
    const ended = child.exited.then(async ({ code, signal }) => {
      await settlesWithin(drained, PIPE_DRAIN_MS);
      child.stdout.destroy();
      child.stderr.destroy();
      this.#running.delete(started);
      this.#host.emit({ type: "process_exited", pid: child.pid });
      const detail = fault ?? stderr.trim();
      const message = `${this.#command} ended with ${signal ?? `status ${code}`}${detail ? `: ${detail}` : "."}`;
      return new DecisionError("transport", message, { retryable: true, settled: false });
    });
    const stop = async (): Promise<void> => {
      await child.stop();
      await ended;
    };
    const started: CliProcess = {
      send: (frame) => void child.stdin.write(encodeFrame(frame, "ndjson")),
      ended,
      stop,
      terminate() {
        child.kill("SIGTERM");
        return stop();
      },
    };
    this.#running.add(started);
    this.#host.emit({ type: "process_started", pid: child.pid });
    return started;
  }

  /** Runs the CLI to its end and returns what it printed. */
  async output(args: string[], launch: Launch, signal: AbortSignal): Promise<string> {
    const maxLength = 32 * 1024 * 1024;
    const child = this.#spawn(args, launch);
    const printed = { stdout: "", stderr: "" };
    const drained = (["stdout", "stderr"] as const).map((name) => {
      child[name].setEncoding("utf8").on("data", (text: string) => {
        if (printed[name].length < maxLength) printed[name] += text;
      });
      return finished(child[name], { writable: false });
    });
    child.stdin.end();
    try {
      const [{ code }] = await abortable(Promise.all([child.exited, ...drained]), signal);
      if (code === 0) return printed.stdout;
      const detail = printed.stderr.trim().slice(-STDERR_TAIL_LENGTH);
      throw new DecisionError(
        "unavailable",
        `"${this.#command} ${args.join(" ")}" failed: ${detail || `status ${code}`}`,
      );
    } finally {
      await child.stop({ graceMs: 0 });
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#running].map((each) => each.terminate()));
  }

  #spawn(args: string[], launch: Launch): Child {
    const { cwd } = launch;
    const env = cleanEnvironment(launch);
    let afterExit: (() => Promise<void>) | undefined;
    try {
      const program = programsNamed(this.#command, env.PATH ?? DEFAULT_PATH, cwd).next().value;
      if (!program) throw new Error("it is not on PATH, or not executable. Install it, or correct its name");
      const watchdog = startWatchdog();
      afterExit = () => watchdog.close();
      const group = startGroup({ argv: [program, ...args], cwd, env, watchdog, afterExit });
      const [stdin, stdout, stderr] = group.stdio as [Duplex, Duplex, Duplex];
      return { ...group, stdin, stdout, stderr };
    } catch (cause) {
      void afterExit?.();
      throw new DecisionError("unavailable", `Cannot start ${this.#command}: ${messageOf(cause)}`, { cause });
    }
  }
}
