import { randomInt } from "node:crypto";
import { addAbortListener } from "node:events";
import { messageOf } from "@fairlead/internals";
import { SandboxError } from "../errors.ts";
import { type HostRule, isLoopbackAddress } from "./allowlist.ts";
import { serveForward } from "./forward.ts";
import { type ListenAddress, type NamespaceOptions, type Namespaces, openNamespaces } from "./namespace.ts";
import type { ProxyOptions } from "./proxy.ts";
import { publishPorts } from "./publish.ts";

/** Those that Linux hands out by itself, so no server counts on one. */
const PROXY_PORTS = [32_768, 61_000] as const;

export interface PrivateNetwork extends Pick<Namespaces, "hasOwnUsers" | "outcomes"> {
  /** Runs the command that follows it inside. */
  enter(): readonly string[];
  close(): Promise<void>;
}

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
  const fail = (cause: unknown): never => {
    signal?.throwIfAborted();
    throw new SandboxError("spawn_failed", `Could not make the sandbox's network: ${messageOf(cause)}`, { cause });
  };
  // The listeners may come after this has returned, when the caller's signal has no more say.
  const opening = new AbortController();
  signal?.throwIfAborted();
  using _abort = signal && addAbortListener(signal, () => opening.abort(signal.reason));
  const namespaces = await openNamespaces(bubblewrap, { ...options, addresses, signal: opening.signal }).catch(fail);
  const { enter, hasOwnUsers, outcomes, listening, dismiss } = namespaces;

  const closers: (() => Promise<void>)[] = [];
  let gate = namespaces.gate;
  const serving = Promise.all([listening, proxy && import("./proxy.ts")]).then(async ([listeners, library]) => {
    for (const [index, listener] of listeners.entries()) {
      const forward = forwards[index];
      if (forward) closers.push(serveForward(listener, forward, interceptor));
      else if (library) closers.push(library.serveProxy(listener, options));
    }
    await dismiss();
    gate = undefined;
  });
  const served = serving.catch(dismiss);
  async function close(): Promise<void> {
    await namespaces.close();
    await served;
    interceptor?.close();
    await Promise.all(closers.map((end) => end()));
  }
  try {
    // Listening takes a start of Node. Where no host is granted and the proxy only asks, just an early command waits for it.
    if (proxy && (rules.length > 0 || !gate)) await serving.catch(fail);
    if (publish.ports.length > 0) closers.push(await publishPorts({ ...publish, enter, signal }));
  } catch (error) {
    await close();
    throw error;
  }
  return { enter: () => [...(gate ?? []), ...enter], hasOwnUsers, outcomes, close };
}
