// A WebSocket to a secret's host is passed on message by message, so that each one from there can be masked whole.
import { addAbortListener } from "node:events";
import type { IncomingMessage, OutgoingHttpHeaders } from "node:http";
import type { RequestOptions } from "node:https";
import type { Duplex } from "node:stream";
import { WebSocket, WebSocketServer } from "ws";
import { authority } from "./allowlist.ts";
import type { Swap } from "./swap.ts";

/** Each side makes these anew. */
const OF_HANDSHAKE = /^sec-websocket-/;
const [NO_STATUS, BROKEN] = [1005, 1006];
const LIMITS = { maxPayload: 64 * 1024 * 1024, perMessageDeflate: false, autoPong: false };

interface Upgrade {
  request: IncomingMessage;
  socket: Duplex;
  head: Buffer;
  /** Ends the far side at once. */
  signal: AbortSignal;
}

export function relayWebSocket({ request, socket, head, signal }: Upgrade, onward: RequestOptions, swap: Swap): void {
  const { protocol, host, port, path, agent, lookup } = onward;
  const fields = Object.entries(onward.headers as OutgoingHttpHeaders);
  const headers = Object.fromEntries(fields.filter(([name]) => !OF_HANDSHAKE.test(name)));
  const offered = request.headers["sec-websocket-protocol"]?.split(/\s*,\s*/) ?? [];
  const sent = offered.map((name) => swap.intoHeader(name));
  const url = `${protocol}//${authority(host ?? "", Number(port))}${path}`;
  const outer = new WebSocket(url, sent, { ...LIMITS, agent, headers, ...(lookup && { lookup }) });
  const refuse = (status: number, text = ""): void =>
    void socket.end(`HTTP/1.1 ${status} Refused\r\nconnection: close\r\n\r\n${text}`, () => socket.destroy());
  const mask = (bytes: Buffer): Buffer => Buffer.from(swap.mask(bytes.toString("latin1")), "latin1");
  let isOpen = false;

  socket.once("close", () => isOpen || outer.terminate());
  outer.once("unexpected-response", (_asked, { statusCode = 502 }) => refuse(statusCode));
  outer.on("error", ({ message }) => {
    if (!isOpen && socket.writable) refuse(502, `The sandbox's proxy could not ask ${host}: ${swap.mask(message)}\n`);
  });
  outer.once("open", () => {
    const handleProtocols = (): string | false => offered[sent.indexOf(outer.protocol)] ?? false;
    new WebSocketServer({ ...LIMITS, noServer: true, handleProtocols }).handleUpgrade(
      request,
      socket,
      head,
      (inner) => {
        isOpen = true;
        inner.on("error", () => {});
        pass(inner, outer, (bytes) => bytes);
        pass(outer, inner, mask);
      },
    );
  });
  const listener = addAbortListener(signal, () => outer.terminate());
  outer.once("close", () => listener[Symbol.dispose]());
  if (socket.destroyed) outer.terminate();
}

function pass(from: WebSocket, to: WebSocket, change: (bytes: Buffer) => Buffer): void {
  let unsent = 0;
  const sending = (): (() => void) => {
    unsent++;
    from.pause();
    return () => --unsent === 0 && from.resume();
  };
  // A stand-in may be too long for a ping or a reason, which then go without their text.
  const short = (bytes: Buffer): Buffer | undefined => [change(bytes)].find(({ length }) => length <= 123);
  from.on("message", (bytes: Buffer, binary) => to.send(change(bytes), { binary }, sending()));
  from.on("ping", (bytes) => to.ping(short(bytes), undefined, sending()));
  from.on("pong", (bytes) => to.pong(short(bytes), undefined, sending()));
  from.on("close", (code, reason) =>
    code === BROKEN ? to.terminate() : code === NO_STATUS ? to.close() : to.close(code, short(reason)),
  );
}
