import { Writable } from "node:stream";
import type { TransportOptions } from "./byte-transport.ts";
import { streamTransport } from "./node-streams.ts";
import type { Transport } from "./transport.ts";

export interface StdoutGuard extends Disposable {
  /** The only way left to the real stdout. */
  readonly stdout: Writable;
  restore(): void;
}

let isGuarded = false;

/**
 * Sends everything that this process writes through `process.stdout` or `console` to stderr instead. A child
 * process or a raw write to descriptor 1 still gets through; only moving the frames to another descriptor stops those.
 */
export function guardStdout(): StdoutGuard {
  if (isGuarded) throw new TypeError("stdout is already guarded");
  isGuarded = true;
  const real = process.stdout;
  const { write } = real;
  const stdout = new Writable({
    write(chunk: Buffer, _encoding, done) {
      write.call(real, chunk, undefined, done);
    },
  });
  real.on("error", (error: Error) => stdout.destroy(error));
  const diverted = process.stderr.write.bind(process.stderr);
  // A diverted writer that was told to wait listens for "drain" on stdout.
  const passDrain = (): boolean => real.emit("drain");
  real.write = diverted;
  process.stderr.on("drain", passDrain);

  const restore = (): void => {
    if (real.write !== diverted) return;
    real.write = write;
    process.stderr.off("drain", passDrain);
    isGuarded = false;
  };
  return { stdout, restore, [Symbol.dispose]: restore };
}

/** A transport over this process's stdin and stdout, on which it calls `guardStdout`. The guard is never removed. */
export function stdioTransport(options: TransportOptions = {}): Transport {
  return streamTransport({ readable: process.stdin, writable: guardStdout().stdout }, options);
}
