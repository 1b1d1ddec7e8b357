import { UsageError } from "@fairlead/cli-kit";
import type { Fleet } from "@fairlead/fleet";
import type { State } from "@fairlead/harness";
import { openState, stateUrl } from "../session/state.ts";

const MISUSE = new Set(["invalid_option", "name_taken", "not_found", "wrong_status", "workspace_missing", "too_large"]);

export const STATE_FLAG = ["--state <url>", "the fleet's database, postgres://… (default $FAIRLEAD_STATE)"] as const;

export function requireUrl(flag: string | undefined): string {
  const url = stateUrl(flag);
  if (url === undefined)
    throw new UsageError("Workers share a Postgres database: give --state postgres://…, or set FAIRLEAD_STATE");
  return url;
}

export async function withFleet(
  flags: { state?: string },
  work: (fleet: Fleet, state: State) => Promise<void>,
): Promise<void> {
  const url = requireUrl(flags.state);
  // It brings the Postgres client, which no other command should wait for.
  const { FleetError, openFleet } = await import("@fairlead/fleet");
  await using state = await openState(flags.state);
  await using fleet = await openFleet({ url, store: state.store });
  await work(fleet, state).catch((cause: unknown) => {
    throw cause instanceof FleetError && MISUSE.has(cause.code) ? new UsageError(cause.message, { cause }) : cause;
  });
}
