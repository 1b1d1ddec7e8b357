import type { AgentOptions } from "node:http";

export function isLoopback({ hostname }: Pick<URL, "hostname">): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(hostname);
}

/**
 * The one proxy rule, as options for an agent of `node:http`: `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` hold, except
 * for an address on this machine.
 */
export function proxyOptions(url: Pick<URL, "hostname">): AgentOptions & { proxyEnv?: NodeJS.ProcessEnv } {
  return isLoopback(url) ? {} : { proxyEnv: process.env };
}
