import { checkOptions, type SandboxOptions } from "../options.ts";
import { isGranted, normalHost } from "./allowlist.ts";

/** Whether `network`, `allowHosts` or `secrets` let commands reach that port of that host. Throws for a malformed option. */
export function grantsHost(options: SandboxOptions, host: string, port: number): boolean {
  return options.network === true || isGranted(checkOptions(options).rules, normalHost(host) ?? "", port);
}
