import type { AddressInfo } from "node:net";
import { messageOf } from "@fairlead/internals";
import { SandboxError } from "../errors.ts";
import { isLoopbackAddress } from "./allowlist.ts";
import { serveForward } from "./forward.ts";
import { type NamespaceOptions, type Namespaces, openNamespaces } from "./namespace.ts";
import type { ProxyOptions } from "./proxy.ts";
import { publishPorts } from "./publish.ts";

export interface PrivateNetwork extends Pick<Namespaces, "enter" | "hasOwnUsers" | "outcomes"> {
  /** Leads programs to the proxy, if there is one. */
  env: Record<string, string>;
  close(): Promise<void>;
}

interface NetworkOptions extends ProxyOptions, Omit<NamespaceOptions, "addresses"> {
  publish: { ports: readonly number[]; label: string };
}

/**
 * The network that the children of one sandbox share. Its only ways out are the proxy and the granted loopback ports, and
 * its only ways in are the published ones.
 */
export async function openPrivateNetwork(bubblewrap: string, options: NetworkOptions): Promise<PrivateNetwork> {
  const { rules, questions, interceptor, publish, signal } = options;
  const ports = rules.flatMap(({ host, port }) => (port && isLoopbackAddress(host) ? [{ host, port }] : []));
  const forwards = [...new Map(ports.map((address) => [JSON.stringify(address), address])).values()];
  const hasProxy = rules.length > 0 || questions !== undefined;
  // The proxy comes last, so that the port which the system picks for it is none of the granted ones.
  const addresses = hasProxy ? [...forwards, { host: "127.0.0.1", port: 0 }] : [];
  const opening = openNamespaces(bubblewrap, { ...options, addresses }).catch((cause: unknown) => {
    signal?.throwIfAborted();
    throw new SandboxError("spawn_failed", `Could not make the sandbox's network: ${messageOf(cause)}`, { cause });
  });
  const [{ enter, hasOwnUsers, outcomes, listeners, close: leave }, library] = await Promise.all([
    opening,
    hasProxy ? import("./proxy.ts") : undefined,
  ]);

  const env: Record<string, string> = {};
  const closers = listeners.map((listener, index) => {
    const forward = forwards[index];
    if (forward) return serveForward(listener, forward, interceptor);
    const url = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
    const direct = [...new Set(["localhost", "127.0.0.1", "0.0.0.0", "::1", ...forwards.map(({ host }) => host)])];
    for (const [name, value] of Object.entries({ http_proxy: url, https_proxy: url, no_proxy: direct.join(",") }))
      env[name] = env[name.toUpperCase()] = value;
    env.NODE_USE_ENV_PROXY = "1";
    return library?.serveProxy(listener, options);
  });
  async function close(): Promise<void> {
    interceptor?.close();
    await Promise.all(closers.map(async (end) => await end?.()));
    await leave();
  }
  try {
    if (publish.ports.length > 0) closers.push(await publishPorts({ ...publish, enter, signal }));
  } catch (error) {
    await close();
    throw error;
  }
  return { enter, hasOwnUsers, outcomes, env, close };
}
