// Speaks HTTP, with or without TLS, in the name of a host that has a secret, and sends each request on to the real one.
import { setMaxListeners } from "node:events";
import http, { type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse } from "node:http";
import https from "node:https";
import type { LookupFunction } from "node:net";
import type { Duplex, Transform } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createSecureContext, type SecureContext, TLSSocket } from "node:tls";
import zlib from "node:zlib";
import { messageOf } from "@fairlead/internals";
import { authority, FOR_THIS_HOP, isGranted, isLoopbackAddress } from "./allowlist.ts";
import { createAuthority } from "./authority.ts";
import type { Credential } from "./credentials.ts";
import { Swap } from "./swap.ts";

const TLS_HANDSHAKE = 0x16;
const MAX_CERTIFICATES = 256;
/** A range could hold part of a secret, which would not be recognised. */
const NOT_SENT_ON = /^(host|expect|accept-encoding|(if-)?range)$/;
const CODINGS: Record<string, () => [decoder: Transform, encoder: Transform]> = {
  gzip: () => [zlib.createGunzip(), zlib.createGzip({ flush: zlib.constants.Z_SYNC_FLUSH })],
  deflate: () => [zlib.createInflate(), zlib.createDeflate({ flush: zlib.constants.Z_SYNC_FLUSH })],
  br: () => [zlib.createBrotliDecompress(), zlib.createBrotliCompress()],
  zstd: () => [zlib.createZstdDecompress(), zlib.createZstdCompress()],
};

/** A host that the proxy has admitted, and the way there. */
export interface Destination {
  host: string;
  port: number;
  /** Whether it is on this machine, where no one can listen in. */
  isLocal: boolean;
  lookup?: LookupFunction;
  usersProxy?: string;
}

export interface Interceptor {
  /** The authority's, in PEM. */
  certificate: string;
  covers(host: string, port: number): boolean;
  /** Takes over a command's connection. */
  accept(socket: Duplex, destination: Destination): void;
  close(): void;
}

const SERVER_OPTIONS = {
  requestTimeout: 0,
  /** A server may ignore any other upgrade, such as Java's to HTTP/2. */
  shouldUpgradeCallback: ({ headers }: IncomingMessage): boolean => headers.upgrade?.toLowerCase() === "websocket",
};

export async function createInterceptor(credentials: readonly Credential[], trusted: string[]): Promise<Interceptor> {
  const ca = await createAuthority();
  const secureContext = createSecureContext({ ca: trusted });
  const contexts = new Map<string, Promise<SecureContext>>();
  const agents = new Map<string, http.Agent>();
  const destinations = new Map<Duplex, Destination>();
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const usableAt = (host: string, port: number): Credential[] =>
    credentials.filter(({ hosts }) => isGranted(hosts, host, port));

  function agentFor(isSecure: boolean, usersProxy = ""): http.Agent {
    const key = `${isSecure} ${usersProxy}`;
    const options = {
      keepAlive: true,
      ...(usersProxy && { proxyEnv: { HTTP_PROXY: usersProxy, HTTPS_PROXY: usersProxy } }),
    };
    const agent =
      agents.get(key) ?? (isSecure ? new https.Agent({ ...options, secureContext }) : new http.Agent(options));
    agents.set(key, agent);
    return agent;
  }

  /** The request as the real host should get it. */
  function onward(request: IncomingMessage, swap: Swap, to: Destination): https.RequestOptions {
    const isSecure = request.socket instanceof TLSSocket;
    // A command's own Host header could lead to another site behind the same address.
    const named = URL.parse(`http://${request.headers.host}`)?.hostname;
    const host = named === "localhost" && isLoopbackAddress(to.host) ? named : to.host;
    if (!request.url?.startsWith("/")) throw new Error("the request has no path");
    return {
      protocol: isSecure ? "https:" : "http:",
      host: to.host,
      port: to.port,
      lookup: to.lookup,
      agent: agentFor(isSecure, to.usersProxy),
      method: request.method,
      path: swap.intoPath(request.url),
      headers: {
        ...fieldsOf(request, (value) => swap.intoHeader(value), NOT_SENT_ON),
        host: authority(host, to.port).replace(isSecure ? /:443$/ : /:80$/, ""),
        "accept-encoding": "identity",
      },
    };
  }

  async function relay(request: IncomingMessage, response: ServerResponse, swap: Swap, to: Destination): Promise<void> {
    const options = onward(request, swap, to);
    const outgoing = (options.protocol === "https:" ? https : http).request(options);
    let isRead = false;
    response.once("close", () => isRead || outgoing.destroy());
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      request.pipe(outgoing.on("error", reject).once("response", resolve));
    });
    reply.on("error", () => {}).once("end", () => (isRead = true));

    const { statusCode = 502, statusMessage = "", headers: given } = reply;
    const hasBody = request.method !== "HEAD" && ![204, 304].includes(statusCode) && given["content-length"] !== "0";
    const coding = hasBody ? (given["content-encoding"] ?? "identity").toLowerCase() : "identity";
    const [decoder, encoder] = Object.hasOwn(CODINGS, coding) ? (CODINGS[coding]?.() ?? []) : [];
    if (coding !== "identity" && !decoder)
      throw new Error(`its reply has the encoding ${coding}, and cannot be masked`);
    const changed = hasBody ? /^(content-length|transfer-encoding|accept-ranges|trailer)$/ : /^trailer$/;
    response.writeHead(
      statusCode,
      swap.mask(statusMessage),
      fieldsOf(reply, (value) => swap.mask(value), changed),
    );
    response.flushHeaders();
    await pipeline([reply, decoder ?? [], swap.maskStream(), encoder ?? [], response].flat());
  }

  function swapFor(request: IncomingMessage, to: Destination): Swap {
    // Plain HTTP shows a secret to the whole way, so it needs a port that the user has named for it.
    const isNamed = ({ hosts }: Credential): boolean =>
      to.port !== 443 &&
      isGranted(
        hosts.filter(({ port }) => port !== undefined),
        to.host,
        to.port,
      );
    const isPrivate = request.socket instanceof TLSSocket || to.isLocal;
    return new Swap(
      usableAt(to.host, to.port).filter((one) => isPrivate || isNamed(one)),
      credentials,
    );
  }

  const server = http.createServer(SERVER_OPTIONS, (request, response) => {
    const to = destinations.get(request.socket);
    if (!to) return void response.destroy();
    const swap = swapFor(request, to);
    relay(request, response, swap, to).catch((error: unknown) => {
      if (response.headersSent) return void response.destroy();
      const problem = swap.mask(messageOf(error));
      response
        .writeHead(502, { connection: "close" })
        .end(`The sandbox's proxy could not ask ${to.host}: ${problem}\n`);
    });
  });

  server.on("upgrade", (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    const to = destinations.get(request.socket);
    if (!to) return void socket.destroy();
    const swap = swapFor(request, to);
    import("./websocket.ts")
      .then(({ relayWebSocket }) =>
        relayWebSocket({ request, socket, head, signal: closing.signal }, onward(request, swap, to), swap),
      )
      .catch(() => socket.destroy());
  });

  function hold(socket: Duplex, to: Destination): Duplex {
    destinations.set(socket, to);
    return socket.on("error", () => socket.destroy()).once("close", () => destinations.delete(socket));
  }

  async function secure(socket: Duplex, to: Destination): Promise<void> {
    if (contexts.size >= MAX_CERTIFICATES) contexts.clear();
    const context =
      contexts.get(to.host) ?? ca.contextFor(isLoopbackAddress(to.host) ? [to.host, "localhost"] : [to.host]);
    contexts.set(to.host, context);
    const options = { isServer: true, secureContext: await context, ALPNProtocols: ["http/1.1"] };
    if (!socket.destroyed) server.emit("connection", hold(new TLSSocket(socket, options), to));
  }

  return {
    certificate: ca.certificate,
    covers: (host, port) => usableAt(host, port).length > 0,
    accept(socket, to) {
      hold(socket, to).once("readable", () => {
        const start = socket.read() as Buffer | null;
        if (!start) return void socket.destroy();
        socket.unshift(start);
        if (start[0] === TLS_HANDSHAKE) secure(socket, to).catch(() => socket.destroy());
        else server.emit("connection", socket);
      });
    },
    close() {
      closing.abort();
      for (const socket of destinations.keys()) socket.destroy();
      for (const agent of agents.values()) agent.destroy();
    },
  };
}

function fieldsOf(message: IncomingMessage, change: (text: string) => string, leftOut: RegExp): OutgoingHttpHeaders {
  const fields = Object.entries(message.headersDistinct).filter(
    ([name]) => !FOR_THIS_HOP.test(name) && !leftOut.test(name),
  );
  return Object.fromEntries(fields.map(([name, values = []]) => [name, values.map(change)]));
}
