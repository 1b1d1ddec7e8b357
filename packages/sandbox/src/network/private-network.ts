import type { AddressInfo } from "node:net";
import { messageOf } from "@fairlead/internals";
import { SandboxError } from "../errors.ts";
import { isLoopbackAddress } from "./allowlist.ts";
import { serveForward } from "./forward.ts";
import { type NetworkNamespace, openNetworkNamespace } from "./namespace.ts";
import type { ProxyOptions } from "./proxy.ts";

/** Package managers try again for minutes, and with no network no attempt can succeed. */
export const OFFLINE_VARIABLES: Readonly<Record<string, string>> = {
  npm_config_fetch_retries: "0",
  pnpm_config_fetch_retries: "0",
  YARN_HTTP_RETRY: "0",
  PIP_RETRIES: "0",
  UV_HTTP_RETRIES: "0",
  CARGO_NET_RETRY: "0",
};

export interface PrivateNetwork extends Pick<NetworkNamespace, "enter" | "hasOwnUsers"> {
  /** Leads programs to the proxy, if there is one. */
  env: Record<string, string>;
  close(): Promise<void>;
}

/** The network that the children of one sandbox share. Its only ways out are the proxy and the granted loopback ports. */
export async function openPrivateNetwork(
  bubblewrap: string,
  options: ProxyOptions & { writable: readonly string[]; signal: AbortSignal | undefined },
): Promise<PrivateNetwork> {
  const { rules, writable, signal } = options;
  const ports = rules.flatMap(({ host, port }) => (port && isLoopbackAddress(host) ? [{ host, port }] : []));
  const forwards = [...new Map(ports.map((address) => [JSON.stringify(address), address])).values()];
  // The proxy comes last, so that the port which the system picks for it is none of the granted ones.
  const addresses = rules.length > 0 ? [...forwards, { host: "127.0.0.1", port: 0 }] : [];
  const library = rules.length > 0 ? await import("./proxy.ts") : undefined;
  const namespace = await openNetworkNamespace(bubblewrap, { addresses, writable, signal }).catch((cause: unknown) => {
    signal?.throwIfAborted();
    throw new SandboxError("spawn_failed", `Could not make the sandbox's network: ${messageOf(cause)}`, { cause });
  });

  const env: Record<string, string> = {};
  const closers = namespace.listeners.map((listener, index) => {
    const forward = forwards[index];
    if (forward) return serveForward(listener, forward);
    const url = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
    const direct = [...new Set(["localhost", "127.0.0.1", "0.0.0.0", "::1", ...forwards.map(({ host }) => host)])];
    for (const [name, value] of Object.entries({ http_proxy: url, https_proxy: url, no_proxy: direct.join(",") }))
      env[name] = env[name.toUpperCase()] = value;
    Object.assign(env, { NODE_USE_ENV_PROXY: "1", YARN_HTTP_PROXY: url, YARN_HTTPS_PROXY: url });
    return library?.serveProxy(listener, options);
  });
  return {
    enter: namespace.enter,
    hasOwnUsers: namespace.hasOwnUsers,
    env,
    async close() {
      await Promise.all(closers.map(async (close) => await close?.()));
      namespace.close();
    },
  };
}
