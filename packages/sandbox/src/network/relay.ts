import { connect, type Socket, type TcpNetConnectOpts } from "node:net";

/** For the proxy, and for each forwarded port. Each connection costs the host two descriptors and a buffer. */
export const MAX_CONNECTIONS = 256;
const BUFFER_BYTES = 512 * 1024;

export interface Relay {
  outer: Socket;
  /** Lets the bytes flow in both directions. Given `request`, it sends only that, and relays the answer. */
  start(this: void, request?: Buffer): void;
}

/**
 * Opens the outbound connection for `inner`, and closes it when `inner` closes. Replies pass through one large buffer,
 * since a pipe would allocate for every 64 KiB and take three times as long over a download.
 */
export function openRelay(inner: Socket, target: TcpNetConnectOpts): Relay {
  const buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  const isBufferFree = (): boolean => inner.writableLength === 0;
  const goOn = (): void => {
    if (isBufferFree()) outer.resume();
  };
  const callback = (bytes: number): boolean => {
    inner.write(buffer.subarray(0, bytes), goOn);
    return isBufferFree();
  };
  const outer = connect({ ...target, allowHalfOpen: true, noDelay: true, onread: { buffer, callback } }).pause();
  // After a clean close, the last of an upload may still be on its way out.
  inner.once("close", () => (outer.writableEnded && inner.writableFinished ? undefined : outer.destroy()));
  inner.on("error", () => {});
  return {
    outer,
    start(request) {
      // A clean end would make a broken transfer look whole.
      outer.on("error", () => (inner.writableEnded ? inner.destroy() : inner.resetAndDestroy()));
      outer.on("end", () => inner.end());
      if (request) outer.write(request);
      else inner.pipe(outer);
      outer.resume();
    },
  };
}
