import { UsageError } from "@fairlead/cli-kit";
import { stateUrl } from "@fairlead/cli-kit/session/state";
import { toSaved } from "../session/saved.ts";
import type { Store } from "@fairlead/durable-outbox";
import { type Fleet, openFleet } from "@fairlead/fleet";
import { coding } from "../recipes.ts";
import type { FlagsInForce, ServeFlags } from "./flags.ts";

/** The fleet of `--state`, and the task that `fairlead submit` would make of these flags. */
export async function joinFleet(
  given: ServeFlags,
  { cwd: workspace, ask, ...flags }: FlagsInForce,
  store: Store,
): Promise<{ fleet: Fleet; task(this: void): object }> {
  const url = stateUrl(given.state);
  if (url === undefined) throw new UsageError("--fleet needs --state postgres://…");
  const local = (["python", "replay", "check"] as const).find((name) => given[name]);
  if (local) throw new UsageError(`--${local} does not work with --fleet`);
  if (toSaved(coding.app, undefined, flags).withheld.length > 0)
    throw new UsageError(
      '--header or --base-url may hold a secret, so it cannot be stored: give it to "fairlead worker"',
    );
  const settings = { ...flags, ...(ask && { askLater: true }) };
  return { fleet: await openFleet({ url, store }), task: () => ({ workspace, settings }) };
}
