// `chat --agent`: the terminal belongs to that program, so nothing is printed until it has gone.
import type { AskUser } from "@fairlead/harness";
import type { RunResult, SessionEvent } from "@fairlead/live-session/host";
import { beginClosing, EventPrinter, LineInput, onTerminate } from "@fairlead/terminal";
import type { SessionRecipe } from "../recipes.ts";
import { commandFor } from "./commands.ts";
import type { SessionFlags } from "./flags.ts";
import { type StartedSession, startSession } from "./start.ts";

const MAX_WARNINGS = 50;

export async function chatWithAgent(flags: SessionFlags, recipe: SessionRecipe): Promise<number> {
  const printer = new EventPrinter({ stream: process.stderr });
  const warnings = new Map<string, SessionEvent>();
  let result: RunResult | undefined;
  let started: StartedSession | undefined;
  let questions: Promise<unknown> = Promise.resolve();

  const onEvent = (event: SessionEvent): void => {
    if (event.type === "result" || event.type === "user_message") result = event.type === "result" ? event : undefined;
    if (event.type !== "warning") return;
    if (!started) printer.print(event);
    else if (warnings.size < MAX_WARNINGS) warnings.set(event.message, event);
  };
  const approve: AskUser = (call, context) => {
    const ask = async (): Promise<boolean | string> => {
      using input = new LineInput({ output: process.stderr, onInterrupt: () => void started?.session.abort() });
      // The question gets the whole screen, which the program draws again afterwards.
      process.stderr.write(`\x1b[${process.stderr.rows}B${"\r\n".repeat(process.stderr.rows)}\x1b[H`);
      return await input.approve(call, context);
    };
    const verdict = questions.then(() => started?.agent?.withTerminal(ask) ?? ask());
    questions = verdict.catch(() => {});
    return verdict;
  };

  let status: number | undefined;
  {
    await using opened = (started = await startSession(flags, recipe, {
      onEvent,
      approve,
      isTerminal: true,
      isAttended: true,
    }));
    using _terminations = onTerminate(() => beginClosing(opened.session, 0));
    if (opened.session.status === "running") printer.line("Going on with the interrupted run…", "dim");
    status = await opened.agent?.showTerminal(opened.session);
  }
  for (const warning of warnings.values()) printer.print(warning);
  if (status === undefined && result && result.reason !== "completed") printer.result(result);
  const { name } = started.session;
  const opening = status === undefined ? `${started.agent?.profile.name} was stopped. ` : "";
  printer.line(`${opening}Go on with: ${commandFor(["chat", "--session", name], [], flags)}`, "dim");
  return status ?? 1;
}
