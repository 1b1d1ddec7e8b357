import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { Agent } from "node:http";
import { isIP, type LookupFunction, type Server } from "node:net";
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
  type HostRefusal,
  type HostRule,
  isGranted,
  isLoopbackAddress,
  mayConnect,
  normalHost,
} from "./allowlist.ts";
import { MAX_CONNECTIONS } from "./forward.ts";

const RESOLVE_MS = 10_000;
/** Behind a proxy, the machine's own DNS may know no outside name, and may never say so. */
const RESOLVE_BEHIND_PROXY_MS = 2000;

export interface ProxyOptions {
  rules: readonly HostRule[];
  resolveHost: ((host: string) => Promise<readonly string[]>) | undefined;
  /** What the user calls the option that grants a host. */
  label: string;
  onRefusal(this: void, refusal: HostRefusal): void;
}

/** Serves an HTTP proxy on `listener`, and checks each request and tunnel. Gives the function that ends it. */
export function serveProxy(listener: Server, options: ProxyOptions): () => Promise<void> {
  const { rules, resolveHost = systemResolver, label, onRefusal } = options;
  const lifetime = new AbortController();
  // The global agent would share its connections with the host's own requests and with other sandboxes.
  const httpAgent = new Agent({ keepAlive: true });

  async function admit({ hostname, port, isHttp }: PrepareRequestFunctionOpts): Promise<PrepareRequestFunctionResult> {
    const host = normalHost(hostname) ?? hostname;
    const refuse = (why: string, grant: string): never => {
      const message = `The sandbox refused a connection to ${authority(host, port)}: ${why}. To allow it, give ${label} ${grant}`;
      onRefusal({ type: "host_refused", host, port, message });
      throw new RequestError(`${message}\n`, 403);
    };
    if (!isGranted(rules, host, port)) refuse("that host is not granted", authority(host, port));

    const usersProxy = getProxyForUrl(`${isHttp ? "http" : "https"}://${authority(host, port)}`);
    const addresses = await resolve(host, usersProxy !== "");
    const usable = addresses.filter((address) => mayConnect(rules, address, port));
    const [barred] = addresses.filter((address) => !usable.includes(address));
    const isChained = usersProxy !== "" && !usable.some(isLoopbackAddress);
    // The user's proxy picks an address by itself, so there every one must pass.
    if (barred !== undefined && (isChained || usable.length === 0))
      refuse(`it resolves to ${barred}, a loopback, private or link-local address`, authority(barred, port));
    if (isChained) return { upstreamProxyUrl: usersProxy, httpAgent };
    // The library calls it only as `net.connect` does, and never as a promise.
    return { dnsLookup: pinnedTo(usable) as PrepareRequestFunctionResult["dnsLookup"], httpAgent };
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

  const proxy = new ProxyServer({ prepareRequestFunction: admit, authRealm: "fairlead-sandbox" });
  const { server } = proxy;
  server.maxConnections = MAX_CONNECTIONS;
  server.requestTimeout = 0; // An upload may take long.
  server.on("error", () => {}); // A failed accept concerns only its client.
  server.listen(listener).unref();
  return async () => {
    lifetime.abort();
    const closed = once(server.close(), "close");
    // Only an error makes the library drop the far end of a tunnel too.
    for (const socket of proxy.connections.values()) socket.destroy(new Error("The sandbox closed"));
    httpAgent.destroy();
    await closed;
  };
}

async function systemResolver(host: string): Promise<string[]> {
  return (await lookup(host, { all: true })).map(({ address }) => address);
}

/** Connects to the addresses that were checked. A second lookup could give others. */
function pinnedTo(addresses: readonly string[]): LookupFunction {
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  return (_host, options, callback) =>
    process.nextTick(() => (options.all ? callback(null, all) : callback(null, all[0]?.address ?? "", all[0]?.family)));
}
