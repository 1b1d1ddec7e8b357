import { oneLine, UsageError } from "@fairlead/cli-kit";
import { addOutputFlags, addSessionFlags, type SessionFlags } from "@fairlead/cli-kit/session/flags";
import { addTaskFlags } from "../session/task-flags.ts";
import { exitStatus, failRun, printResult, runTask } from "../session/run-task.ts";
import { openState } from "@fairlead/cli-kit/session/state";
import { parseSaved, requireSession, savedSession } from "../session/saved.ts";
import { readCheckedResult } from "@fairlead/harness";
import { readOpening, type RunResult } from "@fairlead/live-session/host";
import type { Command } from "commander";
import { recipeOf } from "../recipes.ts";

export function addResume(program: Command): void {
  addOutputFlags(addTaskFlags(addSessionFlags(program.command("resume"))))
    .description("Go on with a session, with the model, folder and flags that it had")
    .argument("<name>", "the session")
    .argument("[message]", "a new message, or - for stdin; without one, a finished session prints its result")
    .action(resume);
}

export async function resume(name: string, message: string | undefined, flags: SessionFlags): Promise<void> {
  const { metadata, outcome } = await findSession(name, message, flags).catch((error: unknown) =>
    failRun(error, flags),
  );
  if (outcome) {
    const { cwd: folder, outputSchema } = parseSaved(metadata)?.flags ?? {};
    if (folder) console.error(`Session ${oneLine(name)} has finished, in ${oneLine(folder)}`);
    printResult(outcome, { json: flags.json, hasSchema: Boolean(outputSchema) });
    process.exitCode = exitStatus(outcome);
    return;
  }
  const { app } = savedSession(name, metadata);
  const recipe = await recipeOf(app);
  if (!recipe) throw new UsageError(`Session "${name}" was made by "fairlead ${app}": go on with it there`);
  process.exitCode = await runTask(message, { ...flags, session: name, isFromAnywhere: true }, recipe);
}

/**
 * `outcome` is absent if work is left: a new message, an unfinished run, a check with no verdict, or a check that the flags ask for
 * again.
 */
async function findSession(
  name: string,
  message: string | undefined,
  flags: SessionFlags,
): Promise<{ metadata: unknown; outcome?: RunResult }> {
  await using state = await openState(flags.state);
  const { status, metadata, parent } =
    (await readOpening(state.store, name)) ?? (await requireSession(state.store, name));
  if (parent !== undefined) throw new UsageError(`Session "${name}" is a sub-agent: resume "${parent}" instead`);
  if (status !== "idle" || message !== undefined || flags.attach) return { metadata };
  const { lastResult } = await requireSession(state.store, name);
  const check = flags.check ?? parseSaved(metadata)?.flags.check;
  if (!check || lastResult?.reason !== "completed") return { metadata, outcome: lastResult };
  const isAskedAnew = (flags.check ?? flags.checkRetries ?? flags.checkTimeout) !== undefined;
  const outcome = isAskedAnew ? undefined : await readCheckedResult(state.store, name);
  return { metadata, outcome: outcome?.check?.command === check ? outcome : undefined };
}
