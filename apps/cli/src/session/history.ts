// The history of a session that a command made, opened with the flags that it remembers.
import { resolve } from "node:path";
import { configuredConfinement, UsageError } from "@fairlead/cli-kit";
import {
  type Forked,
  type ForkRequest,
  type GoBackOptions,
  type Harness,
  type History,
  openHistory,
  type State,
} from "@fairlead/harness";
import { RECIPES } from "../recipes.ts";
import { commandDefaults, hiddenPaths } from "./harness-options.ts";
import { refuseCopy, requireOpening, savedSession } from "./saved.ts";

const ADVICE: Record<string, string> = {
  conflict: "Nothing was changed. Give --partial to leave them and do the rest, or --force to overwrite them",
  uncertain:
    "Nothing was changed. Give --yes if those changes are the session's, or --partial to leave them and do the rest",
  in_use: "Nothing was changed. Close that program, or give --partial to leave them and do the rest",
  not_covered: "Give --force to take back what is known, or --keep-files for the conversation alone",
  unknown_snapshot:
    "That history has given way to newer, or is on another machine. --keep-files takes back the conversation alone",
  no_workspace: "Move it back, or fork the session into a new folder and go on there",
  busy: "Wait for it, or give --stop to abort the run first",
};

export interface SessionHistory extends History {
  workspace: string;
  /** Its errors name no flag. */
  plain: History;
}

/**
 * Opens a session's history. A fork made through it keeps the session's flags, with paths moved to the fork's folder.
 */
export async function openSessionHistory(
  state: State,
  name: string,
  signal?: AbortSignal,
  within?: Harness,
): Promise<SessionHistory> {
  let root = await requireOpening(state.store, name, signal);
  const { parent } = root;
  while (root.parent !== undefined) root = await requireOpening(state.store, root.parent, signal);
  const saved = savedSession({ ...root, name });
  refuseCopy(name, saved);
  const { app, settings, withheld, needs } = saved;
  const { workspace = resolve("."), repo, isolation = configuredConfinement().isolation, maxSnapshotBytes } = settings;
  const storedSettings = { ...commandDefaults(RECIPES[app], settings), ...settings, withheld, needs };
  const place = { state, name, workspace, repo, isolation, maxSnapshotBytes, hidden: hiddenPaths(settings) };
  const history = await openHistory({ ...place, storedSettings, within, signal });

  function fork(newName: string, request: ForkRequest): Promise<Forked> {
    if (parent !== undefined) throw new UsageError(`Session "${name}" is a sub-agent: fork "${parent}" instead`);
    return history.fork(newName, {
      ...request,
      metadata: (moved) => saved.programsMetadata ?? { app, label: moved(workspace) },
    });
  }
  return {
    ...history,
    workspace,
    fork,
    plain: history,
    undo: (options?: GoBackOptions) => history.undo(options).catch(withAdvice),
    rewind: (options) => history.rewind(options).catch(withAdvice),
    redo: (options) => history.redo(options).catch(withAdvice),
    apply: (request) => history.apply(request).catch(withAdvice),
  };
}

function withAdvice(error: unknown): never {
  const advice = ADVICE[String((error as { code?: unknown }).code)];
  if (advice && error instanceof Error) error.message = `${error.message}. ${advice}`;
  throw error;
}
