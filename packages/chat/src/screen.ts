import {
  CombinedAutocompleteProvider,
  isKeyRelease,
  isKeyRepeat,
  matchesKey,
  ProcessTerminal,
  setCapabilityOverrides,
  type SlashCommand,
  Spacer,
  truncateToWidth,
  TuiMainScreen,
} from "@earendil-works/pi-tui";
import type { Question } from "./approvals.ts";
import { MessageEditor } from "./message-editor.ts";
import { paint } from "./style.ts";
import { Block, Transcript } from "./transcript.ts";

interface Listeners {
  onMessage(text: string): void;
  /** Ctrl-C, with nothing in the editor. */
  onInterrupt(): void;
  onEscape(): void;
  /** Ctrl-D, with nothing in the editor. */
  onEnd(): void;
  onTerminalLost(this: void): void;
  /** Two lines that are safe to print: `activity` goes above the editor, and `facts` below it. */
  status(): { activity: string; facts: string };
}

/** The transcript, a question if there is one, the editor and the status line. It owns the terminal once started. */
export class Screen implements AsyncDisposable {
  readonly transcript = new Transcript(() => this.refresh());
  readonly #tui = new TuiMainScreen(new ProcessTerminal());
  readonly #listeners: Listeners;
  readonly #editor: MessageEditor;
  readonly #questionBlock = new Block();
  #question: Question | undefined;
  /** The text in the editor was begun before the question came, so it is no answer to it. */
  #isDraftOlder = false;
  #isStarted = false;

  constructor(listeners: Listeners) {
    this.#listeners = listeners;
    // A link would show the model's words in place of the address that it leads to.
    setCapabilityOverrides({ hyperlinks: false, images: null });
    this.#editor = new MessageEditor(this.#tui, (text) => {
      if (this.#question && !this.#isDraftOlder && !/^\/[a-z]+$/.test(text)) return this.#question.answer(text);
      listeners.onMessage(text);
    });
  }

  start({ commands, folder }: { commands: SlashCommand[]; folder: string }): void {
    const tui = this.#tui;
    const statusLine = (part: "activity" | "facts") => ({
      render: (width: number) => [truncateToWidth(this.#listeners.status()[part], width)],
      invalidate() {},
    });
    const question = {
      render: (width: number) => this.#renderQuestion(width) ?? statusLine("activity").render(width),
      invalidate() {},
    };
    for (const part of [this.transcript, question, this.#editor, statusLine("facts")]) tui.addChild(part);
    this.#editor.setAutocompleteProvider(new CombinedAutocompleteProvider(commands, folder));
    tui.setFocus(this.#editor);
    tui.addInputListener((data) => (this.#onKey(data) ? { consume: true } : undefined));
    tui.setSuspendSignalHandler(() => this.#suspend());
    process.stdin.on("error", this.#listeners.onTerminalLost).on("end", this.#listeners.onTerminalLost);
    this.#isStarted = true;
    tui.start();
  }

  refresh(): void {
    if (this.#isStarted) this.#tui.requestRender();
  }

  ask(question: Question | undefined): void {
    this.#question = question;
    this.#isDraftOlder = this.#editor.getText() !== "";
    this.refresh();
  }

  /** Fills the editor, unless the user has typed something. */
  offer(text: string): void {
    if (this.#editor.getText() === "") this.#editor.fill(text);
    this.refresh();
  }

  /** For the Up key. */
  remember(text: string): void {
    this.#editor.remember(text);
  }

  /** Leaves only the transcript on the terminal, and gives the terminal back as it was. */
  async [Symbol.asyncDispose](): Promise<void> {
    if (!this.#isStarted) return;
    this.#isStarted = false;
    this.#tui.clear();
    this.#tui.addChild(this.transcript);
    // The cursor ends on this line.
    this.#tui.addChild(new Spacer(1));
    try {
      this.#tui.renderNow();
      // Such a terminal reports the release of the last key too, which must not reach the shell.
      if (this.#tui.terminal.kittyProtocolActive) await this.#tui.terminal.drainInput();
    } finally {
      this.#tui.stop({ preserveScreen: true });
    }
  }

  #renderQuestion(width: number): readonly string[] | undefined {
    if (!this.#question) return undefined;
    const { preview, choices } = this.#question;
    const prompt = this.#isDraftOlder ? "Run it? To answer, first send or clear what you were typing." : choices;
    this.#questionBlock.text = `\n${preview}\n${paint("yellow", prompt)}`;
    return this.#questionBlock.render(width);
  }

  /** True if the key is not for the editor. */
  #onKey(data: string): boolean {
    const [editor, listeners] = [this.#editor, this.#listeners];
    if (isKeyRelease(data)) return false;
    const isEmpty = editor.getText() === "";
    // Checked in a microtask, after the editor has handled the key.
    queueMicrotask(() => (this.#isDraftOlder &&= editor.getText() !== ""));
    if (isEmpty) this.#isDraftOlder = false;
    if (matchesKey(data, "ctrl+c")) {
      if (!isEmpty) editor.setText("");
      else if (!isKeyRepeat(data)) listeners.onInterrupt();
    } else if (matchesKey(data, "ctrl+z")) this.#suspend();
    else if (matchesKey(data, "ctrl+d") && isEmpty) listeners.onEnd();
    else if (matchesKey(data, "escape") && !editor.isShowingAutocomplete()) listeners.onEscape();
    else return false;
    this.refresh();
    return true;
  }

  /** Stops the whole process group. If a launcher kept running, the shell would never get the terminal back. */
  #suspend(): void {
    this.#tui.stop();
    process.kill(0, "SIGTSTP");
    this.#tui.start();
    this.#tui.requestRender(true);
  }
}
