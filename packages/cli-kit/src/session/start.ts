import { openHarness } from "@fairlead/harness";
import type { Approve, OpenedSession, SessionEvent } from "@fairlead/live-session/host";
import type { SessionFlags } from "./flags.ts";
import { harnessOptions } from "./harness-options.ts";
import type { SessionRecipe } from "./recipe.ts";
import { mergeFlags, recallSession } from "./saved.ts";
import { openState } from "./state.ts";

/** Opens the harness that the flags describe. A session that exists goes on, with the flags that it remembers. */
export async function startSession(
  given: SessionFlags,
  recipe: SessionRecipe,
  hooks: { onEvent(this: void, event: SessionEvent): void; approve: Approve; signal?: AbortSignal },
): Promise<OpenedSession> {
  const { onEvent, signal } = hooks;
  const { session: name, record, replay, replayMatch } = given;
  const state = await openState(given.state);
  try {
    const saved = name === undefined ? undefined : await recallSession(state.store, name, { app: recipe.app, signal });
    const flags = mergeFlags(given, saved);
    const approve = flags.ask ? hooks.approve : undefined;
    const harness = await openHarness({
      ...harnessOptions(recipe, flags, saved),
      name,
      state,
      record,
      replay,
      replayMatch,
      approve,
      onEvent,
      signal,
    });
    return { session: harness.session, [Symbol.asyncDispose]: () => harness.close().finally(() => state.close()) };
  } catch (error) {
    await state.close();
    throw error;
  }
}
