// The chat on a terminal: what each key and each line that is entered does.
import { describeError, oneLine, UsageError } from "@fairlead/cli-kit";
import { readSession, type SessionEvent, type StoredEvent } from "@fairlead/live-session/host";
import type { SessionRecipe } from "../recipes.ts";
import type { SessionFlags } from "../session/flags.ts";
import { beginClosing } from "../session/leave.ts";
import { exitStatus, INTERRUPTED_STATUS } from "../session/run-task.ts";
import { onInterrupt, onTerminate } from "../terminal/signals.ts";
import { Approvals } from "./approvals.ts";
import { previewCall } from "./call-preview.ts";
import { Conversation } from "./conversation.ts";
import { EventView } from "./event-view.ts";
import { Screen } from "./screen.ts";
import { ShellCommands, typedPart } from "./shell-commands.ts";
import { COMMANDS, isSlashCommand, parseCommand } from "./slash-commands.ts";
import { describeSession } from "./status.ts";
import { paint } from "./style.ts";
import { goOnWith } from "./wording.ts";

const SHOWN_PAST_EVENTS = 100;
const SHOWN_PAST_TYPES = ["user_message", "model_reply", "tool_call", "tool_result", "result", "rewound", "forked"];

export function terminalChat(flags: SessionFlags, recipe: SessionRecipe, program: string): Promise<number> {
  return new TerminalChat(program).hold(flags, recipe);
}

class TerminalChat {
  readonly #program: string;
  readonly #screen: Screen;
  readonly #view: EventView;
  readonly #shell: ShellCommands;
  readonly #opened = Promise.withResolvers<Conversation>();
  readonly #over = new AbortController();
  #ending: { status: number } | { error: unknown } | undefined;
  #conversation!: Conversation;
  /** Events that come before the past has been shown. */
  #early: SessionEvent[] | undefined = [];
  /** What was entered, and has not been dealt with yet. Each waits for the one before it. */
  #work: Promise<void> = Promise.resolve();
  #current: { text: string; stop?: AbortController } | undefined;
  #wasInterrupted = false;
  #lastStatus = 0;

  constructor(program: string) {
    this.#program = program;
    this.#screen = new Screen({
      onMessage: (text) => this.#enter(text),
      onInterrupt: () => this.#interrupt(),
      onEscape: () => this.#stop(),
      onEnd: () => this.#leave(),
      onTerminalLost: () => this.#terminate(),
      status: () => ({
        activity: this.#activity(),
        facts: describeSession(this.#conversation, this.#view.contextTokens),
      }),
    });
    const { transcript } = this.#screen;
    this.#view = new EventView(transcript, async (step) => (await this.#conversation.history()).patch(step));
    this.#shell = new ShellCommands(transcript);
  }

  async hold(given: SessionFlags, recipe: SessionRecipe): Promise<number> {
    const { signal } = this.#over;
    const ended = new Promise((resolve) => signal.addEventListener("abort", resolve));
    using _interrupts = onInterrupt(() =>
      this.#early ? this.#end({ status: INTERRUPTED_STATUS }) : this.#interrupt(),
    );
    using _terminations = onTerminate(() => this.#terminate());
    const { approve } = new Approvals({
      preview: async (call) =>
        previewCall(call, call.session ? undefined : (await this.#opened.promise).started.sandbox),
      show: (question) => this.#screen.ask(question),
    });
    try {
      await using conversation = await Conversation.open({
        given,
        recipe,
        hooks: { onEvent: (event) => this.#onEvent(event), approve, signal },
        onLost: (error) => this.#end({ error }),
      });
      this.#opened.resolve((this.#conversation = conversation));
      try {
        await using screen = this.#screen;
        await this.#showPast();
        screen.start({ commands: COMMANDS, folder: conversation.started.flags.workspace });
        await ended;
      } finally {
        this.#over.abort();
        await Promise.all([this.#work, this.#view.settled()]);
        process.stdout.write(`${paint("dim", goOnWith(this.#program, conversation.session.name, given))}\n`);
      }
    } catch (error) {
      this.#ending ??= { error };
    }
    if (this.#ending && "error" in this.#ending) throw this.#ending.error;
    return this.#ending?.status ?? 0;
  }

  async #showPast(): Promise<void> {
    const { session, store, flags } = this.#conversation.started;
    const { transcript } = this.#screen;
    const { signal } = this.#over;
    const opening = this.#early?.find((event) => event.type === "session_opened");
    const past: StoredEvent[] = [];
    let isCut = false;
    for await (const event of readSession(store, session.name, { signal })) {
      if (opening && event.seq >= opening.seq) break;
      if (!SHOWN_PAST_TYPES.includes(event.type)) continue;
      if (event.type === "user_message" && !event.compacts) this.#screen.remember(typedPart(event.text));
      if (past.push(event) > SHOWN_PAST_EVENTS) isCut = Boolean(past.shift());
    }
    transcript.line(oneLine(`Session ${session.name}, in ${flags.workspace}. /help lists the commands.`), "dim");
    if (isCut) transcript.line('What came earlier is in "fairlead log".', "dim");
    for (const event of past) this.#view.show(event, { isPast: true });
    if (past.length > 0) transcript.line("\nResumed here.", "dim");
    await this.#view.settled();
    signal.throwIfAborted();
    for (const event of this.#early?.splice(0) ?? []) this.#view.show(event);
    this.#early = undefined;
  }

  #onEvent(event: SessionEvent): void {
    if (event.type === "result") this.#lastStatus = exitStatus(event);
    if (this.#early) this.#early.push(event);
    else this.#view.show(event);
    this.#screen.refresh();
  }

  #activity(): string {
    const again = this.#wasInterrupted ? "Ctrl-C again quits." : "";
    const tools = this.#view.runningTools.join(", ");
    let doing = "";
    if (this.#current) doing = `Running ${this.#current.text}…${this.#current.stop ? " Esc stops it." : ""}`;
    else if (this.#conversation.isRunning) doing = `${tools ? `Running ${tools}` : "Working"}… Esc stops it.`;
    return paint("yellow", oneLine(`${again} ${doing}`));
  }

  #enter(text: string): void {
    this.#wasInterrupted = false;
    this.#screen.remember(text);
    this.#work = this.#work.then(async () => {
      if (this.#ending) return;
      try {
        await this.#perform(text);
      } catch (error) {
        const isStopped = this.#current?.stop?.signal.aborted;
        this.#screen.transcript.line(isStopped ? "Stopped." : describeError(error), isStopped ? "dim" : "red");
      } finally {
        this.#current = undefined;
        this.#screen.refresh();
      }
    });
  }

  /** Text of several lines is always a message, so that no paste is taken for a command. */
  async #perform(text: string): Promise<void> {
    const conversation = this.#conversation;
    const isShell = /^!.*$/.test(text);
    if (!isShell && !isSlashCommand(text)) {
      await conversation.session.send(this.#shell.withReports(text));
      return;
    }

    this.#view.showTyped(text);
    const slash = isShell ? undefined : parseCommand(text);
    if (conversation.isRunning && (!slash || slash.command.needsIdle))
      throw new UsageError("The agent is still at work: wait for it, or stop it with Esc");
    const stop = slash ? undefined : new AbortController();
    this.#current = { text, stop };
    this.#screen.refresh();
    if (stop)
      return this.#shell.run(text, conversation.started.sandbox, AbortSignal.any([stop.signal, this.#over.signal]));
    const { transcript } = this.#screen;
    const context = { conversation, transcript, view: this.#view, program: this.#program, quit: () => this.#leave() };
    await slash?.command.run(context, slash.argument);
  }

  #stop(): void {
    this.#current?.stop?.abort();
    if (this.#conversation.isRunning) void this.#conversation.session.abort();
  }

  #terminate(): void {
    this.#end({ status: INTERRUPTED_STATUS });
    beginClosing(this.#conversation?.session);
  }

  #interrupt(): void {
    if (this.#ending) return beginClosing(this.#conversation.session, 0);
    if (this.#wasInterrupted) return this.#end({ status: INTERRUPTED_STATUS });
    this.#wasInterrupted = true;
    this.#stop();
    this.#screen.refresh();
  }

  #leave(): void {
    this.#end({ status: this.#conversation.isRunning ? INTERRUPTED_STATUS : this.#lastStatus });
  }

  /** The first cause counts. */
  #end(ending: { status: number } | { error: unknown }): void {
    this.#ending ??= ending;
    this.#over.abort();
  }
}
