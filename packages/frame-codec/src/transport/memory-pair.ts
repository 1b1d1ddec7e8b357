import { type BytePipe, ByteTransport, type TransportOptions } from "./byte-transport.ts";
import type { Transport } from "./transport.ts";

/** One direction. What is written waits for the reader, and then reaches it in order. */
type OneWay = PromiseWithResolvers<{ onBytes(bytes: Uint8Array): void; onEnd(): void }>;

/** Two connected transports, for tests. Frames are really encoded, so limits and backpressure are those of a pipe. */
export function transportPair(options: TransportOptions = {}): [Transport, Transport] {
  const there: OneWay = Promise.withResolvers();
  const back: OneWay = Promise.withResolvers();
  return [new ByteTransport(pipeOver(back, there), options), new ByteTransport(pipeOver(there, back), options)];
}

function pipeOver(input: OneWay, output: OneWay): BytePipe {
  return {
    read: (onBytes, onEnd) => input.resolve({ onBytes, onEnd }),
    write: (bytes, done) => void output.promise.then((reader) => reader.onBytes(bytes)).then(() => done()),
    end: () => Promise.resolve(),
    destroy: () => void output.promise.then((reader) => reader.onEnd()),
  };
}
