import http from "node:http";
import https from "node:https";
import { Readable } from "node:stream";
import { proxyOptions } from "@fairlead/internals";

type Dispatcher = NonNullable<RequestInit["dispatcher"]>;

const MAX_REDIRECTS = 5;
const NO_BODY = new Set([204, 205, 304]);

/**
 * A `fetch` for an SDK. It uses proxies as `proxyOptions` does, and waits on a silent server until its signal aborts.
 * With no proxy set it is the process's own, so that a dispatcher or a stub that the user has installed still holds.
 */
export function outboundFetch(): typeof fetch {
  if (!isProxySet()) return (input, init) => fetch(input, { ...init, dispatcher: patientDispatcher });
  const agents = new Map<string, http.Agent>();
  const agentFor = (url: URL): http.Agent => {
    const agent = agents.get(url.origin) ?? new (clientFor(url).Agent)({ keepAlive: true, ...proxyOptions(url) });
    agents.set(url.origin, agent);
    return agent;
  };
  return async (input, init) => {
    const request = new Request(input, { ...init, signal: null });
    const body = request.body ? Buffer.from(await request.arrayBuffer()) : undefined;
    let url = new URL(request.url);
    for (let redirects = 0; ; redirects++) {
      const { method, headers } = request;
      const options = { method, headers: Object.fromEntries(headers), signal: init?.signal ?? undefined };
      const response = await send(url, { ...options, agent: agentFor(url) }, body);
      const next = request.redirect === "follow" ? redirectOf(response, url, method) : undefined;
      if (!next || redirects === MAX_REDIRECTS) return response;
      await response.body?.cancel();
      url = next;
    }
  };
}

/** Node's `fetch` gives up after five minutes of silence. The symbol is how every copy of undici shares its dispatcher. */
const patientDispatcher = {
  dispatch(request, handler) {
    const generation = Number.parseInt(process.versions.undici ?? "", 10) >= 8 ? 2 : 1;
    const shared = Reflect.get(globalThis, Symbol.for(`undici.globalDispatcher.${generation}`)) as Dispatcher;
    return shared.dispatch({ ...request, headersTimeout: 0, bodyTimeout: 0 }, handler);
  },
} as Dispatcher;

function clientFor({ protocol }: URL): typeof http | typeof https {
  return protocol === "https:" ? https : http;
}

async function send(url: URL, options: http.RequestOptions, body: Buffer | undefined): Promise<Response> {
  const message = await new Promise<http.IncomingMessage>((resolve, reject) => {
    clientFor(url).request(url, options, resolve).on("error", reject).end(body);
  }).catch((cause: NodeJS.ErrnoException) => {
    options.signal?.throwIfAborted();
    const { code = "" } = cause;
    if (!code.startsWith("ERR_PROXY")) throw new TypeError("fetch failed", { cause });
    // Node's own message holds the proxy's URL, with any password in it.
    throw Object.assign(new TypeError(`The proxy did not connect to ${url.host} (${code}); check HTTPS_PROXY`), {
      code,
    });
  });
  const status = message.statusCode ?? 502;
  const headers = Object.entries(message.headersDistinct).map(([name, values = []]) => [name, values.join(", ")]);
  const stream = NO_BODY.has(status) ? void message.resume() : (Readable.toWeb(message) as ReadableStream);
  return new Response(stream, { status, statusText: message.statusMessage, headers });
}

/** Follows a redirect only within one origin, since the headers may hold a key, and if the method stays the same. */
function redirectOf({ status, headers }: Response, from: URL, method: string): URL | undefined {
  const location = headers.get("location");
  const isKept = status === 307 || status === 308 || (method === "GET" && status >= 301 && status <= 303);
  const target = isKept && location ? URL.parse(location, from.href) : undefined;
  return target?.origin === from.origin ? target : undefined;
}

function isProxySet(): boolean {
  const { env } = process;
  return Boolean(env.https_proxy || env.HTTPS_PROXY || env.http_proxy || env.HTTP_PROXY);
}
