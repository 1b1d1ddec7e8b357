import { describeError, safeText } from "@fairlead/cli-kit";
import {
  addContinueFlag,
  addSessionFlags,
  EventPrinter,
  exitStatus,
  LineInput,
  onInterrupt,
  onTerminate,
  type SessionFlags,
  startSession,
} from "@fairlead/cli-kit/session";
import type { Session, SessionEvent } from "@fairlead/live-session/host";
import type { Command } from "commander";
import { runRecipe } from "../recipes.ts";

const INTERRUPTED_STATUS = 130;

export function addChat(program: Command): void {
  addContinueFlag(addSessionFlags(program.command("chat")))
    .description("Talk with the agent. Typing in mid-run steers it; Ctrl-C aborts the turn, and a second one quits")
    .option("--session <name>", "a name to resume it by; one that exists goes on")
    .action(async (flags: SessionFlags) => {
      process.exitCode = await chat(flags);
    });
}

async function chat(flags: SessionFlags): Promise<number> {
  const quit = new AbortController();
  const inputEnded = Promise.withResolvers<void>();
  const opened = Promise.withResolvers<Session>();
  let session: Session | undefined;
  let sending: Promise<unknown> = opened.promise;
  let wasInterrupted = false;
  let lastText = "";

  const interrupt = (): void => {
    if (wasInterrupted || !session) return quit.abort();
    wasInterrupted = true;
    printer.line(session.status === "running" ? "Aborting. Ctrl-C again quits." : "Ctrl-C again quits.", "dim");
    if (session.status === "running") void session.abort();
    else input.prompt();
  };
  const onLine = (line: string): void => {
    wasInterrupted = false;
    if (line.trim() === "") return session?.status === "idle" ? input.prompt() : undefined;
    sending = opened.promise
      .then((ready) => ready.send(line))
      .catch((error: unknown) => printer.line(`Not sent: ${describeError(error)}`, "red"));
  };
  const onEvent = (event: SessionEvent): void => {
    if (event.type === "model_reply") lastText = event.text;
    if (event.type === "result" && event.reason === "completed" && event.answer !== lastText)
      printer.line(safeText(event.answer));
    printer.print(event);
    if (event.type === "result" && session?.status === "idle") input.prompt();
  };

  using _interrupts = onInterrupt(interrupt);
  using _terminations = onTerminate(() => quit.abort());
  using input = new LineInput({ output: process.stdout, onLine, onInterrupt: interrupt, onEnd: inputEnded.resolve });
  const printer = new EventPrinter({ stream: process.stdout, write: input.write });
  try {
    await using started = await startSession(flags, runRecipe(), {
      onEvent,
      approve: input.approve,
      signal: quit.signal,
    });
    opened.resolve((session = started.session));
    const over = AbortSignal.any([quit.signal, session.signal]);
    // The runner starts while the user types. If it cannot, the first message says why.
    session.ping({ signal: over }).catch(() => {});
    if (session.status === "idle") input.prompt();
    over.throwIfAborted();
    over.addEventListener("abort", () => inputEnded.resolve());
    await inputEnded.promise;
    await sending;
    over.throwIfAborted();
    const result = await session.wait({ signal: over });
    return result ? exitStatus(result) : 0;
  } catch (error) {
    if (quit.signal.aborted) return INTERRUPTED_STATUS;
    throw error;
  } finally {
    if (session) printer.line(`Go on with: fairlead chat --session ${safeText(session.name)}`, "dim");
  }
}
