import { describeError } from "@fairlead/cli-kit";
import { checkStatus, type State, waitAndCheck } from "@fairlead/harness";
import { realPath } from "@fairlead/internals/project";
import { type Approve, describeSession, inspectSession, type SessionEvent } from "@fairlead/live-session/host";
import type { OpenRequest, ServedSession } from "@fairlead/session-http";
import { RECIPES } from "../recipes.ts";
import { savedSession } from "../session/saved.ts";
import { startSession } from "../session/start.ts";
import type { ServeFlags } from "./flags.ts";

type Started = Awaited<ReturnType<typeof startSession>>;

interface Server {
  state: State;
  flags: ServeFlags;
  folder: string;
  approve: Approve;
  log(this: void, message: string): void;
}

/** Opens a new session as `run` does, and an existing one as `resume` does. */
export async function openServed({ name, signal, warn }: OpenRequest, server: Server): Promise<ServedSession> {
  const { state, flags, approve, log } = server;
  const earlier = await inspectSession(state.store, name, { signal });
  const saved = earlier && savedSession(earlier);
  const recipe = RECIPES[saved?.app ?? "run"];
  // A fork keeps its folder, and the grants that were moved there with it.
  const isFork = saved?.settings.workspace !== undefined && realPath(saved.settings.workspace) !== server.folder;
  const own = isFork && { workspace: undefined, readable: undefined, writable: undefined };
  const given = Object.entries({ ...flags, ...own }).filter(([, value]) => value !== undefined);

  const listed = await describeSession(state.store, name);
  const isUnchecked = listed && (listed.status !== "idle" || (await checkStatus(state.store, listed)) === "unfinished");

  let checker: Checker | undefined;
  const started = await startSession({ ...Object.fromEntries(given), session: name, isFromAnywhere: true }, recipe, {
    state,
    signal,
    approve,
    onEvent(event) {
      if (event.type === "warning") log(`Warning: ${event.message}`);
      checker?.hear(event);
    },
  });
  checker = createChecker(started, (message) => {
    warn(message);
    log(`${name}: ${message}`);
  });
  if (isUnchecked && started.session.status === "idle") checker?.start();
  return {
    ...started,
    get isBusy() {
      return checker?.isRunning();
    },
  };
}

interface Checker {
  start(): void;
  hear(event: SessionEvent): void;
  isRunning(): boolean;
}

/** Runs `--check` after each completed run. A new message of the user's stops it, since the work is no longer done. */
function createChecker(started: Started, tell: (message: string) => void): Checker | undefined {
  const { check: command, checkRetries: maxRetries, checkTimeoutMs: timeoutMs } = started.flags;
  if (!command) return undefined;
  const options = { ...started, command, maxRetries, timeoutMs };
  let running: AbortController | undefined;
  function start(): void {
    running?.abort();
    const own = (running = new AbortController());
    const { signal } = own;
    void waitAndCheck({ ...options, signal })
      .then(
        (result) => result?.check && tell(`The check ${result.check.passed ? "passes" : "still fails"}: ${command}`),
        (error: unknown) =>
          signal.aborted || started.session.signal.aborted || tell(`The check did not run: ${describeError(error)}`),
      )
      .finally(() => own.abort());
  }
  return {
    start,
    hear(event) {
      // The message that reports a failed check also stops the checker. The run that it starts is then checked in turn.
      if (event.type === "user_message") running?.abort();
      if (event.type === "result" && event.reason === "completed") start();
    },
    isRunning: () => running?.signal.aborted === false,
  };
}
