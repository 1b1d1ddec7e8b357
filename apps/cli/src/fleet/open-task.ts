import { basename } from "node:path";
import type { TaskContext } from "@fairlead/fleet";
import { type Harness, type HarnessSettings, openHarness, type State } from "@fairlead/harness";
import { coding, type SessionRecipe } from "../recipes.ts";
import { harnessOptions } from "../session/harness-options.ts";
import { mergeFlags } from "../session/merge-flags.ts";
import { recallSession } from "../session/saved.ts";
import { COPY_BRIEFING, failedSetupBriefing, setUpCopy } from "./private-copy.ts";
import { readTaskSettings } from "./task-settings.ts";

interface WorkerParts {
  state: State;
  /** For tasks that say nothing of it. No task can weaken "required". */
  isolation: HarnessSettings["isolation"];
  /** For tasks that name none. */
  baseUrl: string | undefined;
  /** Added to the task's own. They may hold secrets, which a task cannot. */
  headers: Record<string, string> | undefined;
  warn(message: string): void;
}

/** A task is the same session as `fairlead run` makes, so that `resume`, `log` and `sessions` work on it. */
export async function openTask(task: TaskContext, worker: WorkerParts): Promise<Harness> {
  const { name, owner, store, snapshots, signal } = task;
  const { setup, setupTimeout, keepsHistory = false, session } = readTaskSettings(task.settings);
  const stored = { ...session, workspace: task.workspace };
  // Snapshots of a shared folder stay on one worker's disk, so they are taken only for a server that asks for them.
  stored.snapshots = snapshots !== undefined || keepsHistory;
  stored.baseUrl ??= worker.baseUrl;
  const isolation = worker.isolation === "required" ? "required" : (stored.isolation ?? worker.isolation);
  if (isolation) stored.isolation = isolation;
  if (worker.headers) stored.headers = { ...stored.headers, ...worker.headers };
  const saved = await recallSession(store, name, { app: coding.app, isWorker: true, signal });
  const flags = mergeFlags(stored, saved);
  const copyRecipe: SessionRecipe = {
    ...coding,
    async equip(context) {
      const problem = setup && (await setUpCopy(context, setup, setupTimeout));
      if (problem && !saved) throw new Error(problem);
      context.instruct(COPY_BRIEFING);
      // On a resume, carry on: the agent's unfinished work may have broken the set-up, and then no worker could do
      // better.
      if (problem) {
        worker.warn(`${name} goes on in a copy that is not set up. ${problem}`);
        context.instruct(failedSetupBriefing(setup));
      }
      return coding.equip(context);
    },
  };
  const options = harnessOptions(snapshots ? copyRecipe : coding, flags, saved);
  return openHarness({
    ...options,
    name,
    owner,
    store,
    state: worker.state,
    snapshots: snapshots ?? keepsHistory,
    standIn: task.standIn,
    metadata: {
      ...options.metadata,
      ...(snapshots ? { task: "copy", label: `a private copy of ${basename(flags.workspace)}` } : { task: "shared" }),
    },
    hidden: [...options.hidden, ...task.hidden],
    onEvent: (event) => (event.type === "warning" ? worker.warn(event.message) : task.onEvent(event)),
    signal,
  });
}
