import {
  addOutputFlags,
  addSessionFlags,
  type AnswerRequest,
  answerStored,
  commandFor,
  failRun,
  openState,
  parseSaved,
  requireSession,
  type SessionFlags,
} from "@fairlead/cli-kit/session";
import type { Command } from "commander";
import { resume } from "./resume.ts";

type Flags = SessionFlags & { all?: boolean; reason?: string };

export function addApprove(program: Command): void {
  const command = (name: string, description: string): Command =>
    addOutputFlags(addSessionFlags(program.command(name)))
      .description(description)
      .argument("<name>", "the session")
      .argument("[id]", "the call, as it was shown (default: the one that waits now)")
      .option("--all", "answer every approval that is open now");
  command("approve", "Allow the call that a session waits at, and go on with it").action(
    (name: string, id: string | undefined, flags: Flags) => answer(name, id, true, flags),
  );
  command("deny", "Refuse the call that a session waits at, and go on with it")
    .option("--reason <text>", "tell the model why")
    .action((name: string, id: string | undefined, flags: Flags) => answer(name, id, flags.reason || false, flags));
}

async function answer(name: string, id: string | undefined, verdict: boolean | string, flags: Flags): Promise<void> {
  const next = await post({ name, id, all: flags.all, answer: verdict }, flags).catch((error: unknown) =>
    failRun(error, flags),
  );
  if (next === "task") return answerTask(name, id, verdict, flags);
  if (next === "resume") return resume(name, undefined, flags);
  const follow = commandFor(["log", "-f"], [name], { state: flags.state });
  console.error(`The session has the answer, and another process runs it. Follow it with: ${follow}`);
  console.error(`If that process has died, go on with: ${commandFor(["resume"], [name], flags)}`);
}

/** Stores the answer, unless the session is a fleet's task, and says who goes on with the session. */
async function post(request: AnswerRequest, flags: Flags): Promise<"task" | "resume" | "other_host"> {
  await using state = await openState(flags.state);
  const session = await requireSession(state.store, request.name);
  if (parseSaved(session.metadata)?.task !== undefined) return "task";
  if (!(await answerStored(state.store, session, request))) return "other_host";
  // A server may still be opening the session, or have finished its run already.
  const { isServed } = await import("@fairlead/session-http");
  return (await isServed(state.store, request.name)) ? "other_host" : "resume";
}

/** A task is queued again for the workers, and not run here. */
async function answerTask(
  name: string,
  id: string | undefined,
  verdict: boolean | string,
  flags: Flags,
): Promise<void> {
  const options = [
    ...(flags.state === undefined ? [] : [`--state=${flags.state}`]),
    ...(typeof verdict === "string" ? [`--reason=${verdict}`] : []),
    ...(flags.all ? ["--all"] : []),
    ...(flags.json ? ["--json"] : []),
  ];
  const verb = verdict === true ? "approve" : "deny";
  const { main } = await import("@fairlead/worker");
  process.exitCode = await main(["tasks", verb, ...options, "--", name, ...(id === undefined ? [] : [id])]);
}
