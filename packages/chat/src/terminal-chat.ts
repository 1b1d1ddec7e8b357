// The chat on a terminal: what each key and each line that is entered does.
import { readSession, type SessionEvent, type StoredEvent } from "@fairlead/live-session/host";
import { describeError, UsageError, oneLine } from "@fairlead/cli-kit";
import { beginClosing, exitStatus, INTERRUPTED_STATUS, onInterrupt, onTerminate } from "@fairlead/terminal";
import { Approvals } from "./approvals.ts";
import { previewCall } from "./call-preview.ts";
import type { CommandContext } from "./command-context.ts";
import { CurrentSession } from "./current-session.ts";
import { EventView } from "./event-view.ts";
import { mentionedFiles } from "./mentions.ts";
import { Screen } from "./screen.ts";
import { ShellCommands, typedPart } from "./shell-commands.ts";
import { COMMANDS, isSlashCommand, parseCommand } from "./slash-commands.ts";
import type { ChatSource } from "./source.ts";
import { describeSession } from "./status.ts";
import { paint } from "./style.ts";
import { goOnWith } from "./wording.ts";

export function terminalChat(source: ChatSource): Promise<number> {
  return new TerminalChat(source).hold();
}

class TerminalChat {
  readonly #source: ChatSource;
  readonly #screen: Screen;
  #view!: EventView;
  #shell!: ShellCommands;
  readonly #opened = Promise.withResolvers<CurrentSession>();
  readonly #over = new AbortController();
  #ending: { status: number } | { error: unknown } | undefined;
  #current!: CurrentSession;
  /** Events that come before the past has been shown. */
  #early: SessionEvent[] | undefined = [];
  /** What was entered, and has not been dealt with yet. Each waits for the one before it. */
  #work: Promise<void> = Promise.resolve();
  #command: { text: string; stop?: AbortController } | undefined;
  #wasInterrupted = false;
  #lastStatus = 0;

  constructor(source: ChatSource) {
    this.#source = source;
    this.#screen = new Screen({
      onMessage: (text) => this.#enter(text),
      onInterrupt: () => this.#interrupt(),
      onEscape: () => this.#stop(),
      onEnd: () => this.#leave(),
      onTerminalLost: () => this.#terminate(),
      status: () => ({
        activity: this.#activity(),
        facts: describeSession(this.#current, this.#view.contextTokens),
      }),
    });
    this.#startView();
  }

  /** These belong to one session. */
  #startView(): void {
    const { transcript } = this.#screen;
    this.#view = new EventView(transcript, async (step) =>
      (await this.#current.history()).patch(step, { isForReading: true }),
    );
    this.#shell = new ShellCommands(transcript);
  }

  async hold(): Promise<number> {
    const { signal } = this.#over;
    const ended = new Promise((resolve) => signal.addEventListener("abort", resolve));
    using _interrupts = onInterrupt(() =>
      this.#early ? this.#end({ status: INTERRUPTED_STATUS }) : this.#interrupt(),
    );
    using _terminations = onTerminate(() => this.#terminate());
    const { approve } = new Approvals({
      preview: async (call) =>
        previewCall(call, call.session ? undefined : (await this.#opened.promise).opened.sandbox),
      show: (question) => this.#screen.ask(question),
    });
    try {
      await using current = await CurrentSession.open({
        source: this.#source,
        hooks: { onEvent: (event) => this.#onEvent(event), approve, signal },
        onLost: (error) => this.#end({ error }),
      });
      this.#opened.resolve((this.#current = current));
      try {
        await using screen = this.#screen;
        await this.#showPast();
        screen.start({ commands: COMMANDS, folder: current.opened.folder });
        await ended;
      } finally {
        this.#over.abort();
        await Promise.all([this.#work, this.#view.settled()]);
        process.stdout.write(`${paint("dim", goOnWith(this.#source.chatCommand(current.session.name)))}\n`);
      }
    } catch (error) {
      this.#ending ??= { error };
    }
    if (this.#ending && "error" in this.#ending) throw this.#ending.error;
    return this.#ending?.status ?? 0;
  }

  async #showPast(): Promise<void> {
    const { session, folder } = this.#current.opened;
    this.#screen.transcript.line(oneLine(`Session ${session.name}, in ${folder}. /help lists the commands.`), "dim");
    await this.#view.showPast(this.#readPast());
    this.#over.signal.throwIfAborted();
    this.#showEarly();
  }

  #showEarly(): void {
    for (const event of this.#early?.splice(0) ?? []) this.#view.show(event);
    this.#early = undefined;
  }

  async *#readPast(): AsyncGenerator<StoredEvent> {
    const { session, store } = this.#current.opened;
    const opening = this.#early?.find((event) => event.type === "session_opened");
    for await (const event of readSession(store, session.name, { signal: this.#over.signal })) {
      if (opening && event.seq >= opening.seq) return;
      if (event.type === "user_message" && !event.compacts) this.#screen.remember(typedPart(event.text));
      yield event;
    }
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
    if (this.#command) doing = `Running ${this.#command.text}…${this.#command.stop ? " Esc stops it." : ""}`;
    else if (this.#current.isRunning) doing = `${tools ? `Running ${tools}` : "Working"}… Esc stops it.`;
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
        const isStopped = this.#command?.stop?.signal.aborted;
        this.#screen.transcript.line(isStopped ? "Stopped." : describeError(error), isStopped ? "dim" : "red");
      } finally {
        this.#command = undefined;
        this.#screen.refresh();
      }
    });
  }

  /** Text of several lines is always a message, so that no paste is taken for a command. */
  async #perform(text: string): Promise<void> {
    const current = this.#current;
    const isShell = /^!.*$/.test(text);
    if (!isShell && !isSlashCommand(text)) {
      const files = await mentionedFiles(text, current.opened.sandbox, this.#over.signal).catch((error: unknown) => {
        this.#screen.offer(text);
        throw error;
      });
      const said = this.#shell.withReports(text);
      await current.session.send(files.length > 0 ? [{ type: "text", text: said }, ...files] : said);
      return;
    }

    this.#view.showTyped(text);
    const slash = isShell ? undefined : parseCommand(text);
    if (current.isRunning && (!slash || slash.command.needsIdle))
      throw new UsageError("The agent is still at work: wait for it, or stop it with Esc");
    const stop = slash ? undefined : new AbortController();
    this.#command = { text, stop };
    this.#screen.refresh();
    if (stop) return this.#shell.run(text, current.opened.sandbox, AbortSignal.any([stop.signal, this.#over.signal]));
    const { transcript } = this.#screen;
    const context: CommandContext = {
      current,
      transcript,
      view: this.#view,
      source: this.#source,
      offer: (draft) => this.#screen.offer(draft),
      switchTo: (name) => this.#switchTo(name),
      quit: () => this.#leave(),
    };
    await slash?.command.run(context, slash.argument);
  }

  async #switchTo(name: string | undefined): Promise<void> {
    const left = this.#current.session.name;
    await this.#view.settled();
    this.#early = [];
    try {
      await this.#current.switchTo(name);
      this.#screen.transcript.line(`${oneLine(`Left ${left}. To go back: /resume ${left}`)}\n`, "dim");
      this.#lastStatus = 0;
      this.#startView();
      await this.#showPast();
    } finally {
      this.#showEarly();
    }
  }

  #stop(): void {
    this.#command?.stop?.abort();
    if (this.#current.isRunning) void this.#current.session.abort();
  }

  #terminate(): void {
    this.#end({ status: INTERRUPTED_STATUS });
    beginClosing(this.#current?.session);
  }

  #interrupt(): void {
    if (this.#ending) return beginClosing(this.#current.session, 0);
    if (this.#wasInterrupted) return this.#end({ status: INTERRUPTED_STATUS });
    this.#wasInterrupted = true;
    this.#stop();
    this.#screen.refresh();
  }

  #leave(): void {
    this.#end({ status: this.#current.isRunning ? INTERRUPTED_STATUS : this.#lastStatus });
  }

  /** The first cause counts. */
  #end(ending: { status: number } | { error: unknown }): void {
    this.#ending ??= ending;
    this.#over.abort();
  }
}
