import { describeError, UsageError } from "@fairlead/cli-kit";
import { savedSession, startSession } from "@fairlead/cli-kit/session";
import { type State, waitAndCheck } from "@fairlead/harness";
import { realPath } from "@fairlead/internals/project";
import { type Approve, inspectSession, type OpenedSession, type SessionEvent } from "@fairlead/live-session/host";
import type { OpenRequest } from "@fairlead/session-http";
import { coding, recipeOf, runRecipe } from "../recipes.ts";
import type { ServeFlags } from "./flags.ts";

type Started = Awaited<ReturnType<typeof startSession>>;

interface Server {
  state: State;
  flags: ServeFlags;
  folder: string;
  approve: Approve;
  log(this: void, message: string): void;
}

/** As `run` opens a new session, and as `resume` opens one that exists. */
export async function openServed({ name, signal, warn }: OpenRequest, server: Server): Promise<OpenedSession> {
  const { state, flags, approve, log } = server;
  const earlier = await inspectSession(state.store, name, { signal });
  const saved = earlier && savedSession(name, earlier.metadata);
  const recipe = !saved || saved.app === coding.app ? runRecipe(flags) : await recipeOf(saved.app);
  if (!recipe) throw new UsageError(`Session "${name}" was made by "fairlead ${saved?.app}": go on with it there`);
  // A fork keeps its folder, and the grants that were moved there with it.
  const isFork = saved?.flags.cwd !== undefined && realPath(saved.flags.cwd) !== server.folder;
  const own = isFork && { cwd: undefined, allowRead: undefined, allowWrite: undefined };
  const given = Object.entries({ ...flags, ...own }).filter(([, value]) => value !== undefined);

  let checks: ((event: SessionEvent) => void) | undefined;
  const started = await startSession({ ...Object.fromEntries(given), session: name, isFromAnywhere: true }, recipe, {
    state,
    signal,
    approve,
    onEvent(event) {
      if (event.type === "warning") log(`Warning: ${event.message}`);
      checks?.(event);
    },
  });
  checks = checker(started, (message) => {
    warn(message);
    log(`${name}: ${message}`);
  });
  return started;
}

/** Runs `--check` after each completed run. A new message of the user's stops it, since the work is no longer done. */
function checker(started: Started, tell: (message: string) => void): ((event: SessionEvent) => void) | undefined {
  const { check: command, checkRetries: maxRetries, checkTimeout } = started.flags;
  if (!command) return undefined;
  let running: AbortController | undefined;
  return (event) => {
    // The check's own message ends it too, and the run that it starts is checked in turn.
    if (event.type === "user_message") running?.abort();
    if (event.type !== "result" || event.reason !== "completed") return;
    running?.abort();
    const { signal } = (running = new AbortController());
    waitAndCheck({ ...started, command, maxRetries, timeoutMs: checkTimeout && checkTimeout * 1000, signal }).then(
      (result) => result?.check && tell(`The check ${result.check.passed ? "passes" : "still fails"}: ${command}`),
      (error: unknown) =>
        signal.aborted || started.session.signal.aborted || tell(`The check did not run: ${describeError(error)}`),
    );
  };
}
