import { UsageError } from "@fairlead/cli-kit";
import type { Store } from "@fairlead/durable-outbox";
import { type Fleet, openFleet } from "@fairlead/fleet";
import { taskSettings } from "../fleet/task-settings.ts";
import type { InForce } from "../session/merge-flags.ts";
import { stateUrl } from "../session/state.ts";
import type { ServeFlags } from "./flags.ts";

/** The fleet of `--state`, and the task that `fairlead submit` would make of these flags. */
export async function joinFleet(
  given: ServeFlags,
  { workspace, ...flags }: InForce,
  store: Store,
): Promise<{ fleet: Fleet; task(this: void): object }> {
  const url = stateUrl(given.state);
  if (url === undefined) throw new UsageError("--fleet needs --state postgres://…");
  const local = (["python", "replay", "check"] as const).find((name) => given[name]);
  if (local) throw new UsageError(`--${local} does not work with --fleet`);
  const settings = taskSettings({ ...flags, ask: flags.ask && "later" });
  return { fleet: await openFleet({ url, store }), task: () => ({ workspace, settings }) };
}
