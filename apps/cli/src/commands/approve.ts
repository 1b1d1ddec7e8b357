import type { Command } from "commander";
import { type AnswerRequest, answerStored } from "../session/answer.ts";
import { commandFor } from "../session/commands.ts";
import { addHiddenSessionFlags, addOutputFlags, type SessionFlags } from "../session/flags.ts";
import { failRun } from "../session/run-task.ts";
import { parseSaved, requireSession } from "../session/saved.ts";
import { openState } from "../session/state.ts";
import { resume } from "./resume.ts";

type Flags = SessionFlags & { all?: boolean; reason?: string };

export function addApprove(program: Command): void {
  const command = (name: string): Command =>
    addOutputFlags(addHiddenSessionFlags(program.command(name)))
      .argument("<name>", "the session")
      .argument("[id]", "the call, as it was shown (default: the one that waits now)")
      .option("--all", "answer every approval that is open now");
  command("approve").action((name: string, id: string | undefined, flags: Flags) => answer(name, id, true, flags));
  command("deny")
    .option("--reason <text>", "tell the model why")
    .action((name: string, id: string | undefined, flags: Flags) => answer(name, id, flags.reason || false, flags));
}

async function answer(name: string, id: string | undefined, verdict: boolean | string, flags: Flags): Promise<void> {
  const request = { name, id, all: flags.all, answer: verdict };
  const next = await post(request, flags).catch((error: unknown) => failRun(error, flags));
  if (next === "task") return (await import("../fleet/answer-task.ts")).answerTask(request, flags);
  const follow = commandFor(["log", "-f"], [name], { state: flags.state });
  const onHostedElsewhere = (): void =>
    console.error(`The session has the answer, and another process runs it. Follow it with: ${follow}`);
  return next === "resume" ? resume(name, undefined, flags, { onHostedElsewhere }) : onHostedElsewhere();
}

/** Stores the answer, unless the session is a fleet's task, and says who goes on with the session. */
async function post(request: AnswerRequest, flags: Flags): Promise<"task" | "resume" | "other_host"> {
  await using state = await openState(flags.state);
  const session = await requireSession(state.store, request.name);
  if (parseSaved(session)?.task !== undefined) return "task";
  return (await answerStored(state.store, session, request)) ? "resume" : "other_host";
}
