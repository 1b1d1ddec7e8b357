import { UsageError } from "@fairlead/cli-kit";
import { type Fleet, openFleet } from "@fairlead/fleet";
import type { State } from "@fairlead/harness";
import { readOpening } from "@fairlead/live-session/host";
import { snapshotOptions, withoutState } from "../fleet/copy-flags.ts";
import { taskSettings } from "../fleet/task-settings.ts";
import type { InForce } from "../session/merge-flags.ts";
import { savedSession } from "../session/saved.ts";
import { stateUrl } from "../session/state.ts";
import type { ServeFlags } from "./flags.ts";

type Describe = (name: string, session: { isFork: boolean }) => Promise<object>;

/** The fleet of `--state`, and the task that `fairlead submit` would make of these flags. */
export async function joinFleet(
  given: ServeFlags,
  inForce: InForce,
  state: State,
): Promise<{ fleet: Fleet; task: Describe }> {
  const { store } = state;
  const url = stateUrl(given.state);
  if (url === undefined) throw new UsageError("--fleet needs --state postgres://…");
  const local = (["python", "replay", "check", "publish"] as const).find((name) => given[name]);
  if (local) throw new UsageError(`--${local} does not work with --fleet`);
  const { workspace, ...flags } = { ...inForce, ask: inForce.ask && ("later" as const) };
  const snapshot = snapshotOptions(inForce, given);
  const extras = { setup: given.setup, setupTimeout: given.setupTimeout, keepsHistory: flags.snapshots !== false };
  const settings = taskSettings(flags, extras);

  const task: Describe = async (name, { isFork }) => {
    const fork = isFork ? await readOpening(store, name) : undefined;
    if (!fork) return { workspace, settings, snapshot: snapshot && withoutState(snapshot, state) };
    // A fork keeps its folder, and the grants that were moved there with it.
    const { readable: _readable, writable: _writable, ...rest } = flags;
    return {
      workspace: savedSession(fork).settings.workspace,
      settings: taskSettings(rest, { keepsHistory: extras.keepsHistory }),
    };
  };
  return { fleet: await openFleet({ url, store }), task };
}
