import dns from "node:dns/promises";
import { Agent, createServer, type IncomingMessage } from "node:http";
import { isIP, type LookupFunction, type Socket, type TcpNetConnectOpts } from "node:net";
import { duplexPair } from "node:stream";
import { abortable, messageOf } from "@fairlead/internals";
import {
  type PrepareRequestFunctionOpts,
  type PrepareRequestFunctionResult,
  RequestError,
  Server as ProxyServer,
} from "proxy-chain";
import { getProxyForUrl } from "proxy-from-env";
import {
  authority,
  FOR_THIS_HOP,
  isLinkLocal,
  type HostRefusal,
  type HostRule,
  isGranted,
  isLoopbackAddress,
  mayConnect,
  normalHost,
  parseHostRule,
} from "./allowlist.ts";
import type { Destination, Interceptor } from "./intercept.ts";
import type { HostQuestions } from "./questions.ts";
import { openRelay, type Relay } from "./relay.ts";

const RESOLVE_MS = 10_000;
/** Behind a proxy, the machine's own DNS may be unable to resolve outside names, and may hang instead of failing. */
const RESOLVE_BEHIND_PROXY_MS = 2000;

export interface ProxyOptions {
  rules: readonly HostRule[];
  resolveHost: ((host: string) => Promise<readonly string[]>) | undefined;
  questions: HostQuestions | undefined;
  interceptor: Interceptor | undefined;
  /** What the user calls the option that grants a host. */
  label: string;
  onRefusal(this: void, refusal: HostRefusal): void;
}

export interface HttpProxy {
  accept(socket: Socket): void;
  /** Ends the connections that it has made. */
  close(): void;
}

/** An HTTP proxy that checks each request and tunnel. */
export function createProxy(options: ProxyOptions): HttpProxy {
  const { rules, resolveHost = systemResolver, questions, interceptor, label, onRefusal } = options;
  const lifetime = new AbortController();
  // The global agent would share its connections with the host's own requests and with other sandboxes.
  const httpAgent = new Agent({ keepAlive: true });
  const dialled = new Set<Socket>();
  const relayed = new WeakSet<Socket>();

  async function admit(asked: PrepareRequestFunctionOpts): Promise<PrepareRequestFunctionResult> {
    const { hostname, port, isHttp, request } = asked;
    const host = normalHost(hostname) ?? hostname;
    const refuse = (why: string, grant: string): never => {
      const message = `The sandbox refused a connection to ${authority(host, port)}: ${why}. To allow it, give ${label} ${grant}`;
      onRefusal({ type: "host_refused", host, port, message });
      throw new RequestError(`${message}\n`, 403);
    };
    const isAllowed = async (name: string): Promise<boolean> =>
      questions !== undefined &&
      !isLinkLocal(name) &&
      parseHostRule(authority(name, port))?.isWildcard === false &&
      (await questions.ask(name, port));
    if (!isGranted(rules, host, port) && !(await isAllowed(host)))
      refuse("that host is not granted", authority(host, port));

    const usersProxy = getProxyForUrl(`${isHttp ? "http" : "https"}://${authority(host, port)}`);
    const addresses = await resolve(host, usersProxy !== "");
    const usable = addresses.filter((address) => mayConnect(rules, address, port));
    const [first] = addresses;
    if (usable.length === 0 && first !== undefined && (await isAllowed(normalHost(first) ?? first))) usable.push(first);
    const [barred] = addresses.filter((address) => !usable.includes(address));
    const isChained = usersProxy !== "" && !usable.some(isLoopbackAddress);
    // The user's proxy resolves the name again and may pick any address, so all of them must be allowed.
    if (barred !== undefined && (isChained || usable.length === 0))
      refuse(`it resolves to ${barred}, a loopback, private or link-local address`, authority(barred, port));
    const lookup = pinnedTo(usable);
    if (interceptor?.covers(host, port)) {
      const way = isChained ? { usersProxy, isLocal: false } : { lookup, isLocal: usable.every(isLoopbackAddress) };
      return intercepted(interceptor, { host, port, ...way }, isHttp);
    }
    if (isChained) return { upstreamProxyUrl: usersProxy, httpAgent };
    const head = isHttp && !relayed.has(request.socket) ? downloadHead(request) : undefined;
    // The library calls it only as `net.connect` does, and never as a promise.
    if (isHttp && !head) return { dnsLookup: lookup as PrepareRequestFunctionResult["dnsLookup"], httpAgent };

    // The library's own copying takes six to ten times as long as a direct download, so the bulk goes by our relay.
    const { start } = await dial(request.socket, { host, port, lookup });
    if (!head) return tunnelTo(() => start());
    start(head);
    return { customResponseFunction: () => new Promise((done) => request.socket.once("close", () => done({}))) };
  }

  async function dial(inner: Socket, target: TcpNetConnectOpts): Promise<Relay> {
    if (inner.destroyed) throw new RequestError("The client has left\n", 502);
    relayed.add(inner);
    const relay = openRelay(inner, target);
    const { outer } = relay;
    dialled.add(outer.once("close", () => dialled.delete(outer)));
    await new Promise((connected, reject) => {
      const fail = (why: unknown): void =>
        reject(new RequestError(`The sandbox's proxy could not reach ${target.host}: ${messageOf(why)}\n`, 502));
      outer.once("connect", connected).on("error", fail).once("close", fail);
    });
    return relay;
  }

  async function resolve(host: string, isBehindProxy: boolean): Promise<readonly string[]> {
    if (isIP(host)) return [host];
    const signal = AbortSignal.any([
      lifetime.signal,
      AbortSignal.timeout(isBehindProxy ? RESOLVE_BEHIND_PROXY_MS : RESOLVE_MS),
    ]);
    try {
      const addresses = await abortable(resolveHost(host), signal);
      if (addresses.length === 0) throw new Error("it has no address");
      return addresses;
    } catch (error) {
      if (isBehindProxy && !lifetime.signal.aborted) return [];
      throw new RequestError(`The sandbox's proxy could not resolve ${host}: ${messageOf(error)}\n`, 502);
    }
  }

  const { server } = new ProxyServer({ prepareRequestFunction: admit, authRealm: "fairlead-sandbox" });
  return {
    accept(socket) {
      server.emit("connection", socket);
      socket.resume();
    },
    close() {
      lifetime.abort();
      for (const socket of dialled) socket.destroy();
      httpAgent.destroy();
    },
  };
}

/** Once it has answered a CONNECT, the library announces the connection to this server. */
function tunnelTo(take: (socket: Socket) => void): PrepareRequestFunctionResult {
  return { customConnectServer: createServer().removeAllListeners("connection").on("connection", take) };
}

/** The library sends a plain request on by itself, so it is given a connection that ends at the interceptor. */
function intercepted(interceptor: Interceptor, to: Destination, isHttp: boolean): PrepareRequestFunctionResult {
  if (!isHttp) return tunnelTo((socket) => interceptor.accept(socket, to));
  const httpAgent = new Agent();
  httpAgent.createConnection = () => {
    const [near, far] = duplexPair();
    near.once("close", () => far.destroy());
    // What was written before a clean end may still be unread.
    far.once("close", () => far.writableFinished || near.destroy());
    interceptor.accept(far, to);
    return near;
  };
  return { httpAgent };
}

/** A GET with no body, as its server should get it. The server is asked to close, so its answer needs no parsing. */
function downloadHead({
  method,
  url = "",
  httpVersion,
  headers,
  headersDistinct,
}: IncomingMessage): Buffer | undefined {
  if (method !== "GET" || headers["content-length"] || headers["transfer-encoding"]) return undefined;
  const { pathname, search } = new URL(url);
  const fields = Object.entries(headersDistinct)
    .filter(([name]) => !FOR_THIS_HOP.test(name))
    .flatMap(([name, values = []]) => values.map((value) => `${name}: ${value}`));
  const lines = [`GET ${pathname}${search} HTTP/${httpVersion}`, ...fields, "connection: close", "", ""];
  return Buffer.from(lines.join("\r\n"), "latin1");
}

async function systemResolver(host: string): Promise<string[]> {
  return (await dns.lookup(host, { all: true })).map(({ address }) => address);
}

/** Connects to the addresses that were checked. A second lookup could give others. */
function pinnedTo(addresses: readonly string[]): LookupFunction {
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  return (_host, options, callback) =>
    process.nextTick(() => (options.all ? callback(null, all) : callback(null, all[0]?.address ?? "", all[0]?.family)));
}
