import { endpointOptions, readConfig, UsageError } from "@fairlead/cli-kit";
import { checkSandboxFlags } from "@fairlead/cli-kit/sandbox";
import { resolveEndpoint } from "@fairlead/harness/model";
import { type CopyFlags, checkCopyFlags } from "../fleet/copy-flags.ts";
import { type InForce, mergeFlags } from "../session/merge-flags.ts";

export interface ServeFlags extends CopyFlags {
  port?: number;
  token?: string;
  origin?: string;
  forks?: string;
  maxSessions?: number;
  maxStreams?: number;
  idle?: number;
  fleet?: boolean;
}

/** The flags for new sessions. A flag that would make every session fail is refused now, at start-up. */
export function checkFlags(given: ServeFlags): InForce {
  if (given.attach) throw new UsageError("--attach goes with one message, and a server has none: send it over HTTP");
  if (given.record) throw new UsageError('--record keeps one session, and a server has many: use "fairlead run"');
  if (given.snapshot && !given.fleet) throw new UsageError("--snapshot needs --fleet");
  checkCopyFlags(given);
  const flags = mergeFlags(given, undefined, given.ignoresConfig ? {} : readConfig());
  resolveEndpoint({ ...endpointOptions(flags), needsKey: !given.fleet && given.replay === undefined });
  checkSandboxFlags(flags);
  return flags;
}
