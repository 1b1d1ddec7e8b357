// The chat for a pipe or a dumb terminal: each line is a message.
import { type Session, SessionError, type SessionEvent } from "@fairlead/live-session/host";
import { describeError } from "@fairlead/cli-kit";
import {
  beginClosing,
  EventPrinter,
  exitStatus,
  INTERRUPTED_STATUS,
  LineInput,
  onInterrupt,
  onTerminate,
  STOPPING,
} from "@fairlead/terminal";
import type { ChatSource } from "./source.ts";
import { goOnWith, QUEUED } from "./wording.ts";

export async function lineChat(source: ChatSource): Promise<number> {
  const quit = new AbortController();
  const inputEnded = Promise.withResolvers<Error | undefined>();
  const opened = Promise.withResolvers<Session>();
  let session: Session | undefined;
  let sending: Promise<unknown> = opened.promise;
  let wasInterrupted = false;

  const leave = (graceMs?: number): void => {
    quit.abort();
    beginClosing(session, graceMs);
  };
  const interrupt = (): void => {
    if (wasInterrupted || !session || quit.signal.aborted) return leave(0);
    wasInterrupted = true;
    printer.line(session.status === "running" ? "Aborting. Ctrl-C again quits." : "Ctrl-C again quits.", "dim");
    if (session.status === "running") void session.abort();
    else input.prompt();
  };
  const onLine = (line: string): void => {
    wasInterrupted = false;
    if (line.trim() === "") return session?.status === "idle" ? input.prompt() : undefined;
    if (process.stdin.isTTY && session?.status === "running") printer.line(QUEUED, "dim");
    sending = opened.promise
      .then((ready) => ready.send(line))
      .catch((error: unknown) => {
        // A full queue means that a file is being piped in. Stop, rather than refuse the rest of it line by line.
        if (error instanceof SessionError && error.code === "queue_full") input.stop(error);
        else printer.line(`Not sent: ${describeError(error)}`, "red");
      });
  };
  const onEvent = (event: SessionEvent): void => {
    printer.print(event);
    if (event.type === "result" && session?.status === "idle") input.prompt();
  };

  using _interrupts = onInterrupt(interrupt);
  using _terminations = onTerminate(() => {
    if (session?.status === "running") printer.line(STOPPING, "dim");
    leave();
  });
  using input = new LineInput({ output: process.stdout, onLine, onInterrupt: interrupt, onEnd: inputEnded.resolve });
  const printer = new EventPrinter({ stream: process.stdout, write: input.write, showsAnswers: true });
  try {
    await using started = await source.open({ onEvent, approve: input.approve, signal: quit.signal });
    opened.resolve((session = started.session));
    input.start();
    const over = AbortSignal.any([quit.signal, session.signal]);
    // The runner starts while the user types. If it cannot, the first message says why.
    session.ping({ signal: over }).catch(() => {});
    if (session.status === "idle") input.prompt();
    over.throwIfAborted();
    over.addEventListener("abort", () => inputEnded.resolve(undefined));
    const failure = await inputEnded.promise;
    await sending;
    over.throwIfAborted();
    if (failure) throw failure;
    const result = await session.wait({ signal: over });
    return result ? exitStatus(result) : 0;
  } catch (error) {
    if (quit.signal.aborted) return INTERRUPTED_STATUS;
    throw error;
  } finally {
    if (session) printer.line(goOnWith(source.chatCommand(session.name)), "dim");
  }
}
