import { randomInt } from "node:crypto";
import { messageOf } from "@fairlead/internals";
import { SandboxError } from "../errors.ts";
import { type HostRule, isLoopbackAddress } from "./allowlist.ts";
import { type Accept, forwardTo, serve } from "./forward.ts";
import { type ListenAddress, type NamespaceOptions, type Namespaces, openNamespaces } from "./namespace.ts";
import type { HttpProxy, ProxyOptions } from "./proxy.ts";
import { publishPorts } from "./publish.ts";

/** Those that Linux hands out by itself, so no server counts on one. */
const PROXY_PORTS = [32_768, 61_000] as const;

export type PrivateNetwork = Omit<Namespaces, "listeners">;

export interface ProxyPlace {
  port: number;
  /** Leads programs there. */
  env: Record<string, string>;
}

interface NetworkOptions extends ProxyOptions, Omit<NamespaceOptions, "addresses"> {
  proxy: ProxyPlace | undefined;
  publish: { ports: readonly number[]; label: string };
}

/** In a new network every port is free, so commands' settings can be written before it exists. */
export function placeProxy(rules: readonly HostRule[], published: readonly number[]): ProxyPlace {
  const port = randomInt(...PROXY_PORTS);
  if (published.includes(port) || rules.some((rule) => rule.port === port)) return placeProxy(rules, published);
  const url = `http://127.0.0.1:${port}`;
  const direct = new Set(["localhost", "127.0.0.1", "0.0.0.0", "::1", ...forwardsOf(rules).map(({ host }) => host)]);
  const env: Record<string, string> = { NODE_USE_ENV_PROXY: "1" };
  for (const [name, value] of Object.entries({ http_proxy: url, https_proxy: url, no_proxy: [...direct].join(",") }))
    env[name] = env[name.toUpperCase()] = value;
  return { port, env };
}

function forwardsOf(rules: readonly HostRule[]): ListenAddress[] {
  const ports = rules.flatMap(({ host, port }) => (port && isLoopbackAddress(host) ? [{ host, port }] : []));
  return [...new Map(ports.map((address) => [JSON.stringify(address), address])).values()];
}

/**
 * The network that the children of one sandbox share. Its only ways out are the proxy and the granted loopback ports, and
 * its only ways in are the published ones.
 */
export async function openPrivateNetwork(bubblewrap: string, options: NetworkOptions): Promise<PrivateNetwork> {
  const { rules, proxy, interceptor, publish, signal } = options;
  const forwards = forwardsOf(rules);
  const addresses = proxy ? [...forwards, { host: "127.0.0.1", port: proxy.port }] : [];
  const { listeners, ...namespaces } = await openNamespaces(bubblewrap, { ...options, addresses }).catch((cause) => {
    signal?.throwIfAborted();
    throw new SandboxError("spawn_failed", `Could not make the sandbox's network: ${messageOf(cause)}`, { cause });
  });

  // Its library takes long to load, and most sandboxes never use it.
  let loading: Promise<HttpProxy> | undefined;
  const toProxy: Accept = (socket) => {
    loading ??= import("./proxy.ts").then(({ createProxy }) => createProxy(options));
    loading.then((loaded) => socket.destroyed || loaded.accept(socket)).catch(() => socket.destroy());
  };
  const closers = listeners.map((listener, at) =>
    serve(listener, forwards[at] ? forwardTo(forwards[at], interceptor) : toProxy),
  );
  async function close(): Promise<void> {
    const closing = closers.map((end) => end());
    (await loading?.catch(() => undefined))?.close();
    interceptor?.close();
    await Promise.all([...closing, namespaces.close()]);
  }
  try {
    if (publish.ports.length > 0) closers.push(await publishPorts({ ...publish, enter: namespaces.enter, signal }));
  } catch (error) {
    await close();
    throw error;
  }
  return { ...namespaces, close };
}
