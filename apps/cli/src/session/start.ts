import { configuredConfinement, readConfig, rulesFileOf } from "@fairlead/cli-kit";
import type { Store } from "@fairlead/durable-outbox";
import { type Harness, type AskUser, openHarness, type State } from "@fairlead/harness";
import { codeOf } from "@fairlead/internals";
import type { OpenedSession, SessionEvent } from "@fairlead/live-session/host";
import type { Sandbox } from "@fairlead/sandbox";
import type { SessionRecipe } from "../recipes.ts";
import { askAboutWaits } from "./approvals.ts";
import type { SessionFlags } from "./flags.ts";
import { lastSessionIn, refuseOtherProject } from "./folders.ts";
import { harnessOptions } from "./harness-options.ts";
import { hostedElsewhere, refuseHosted } from "./hosted.ts";
import { type InForce, mergeFlags } from "./merge-flags.ts";
import { recallSession, type SavedSession } from "./saved.ts";
import { openState } from "./state.ts";

export interface StartedSession extends OpenedSession, Pick<Harness, "agent"> {
  sandbox: Sandbox<string>;
  store: Store;
  harness: Harness;
  /** The flags in force, whether from the command line, the session or the config. */
  flags: InForce;
}

export interface SessionHooks {
  onEvent(this: void, event: SessionEvent): void;
  approve: AskUser;
  /** Set if someone is there whom `approve` can ask at any time, and so about hosts too. */
  isAttended?: boolean;
  /**
   * Set if the caller exits when the session waits. Otherwise `--ask-later` acts as `--ask`, and `approve` is asked at
   * once.
   */
  leavesOnWait?: boolean;
  /** In place of `--state`, for a caller that has many sessions. It stays open. */
  state?: State;
  /** Set if a message follows at once. */
  preparesRunner?: boolean;
  /** With `--agent`: it shows its own UI. */
  isTerminal?: boolean;
  /** Goes on in this harness's sandbox. */
  within?: Harness | undefined;
  signal?: AbortSignal;
}

/** Opens the harness that the flags describe. A session that exists goes on, with the flags that it remembers. */
export async function startSession(
  given: SessionFlags,
  recipe: SessionRecipe,
  hooks: SessionHooks,
): Promise<StartedSession> {
  const { onEvent, signal } = hooks;
  const { record, replay, replayMatch, takeOver = false } = given;
  const config = given.ignoresConfig ? {} : readConfig();
  const state = hooks.state ?? (await openState(given.state));
  const closeState = async (): Promise<void> => (hooks.state ? undefined : state.close());
  try {
    const { store } = state;
    const { name, saved } = await findSession(given, recipe, store, signal);
    // The session refuses too, but only after its sandbox and tools have been started.
    if (name !== undefined) await refuseHosted(store, name, given);
    // The config grants nothing to a session that a program made.
    const flags = mergeFlags(given, saved, saved?.programsMetadata ? configuredConfinement() : config);
    if (flags.ask && !hooks.leavesOnWait) flags.ask = true;
    const hasRules = !given.ignoresConfig && !saved?.programsMetadata;
    const opened: { sandbox?: Sandbox } = {};
    const harness = await openHarness({
      ...harnessOptions(recipe, flags, saved),
      name,
      state,
      takeOver,
      isTerminal: hooks.isTerminal,
      preparesRunner: hooks.preparesRunner,
      within: hooks.within,
      record,
      replay,
      replayMatch,
      approve: flags.ask === true ? (call, context) => call.isApproved || hooks.approve(call, context) : undefined,
      approveHost: hasRules && hooks.isAttended && flags.askHosts !== false ? hooks.approve : undefined,
      rulesFile: hasRules ? rulesFileOf(flags.workspace) : undefined,
      onEvent(event) {
        if (event.type === "user_message" && hooks.isAttended) void opened.sandbox?.refreshCaches();
        return onEvent(event);
      },
      signal,
    }).catch((error: unknown) => {
      throw name !== undefined && codeOf((error as Error).cause) === "held" ? hostedElsewhere(name) : error;
    });
    const { session, sandbox, agent } = harness;
    opened.sandbox = sandbox;
    if (flags.ask === true || !hooks.leavesOnWait) askAboutWaits(session, hooks.approve);
    return {
      session,
      sandbox,
      agent,
      store,
      harness,
      flags,
      [Symbol.asyncDispose]: () => harness.close().finally(closeState),
    };
  } catch (error) {
    await closeState();
    throw error;
  }
}

/** The session that the flags name, and what it remembers if it exists. */
export async function findSession(
  given: SessionFlags,
  recipe: SessionRecipe,
  store: Store,
  signal?: AbortSignal,
): Promise<{ name: string | undefined; saved: SavedSession | undefined }> {
  const name = given.continue ? await lastSessionIn(store, given.workspace ?? ".", recipe.app, signal) : given.session;
  const saved = name === undefined ? undefined : await recallSession(store, name, { app: recipe.app, signal });
  if (name !== undefined && saved?.settings.workspace && given.workspace === undefined && !given.isFromAnywhere)
    refuseOtherProject(name, saved.settings.workspace, given);
  return { name, saved };
}
