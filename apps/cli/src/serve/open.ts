import { describeError } from "@fairlead/cli-kit";
import { checkEachRun, type State } from "@fairlead/harness";
import { realPath } from "@fairlead/internals/project";
import { type Approve, readOpening } from "@fairlead/live-session/host";
import type { OpenRequest, ServedSession } from "@fairlead/session-http";
import { RECIPES } from "../recipes.ts";
import { savedSession } from "../session/saved.ts";
import { startSession } from "../session/start.ts";
import type { ServeFlags } from "./flags.ts";
import type { Project } from "./project.ts";

interface Server {
  state: State;
  flags: ServeFlags;
  project: Project;
  approve: Approve;
  log(this: void, message: string): void;
}

/** Opens a new session as `run` does, and an existing one as `resume` does. */
export async function openServed(
  { name, takeOver, signal, warn }: OpenRequest,
  server: Server,
): Promise<ServedSession> {
  const { state, flags, project, approve, log } = server;
  const earlier = await readOpening(state.store, name, { signal });
  const saved = earlier && savedSession(earlier);
  const recipe = RECIPES[saved?.app ?? "run"];
  // A fork keeps its folder, and the grants that were moved there with it.
  const isFork = saved?.settings.workspace !== undefined && realPath(saved.settings.workspace) !== project.folder;
  const own = isFork && { workspace: undefined, readable: undefined, writable: undefined };
  const copy = earlier ? undefined : await project.copyFor(name);
  const given = Object.entries({ ...flags, ...own, ...copy?.paths, takeOver }).filter(
    ([, value]) => value !== undefined,
  );

  const started = await startSession({ ...Object.fromEntries(given), session: name, isFromAnywhere: true }, recipe, {
    state,
    signal,
    approve,
    isAttended: true,
    onEvent(event) {
      if (event.type === "warning") log(`Warning: ${event.message}`);
    },
  });
  for (const message of copy?.warnings ?? []) log(`${name}: ${message}`);
  const { check: command, checkRetries: maxRetries, checkTimeoutMs: timeoutMs } = started.flags;
  if (!command) return started;
  const checks = checkEachRun({
    ...started,
    command,
    maxRetries,
    timeoutMs,
    onOutcome(outcome) {
      const message =
        outcome.type === "error"
          ? `The check did not run: ${describeError(outcome.error)}`
          : `The check ${outcome.result.check?.passed ? "passes" : "still fails"}: ${command}`;
      warn(message);
      log(`${name}: ${message}`);
    },
  });
  return {
    ...started,
    get isBusy() {
      return checks.isBusy;
    },
  };
}
