import { type BytePipe, ByteTransport, type TransportOptions } from "./byte-transport.ts";
import type { Transport } from "./transport.ts";

/** Two connected transports, for tests. Frames are really encoded, so limits and backpressure are those of a pipe. */
export function transportPair(options: TransportOptions = {}): [Transport, Transport] {
  const [there, back] = [new OneWay(), new OneWay()];
  return [new ByteTransport(pipeOver(back, there), options), new ByteTransport(pipeOver(there, back), options)];
}

function pipeOver(input: OneWay, output: OneWay): BytePipe {
  return {
    read: (onBytes, onEnd) => input.open({ onBytes, onEnd }),
    write: (bytes, done) => void output.deliver((reader) => reader.onBytes(bytes)).then(() => done()),
    end: () => Promise.resolve(),
    destroy: () => void output.deliver((reader) => reader.onEnd()),
  };
}

interface Reader {
  onBytes(bytes: Uint8Array): void;
  onEnd(): void;
}

/** Holds deliveries until there is a reader, then makes them in order. */
class OneWay {
  readonly #reader = Promise.withResolvers<Reader>();

  open(reader: Reader): void {
    this.#reader.resolve(reader);
  }

  deliver(delivery: (reader: Reader) => void): Promise<void> {
    return this.#reader.promise.then(delivery);
  }
}
