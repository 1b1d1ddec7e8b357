import { finished } from "node:stream/promises";
import type { Transport } from "@fairlead/frame-codec";
import { streamTransport } from "@fairlead/frame-codec/node";
import { settlesWithin } from "@fairlead/internals";
import { ClippedOutput } from "./clipped-output.ts";
import { KernelError } from "./errors.ts";
import type { Launched } from "./launch.ts";
import { type HostFrame, MAX_FRAME_BYTES, type RelayFrame, relayFrame, type ShellNews } from "./wire.ts";

const MAX_NATIVE_OUTPUT_BYTES = 8192;
const MAX_QUEUED_BYTES = 2 ** 30;
const EXIT_GRACE_MS = 2000;

export interface Listener {
  onNews(news: ShellNews): void;
  onKernelEnd(error: KernelError): void;
}

type Ready = Extract<RelayFrame, { type: "ready" }>;

/** The pipe to the relay. However the kernel ends, every listener gets the same one error. */
export class Connection {
  readonly listeners: Map<number, Listener> = new Map();
  readonly #launched: Launched;
  readonly #transport: Transport;
  readonly #ready = Promise.withResolvers<Ready>();
  readonly #nativeOutput = new ClippedOutput(MAX_NATIVE_OUTPUT_BYTES);
  #isReady = false;
  #holds = 0;
  #ending: Promise<void> | undefined;
  #error: KernelError | undefined;

  constructor(launched: Launched) {
    const { child } = launched;
    this.#launched = launched;
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (bytes: Buffer) => this.#nativeOutput.push(bytes));
    this.#transport = streamTransport(child.pipe(3), {
      maxFrameBytes: MAX_FRAME_BYTES,
      maxQueuedBytes: MAX_QUEUED_BYTES,
    });
    this.#transport.start({
      onFrame: (frame) => this.#receive(frame),
      onError: () => {}, // Junk that a cell wrote to its pipe.
      onClose: () => void this.end(),
    });
    void child.exited.then(() => this.end());
  }

  get ready(): Promise<Ready> {
    return this.#ready.promise;
  }

  /** Set once the kernel has ended. */
  get error(): KernelError | undefined {
    return this.#error;
  }

  /** Rejects only if the frame itself cannot be sent. The kernel's end reaches the listeners instead. */
  async send(frame: HostFrame): Promise<void> {
    try {
      await this.#transport.send(frame);
    } catch (error) {
      if (!this.#ending) throw error;
    }
  }

  post(frame: HostFrame): void {
    this.send(frame).catch(() => this.end());
  }

  /** Keeps Node alive while `work` runs. An idle kernel does not. */
  async hold<T>(work: () => Promise<T>): Promise<T> {
    if (this.#holds++ === 0) this.#launched.child.ref();
    try {
      return await work();
    } finally {
      if (--this.#holds === 0) this.#launched.child.unref();
    }
  }

  /** Without a reason, the kernel is taken to have died. */
  end(reason?: KernelError): Promise<void> {
    return (this.#ending ??= Promise.resolve().then(() => this.hold(() => this.#shutDown(reason))));
  }

  async #shutDown(reason: KernelError | undefined): Promise<void> {
    const { child, release } = this.#launched;
    this.#transport.destroy(); // The relay takes the end of its pipe as the order to clean up.
    const killer = setTimeout(() => child.kill("SIGKILL"), EXIT_GRACE_MS);
    const exit = await child.exited;
    clearTimeout(killer);
    // The relay holds these until its own clean-up is done, even if the child was killed first.
    const streams = [child.stdout, child.stderr];
    const drained = Promise.allSettled(streams.map((stream) => finished(stream, { writable: false })));
    await settlesWithin(drained, EXIT_GRACE_MS);
    for (const stream of streams) stream.destroy();
    await release();

    const how = exit.signal ?? `exit status ${exit.code}`;
    const output = this.#nativeOutput.read().text.trim();
    const what = this.#isReady
      ? `The Python kernel died (${how})`
      : `Python ended before the kernel was ready (${how})`;
    this.#error =
      reason ?? new KernelError(this.#isReady ? "kernel_died" : "start_failed", output ? `${what}:\n${output}` : what);
    this.#ready.reject(this.#error);
    for (const listener of this.listeners.values()) listener.onKernelEnd(this.#error);
    this.listeners.clear();
  }

  #receive(raw: unknown): void {
    const frame = relayFrame.safeParse(raw).data;
    if (!frame) return;
    if (frame.type === "ready") {
      this.#isReady = true;
      return this.#ready.resolve(frame);
    }
    const listener = this.listeners.get(frame.shell);
    if (listener) listener.onNews(frame);
    else if (frame.type === "attached") this.post({ type: "kill", shell: frame.shell }); // A fork that was given up on.
  }
}
