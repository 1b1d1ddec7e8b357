import { UsageError } from "@fairlead/cli-kit";
import {
  addOutputFlags,
  addSessionFlags,
  exitStatus,
  failRun,
  openState,
  printResult,
  runTask,
  savedSession,
  type SessionFlags,
} from "@fairlead/cli-kit/session";
import { inspectSession, type SessionSummary } from "@fairlead/live-session/host";
import type { Command } from "commander";
import { recipeOf } from "../recipes.ts";

export function addResume(program: Command): void {
  addOutputFlags(addSessionFlags(program.command("resume")))
    .description("Go on with a session, with the model, folder and flags that it had")
    .argument("<name>", "the session")
    .argument("[message]", "a new message; without one, a finished session prints its result")
    .action(async (name: string, message: string | undefined, flags: SessionFlags) => {
      const { status, lastResult, metadata } = await findSession(name, flags.state).catch((error: unknown) =>
        failRun(error, flags),
      );
      if (status === "idle" && lastResult && message === undefined) {
        printResult(lastResult, flags);
        process.exitCode = exitStatus(lastResult);
        return;
      }
      const { app } = savedSession(name, metadata);
      const recipe = await recipeOf(app);
      if (!recipe) throw new UsageError(`Session "${name}" was made by "fairlead ${app}": go on with it there`);
      process.exitCode = await runTask(message, { ...flags, session: name }, recipe);
    });
}

async function findSession(name: string, stateFlag: string | undefined): Promise<SessionSummary> {
  await using state = await openState(stateFlag);
  const summary = await inspectSession(state.store, name);
  if (!summary) throw new UsageError(`There is no session named "${name}": see "fairlead sessions", and check --state`);
  return summary;
}
