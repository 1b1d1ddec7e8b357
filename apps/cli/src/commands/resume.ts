import { oneLine, UsageError } from "@fairlead/cli-kit";
import { readCheckedResult } from "@fairlead/harness";
import type { RunResult, SessionSummary } from "@fairlead/live-session/host";
import { exitStatus } from "@fairlead/terminal";
import type { Command } from "commander";
import { RECIPES } from "../recipes.ts";
import { addHiddenSessionFlags, addOutputFlags, addTakeOverFlag, type SessionFlags } from "../session/flags.ts";
import { failRun, printResult, runTask, type Watch } from "../session/run-task.ts";
import { parseSaved, requireOpening, requireSession, savedSession } from "../session/saved.ts";
import { openState } from "../session/state.ts";

export function addResume(program: Command): void {
  addTakeOverFlag(addOutputFlags(addHiddenSessionFlags(program.command("resume"), "Task")))
    .argument("<name>", "the session")
    .argument("[message]", "a new message, or - for stdin; without one, a finished session prints its result")
    .action((name: string, message: string | undefined, flags: SessionFlags) => resume(name, message, flags));
}

export async function resume(
  name: string,
  message: string | undefined,
  flags: SessionFlags,
  watch?: Watch,
): Promise<void> {
  const { session, outcome } = await findSession(name, message, flags).catch((error: unknown) => failRun(error, flags));
  if (outcome) {
    const { workspace: folder, outputSchema } = parseSaved(session)?.settings ?? {};
    const advice = "To go on, or to change its flags, give a message";
    if (folder) console.error(`Session ${oneLine(name)} has finished, in ${oneLine(folder)}. ${advice}`);
    printResult(outcome, { json: flags.json, hasSchema: Boolean(outputSchema) });
    process.exitCode = exitStatus(outcome);
    return;
  }
  const recipe = RECIPES[savedSession(session).app];
  process.exitCode = await runTask(message, { ...flags, session: name, isFromAnywhere: true }, recipe, watch);
}

/**
 * `outcome` is absent if work is left: a new message, an unfinished run, a check with no verdict, or a check that the flags ask for
 * again.
 */
async function findSession(
  name: string,
  message: string | undefined,
  flags: SessionFlags,
): Promise<{ session: Pick<SessionSummary, "name" | "metadata" | "storedSettings">; outcome?: RunResult }> {
  await using state = await openState(flags.state);
  const session = await requireOpening(state.store, name);
  const { status, parent } = session;
  if (parent !== undefined) throw new UsageError(`Session "${name}" is a sub-agent: resume "${parent}" instead`);
  if (status !== "idle" || message !== undefined || flags.attach) return { session };
  const { lastResult } = await requireSession(state.store, name);
  const check = flags.check ?? parseSaved(session)?.settings.check;
  if (!check || lastResult?.reason !== "completed") return { session, outcome: lastResult };
  const isAskedAnew = (flags.check ?? flags.checkRetries ?? flags.checkTimeoutMs) !== undefined;
  const outcome = isAskedAnew ? undefined : await readCheckedResult(state.store, name);
  return { session, outcome: outcome?.check?.command === check ? outcome : undefined };
}
