import { type Duplex, finished, type Readable, type Writable } from "node:stream";
import { type BytePipe, ByteTransport, type TransportOptions } from "./byte-transport.ts";
import type { Transport } from "./transport.ts";

export interface StreamPair {
  readable: Readable;
  writable: Writable;
}

/** A transport over a socket or a pair of streams, which it then owns. The end of the input closes it. */
export function streamTransport(streams: Duplex | StreamPair, options: TransportOptions = {}): Transport {
  const { readable, writable } = "pipe" in streams ? { readable: streams, writable: streams } : streams;
  return new ByteTransport(nodePipe(readable, writable), options);
}

function nodePipe(readable: Readable, writable: Writable): BytePipe {
  // Failures arrive through `finished` and the write callbacks; without a listener they would also crash the process.
  readable.on("error", ignore);
  writable.on("error", ignore);
  return {
    read(onBytes, onEnd) {
      finished(readable, { writable: false }, (error) => onEnd(error ?? undefined));
      readable.on("data", onBytes).resume();
    },
    write(bytes, done) {
      writable.write(bytes, done);
    },
    end: () =>
      new Promise((resolve, reject) => {
        finished(writable, { readable: false }, (error) => (error ? reject(error) : resolve()));
        writable.end();
      }),
    destroy() {
      readable.destroy();
      // An in-memory stream that has finished may still hold bytes for its reader.
      if (!writable.writableFinished) writable.destroy();
    },
  };
}

function ignore(): void {}
