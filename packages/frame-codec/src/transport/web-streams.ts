import { ByteTransport, type TransportOptions } from "./byte-transport.ts";
import type { Transport } from "./transport.ts";

export interface WebStreamPair {
  readable: ReadableStream<Uint8Array>;
  writable: WritableStream<Uint8Array>;
}

/** A transport over a pair of web streams, which it then owns. */
export function webTransport({ readable, writable }: WebStreamPair, options: TransportOptions = {}): Transport {
  const reader = readable.getReader();
  const writer = writable.getWriter();
  const pump = async (onBytes: (bytes: Uint8Array) => void): Promise<void> => {
    for (let next = await reader.read(); !next.done; next = await reader.read()) onBytes(next.value);
  };
  return new ByteTransport(
    {
      read: (onBytes, onEnd) =>
        void pump(onBytes).then(
          () => onEnd(),
          (cause: unknown) => onEnd(asError(cause)),
        ),
      write: (bytes, done) =>
        void writer.write(bytes).then(
          () => done(),
          (cause: unknown) => done(asError(cause)),
        ),
      end: () => writer.close(),
      destroy: () => void Promise.allSettled([reader.cancel(), writer.abort()]),
    },
    options,
  );
}

function asError(cause: unknown): Error {
  return cause instanceof Error ? cause : new Error("The stream was cancelled", { cause });
}
