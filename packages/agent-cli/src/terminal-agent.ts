// The program in its own terminal UI. It lives on from run to run, and it is the one that gets the user's messages. So the
// runs are begun and ended from what it is seen to do.
import { setTimeout as sleep } from "node:timers/promises";
import { attempt } from "@fairlead/internals";
import type { Session } from "@fairlead/live-session/host";
import type { AgentMessage } from "@fairlead/live-session/runner";
import type { BridgeError } from "@fairlead/llm-sse-bridge";
import { CliAgent } from "./agent.ts";
import { MAIN } from "./calls.ts";
import type { Program } from "./program.ts";
import type { RequestKind } from "./watch.ts";

/** How long the program is given to write its last reply down. If it has not, the next start is told of the run instead. */
const [WRITE_WAIT_MS, WRITE_POLL_MS] = [2000, 20];
const INTERRUPT_POLL_MS = 250;
const UNPROMPTED = "(The agent went on by itself)";

export type TerminalSession = Pick<Session, "send" | "abort" | "wait">;

export class TerminalAgent extends CliAgent {
  /** Resolves with the program's status if its user has left it, and with undefined if the session has stopped it. */
  readonly left: PromiseWithResolvers<number | undefined> = Promise.withResolvers();
  session: TerminalSession | undefined;
  /** The threads that have a turn under way. */
  readonly #busy = new Set<string>();
  /** Beginnings and ends of runs, one after another. */
  #changes: Promise<unknown> = Promise.resolve();
  /** Gets the session's own wording of a message that was typed into the program. */
  #onDelivered: ((text: string) => void) | undefined;
  /** What the program was not told when it was started with no message. */
  #untold = "";
  /** With no hook, a new message shows only in the next request. */
  #lastUserText: string | undefined;
  #isOwnAbort = false;
  /** False until a program that was started with a message has shown that it has it. */
  #hasTakenMessage = true;
  #isClosed = false;

  /** A message was typed in mid-turn, and no request has carried it yet. */
  #hasQueued = false;

  readonly #interrupts = setInterval(() => {
    const isAtWork = this.isBridged
      ? this.calls.open(MAIN).some(({ isReleased }) => isReleased)
      : this.run !== undefined;
    if (!isAtWork || !attempt(() => this.#wasInterrupted())) return;
    this.#busy.delete(MAIN);
    this.#endIfQuiet(() => this.#abort());
  }, INTERRUPT_POLL_MS).unref();

  /** Its user may turn hooks off between runs. */
  override get isHooked(): boolean {
    return this.hooksPrompts && this.hooksCalls;
  }

  /** Starts the program, unless a run has done so. */
  show(): void {
    if (this.program || this.#isClosed) return;
    const untold = this.record.untold();
    // With no hook, the only way to tell it is a message.
    if (untold && !this.profile.hooks) return this.start(`${untold}Say only that you are ready.`);
    this.#untold = untold;
    this.start(undefined);
  }

  signal(name: NodeJS.Signals): void {
    const { program } = this;
    if (program?.job) program.job.signal(name);
    else program?.child.kill(name);
  }

  frozen<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.program?.job?.frozen(work) ?? work();
  }

  override prompt(message: AgentMessage): Promise<void> {
    const onDelivered = this.#onDelivered;
    this.#onDelivered = undefined;
    this.#hasTakenMessage = onDelivered !== undefined;
    if (!onDelivered) return super.prompt(message);
    const run = this.beginRun(message.text);
    onDelivered(message.text);
    return run.promise;
  }

  override abort(): void {
    if (this.#isOwnAbort) return this.endRun();
    super.abort();
    void this.close();
  }

  override async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#interrupts);
    await super.close();
    this.left.resolve(undefined);
    this.#onDelivered?.("");
  }

  override async enter(text: string = UNPROMPTED): Promise<void> {
    await this.#inTurn(async () => this.run ?? this.#send(text));
    this.requireRun();
  }

  /** A message in mid-turn is the program's to queue, so it counts as taken at once. */
  steer(message: AgentMessage): void {
    this.record.addFact("user", message.text);
    this.setup.onSteerTaken(message);
    this.#hasQueued = this.isBridged;
    this.#onDelivered?.(message.text);
    this.#onDelivered = undefined;
  }

  override async onPrompt(typed: string, isFromRequest = false): Promise<string> {
    const delivered = await this.#inTurn(async () => {
      // The program was started with this message.
      if (this.run && !this.#hasTakenMessage) return typed;
      const wasInterrupted = this.#wasInterrupted();
      // With no hook, a turn that its user has interrupted ends with no sign but this message.
      if (wasInterrupted || isFromRequest) this.#busy.delete(MAIN);
      if (this.run && this.#busy.size === 0) await (wasInterrupted ? this.#abort() : this.#end());
      return this.#send(typed);
    });
    this.requireRun();
    this.#hasTakenMessage = true;
    this.#busy.add(MAIN);
    const told = this.#untold + delivered.slice(0, Math.max(0, delivered.length - typed.length));
    this.#untold = "";
    return told.trim();
  }

  override async onRequest(kind: RequestKind, thread: string, lastUserText: string | undefined): Promise<void> {
    if (kind === "side") return this.#inTurn(async () => this.requireRun());
    if (kind === "turn") {
      const isNew = !this.run || lastUserText !== this.#lastUserText;
      this.#lastUserText = lastUserText;
      if (isNew && !this.hooksPrompts) await this.onPrompt(lastUserText ?? "", true);
      this.#hasQueued = false;
    }
    if (kind !== "compaction") this.#busy.add(thread);
    await this.enter(kind === "compaction" ? "/compact" : undefined);
  }

  override onQuiet(kind: RequestKind, thread: string): void {
    super.onQuiet(kind, thread);
    if (kind === "side") return;
    if (kind !== "compaction") this.#busy.delete(thread);
    // The reply must reach the program first, which then writes it down.
    this.#endIfQuiet(() => this.#end({ waitsForFiles: true }));
  }

  override onFailure(kind: RequestKind, thread: string, error: BridgeError, willRetry: boolean): void {
    // After a refusal such a program may try other forms of the request, and says when it has given up.
    const saysItself =
      kind === "turn" && this.hooksPrompts && this.profile.hooks?.hasStopFailure && error.code !== "aborted";
    if (kind === "side" || willRetry || saysItself) return;
    this.#hasQueued = false;
    if (kind !== "compaction") this.#busy.delete(thread);
    this.#endIfQuiet(() => (error.code === "aborted" ? this.#abort() : this.#end()));
  }

  override onGivenUp(): void {
    this.#busy.delete(MAIN);
    this.#hasQueued = false;
    this.#endIfQuiet(() =>
      this.#end(this.isBridged ? {} : { error: new Error(`${this.profile.name} gave up on its turn`) }),
    );
  }

  override onStop(answer: string, hasSubagents: boolean): void {
    super.onStop(answer, hasSubagents);
    this.record.mark(answer, this.record.factCount);
    if (!hasSubagents) this.onQuiet("turn", MAIN);
  }

  override restart(): Promise<void> {
    this.#hasTakenMessage = false;
    this.#busy.clear();
    return super.restart();
  }

  protected override onFinished(code: number | null, program: Program): void {
    this.#busy.clear();
    if (!program.job) {
      super.onFinished(code, program);
      return code === 0 ? this.show() : this.left.resolve(undefined);
    }
    void this.#inTurn(() => this.#abort()).finally(() => this.left.resolve(code ?? 1));
  }

  /** Stopping a call fires no hook and makes no request, so only the program's files show it. */
  #wasInterrupted(): boolean {
    const { interrupted } = this.profile.terminal ?? {};
    const isSeen =
      interrupted !== undefined &&
      this.record.capture().some((bytes) => new RegExp(interrupted, "m").test(bytes.toString()));
    if (isSeen) this.#hasQueued = false;
    return isSeen;
  }

  #inTurn<Result>(change: () => Promise<Result>): Promise<Result> {
    const done = this.#changes.then(change);
    this.#changes = done.catch(() => {});
    return done;
  }

  #endIfQuiet(end: () => Promise<void>): void {
    const isQuiet = (): boolean => this.#busy.size === 0 && !this.#hasQueued && !this.program?.end;
    if (isQuiet())
      this.#inTurn(async () => (isQuiet() ? end() : undefined)).catch((error: Error) => this.endRun(error));
  }

  /** Gives the message as the session has delivered it. */
  async #send(text: string): Promise<string> {
    // The last run may still be looking at the files, and the message would count as a steer of that one.
    if (!this.run) await this.session?.wait();
    const delivered = new Promise<string>((resolve) => (this.#onDelivered = resolve));
    try {
      await this.session?.send(text.trim() || UNPROMPTED);
    } catch (error) {
      this.#onDelivered = undefined;
      throw error;
    }
    return delivered;
  }

  async #end({ waitsForFiles = false, error }: { waitsForFiles?: boolean; error?: Error } = {}): Promise<void> {
    const { record, run } = this;
    await this.calls.endAll();
    const due = performance.now() + WRITE_WAIT_MS;
    const isWritten = (): boolean => (record.capture(), record.isCaughtUp);
    while (!isWritten() && waitsForFiles && this.program && performance.now() < due) await sleep(WRITE_POLL_MS);
    if (waitsForFiles && record.isCaughtUp && record.hasHistory) record.tellAll();
    if (this.run === run) this.endRun(error);
  }

  async #abort(): Promise<void> {
    if (!this.run) return;
    await this.calls.endAll();
    this.record.capture();
    this.#isOwnAbort = true;
    await this.session?.abort().finally(() => (this.#isOwnAbort = false));
  }
}
