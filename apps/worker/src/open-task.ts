import {
  codingRecipe,
  harnessOptions,
  lastingFlagsSchema,
  mergeFlags,
  recallSession,
  type SessionRecipe,
} from "@fairlead/cli-kit/session";
import type { TaskContext } from "@fairlead/fleet";
import { type Harness, openHarness, type State } from "@fairlead/harness";
import { liveRunnerCommand } from "@fairlead/live-runner";

/** A task is the same session as `fairlead run` makes, so that `resume`, `log` and `sessions` work on it. */
export const taskRecipe: SessionRecipe = codingRecipe(liveRunnerCommand);

interface WorkerParts {
  state: State;
  /** For tasks that name none. */
  baseUrl: string | undefined;
  /** Added to the task's own. They may hold secrets, which a task cannot. */
  headers: string[] | undefined;
  warn(message: string): void;
}

export async function openTask(task: TaskContext, worker: WorkerParts): Promise<Harness> {
  const { name, store, signal } = task;
  const stored = lastingFlagsSchema.parse({ ...task.settings, cwd: task.workspace });
  stored.baseUrl ??= worker.baseUrl;
  if (worker.headers) stored.header = [...(stored.header ?? []), ...worker.headers];
  const saved = await recallSession(store, name, { app: taskRecipe.app, signal });
  const options = harnessOptions(taskRecipe, mergeFlags(stored, saved), saved);
  return openHarness({
    ...options,
    name,
    store,
    state: worker.state,
    hidden: [...options.hidden, ...task.hidden],
    onEvent: (event) => (event.type === "warning" ? worker.warn(event.message) : task.onEvent(event)),
    signal,
  });
}
