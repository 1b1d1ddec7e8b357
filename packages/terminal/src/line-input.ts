import { createInterface, type Interface } from "node:readline";
import type { ApprovalContext } from "@fairlead/harness";
import type { ApprovalRequest } from "@fairlead/live-session/host";
import { UsageError, safeText, verdictOf } from "@fairlead/cli-kit";

const MAX_HELD_CHARS = 2 ** 20;
/** The size limit of a message. */
const MAX_LINE_MIB = 8;

export interface LineInputOptions {
  output: NodeJS.WriteStream;
  /** Gets each line that answers no question. Without it, such lines are kept for the next question. */
  onLine?(line: string): void;
  onInterrupt(): void;
  /** Called when the input ends. It gets an error if reading stopped early. */
  onEnd?(error?: Error): void;
}

/** The user's keyboard, shared between messages and questions. Output waits while a line is being typed. */
export class LineInput implements Disposable {
  readonly #options: LineInputOptions;
  #readline: Interface | undefined;
  #questions: Promise<unknown> = Promise.resolve();
  #answer: ((line: string | undefined) => void) | undefined;
  readonly #earlyAnswers: string[] = [];
  #held = "";
  #isMidLine = false;
  #isPromptShown = false;
  #hasEnded = false;
  #lineBytes = 0;
  #failure: Error | undefined;

  constructor(options: LineInputOptions) {
    this.#options = options;
  }

  /** Without this, nothing is read before the first question. */
  start(): void {
    this.#open();
  }

  /** Reads no more, and gives `onEnd` the reason. */
  stop(error: Error): void {
    this.#failure ??= error;
    this.#readline?.close();
    process.stdin.destroy();
  }

  readonly write = (text: string): void => {
    this.#held += text;
    if (!this.#readline?.line || this.#held.length > MAX_HELD_CHARS) this.#flush();
  };

  prompt(text = "> "): void {
    if (this.#hasEnded || !this.#readline?.terminal) return;
    if (this.#isMidLine) this.#options.output.write("\n");
    this.#isMidLine = false;
    this.#isPromptShown = true;
    this.#readline.setPrompt(text);
    this.#readline.prompt(true);
  }

  /** An approval hook. Calls are asked about one at a time, with their arguments in full. */
  readonly approve = (call: ApprovalRequest, context: ApprovalContext): Promise<boolean | string> => {
    const { signal, offer, isHost } = context;
    const verdict = this.#questions.then(async () => {
      if (signal.aborted) return false;
      const subject = isHost
        ? `A command wants to connect to ${String(call.arguments.host)}.`
        : `${call.name} ${JSON.stringify(call.arguments, null, 2)}`;
      const lasting = offer ? `\nAnswer p to allow ${offer.what} in this project from now on.` : "";
      this.write(`${this.#isMidLine ? "\n" : ""}${safeText(subject + lasting)}\n`);
      const line = await this.#ask(isHost ? "Allow it this once? [y/N] " : "Run it? [y/N, or say why not] ", signal);
      return line === undefined ? "nobody was there to answer" : verdictOf(line, offer);
    });
    this.#questions = verdict;
    return verdict;
  };

  [Symbol.dispose](): void {
    process.stdin.off("keypress", this.#onKeypress);
    process.stdin.off("data", this.#measureLine);
    this.#readline?.close();
    this.#flush();
  }

  async #ask(question: string, signal: AbortSignal): Promise<string | undefined> {
    if (this.#open().terminal) this.prompt(question);
    else this.write(`${question}\n`);
    if (this.#earlyAnswers.length > 0 || this.#hasEnded) return this.#earlyAnswers.shift();
    const { promise, resolve } = Promise.withResolvers<string | undefined>();
    const giveUp = (): void => resolve(undefined);
    this.#answer = resolve;
    this.#readline?.resume();
    signal.addEventListener("abort", giveUp);
    try {
      return await promise;
    } finally {
      this.#answer = undefined;
      signal.removeEventListener("abort", giveUp);
    }
  }

  #open(): Interface {
    if (this.#readline) return this.#readline;
    const { output, onLine, onInterrupt, onEnd } = this.#options;
    const readline = createInterface({ input: process.stdin, output, terminal: process.stdin.isTTY && output.isTTY });
    process.stdin.prependListener("keypress", this.#onKeypress);
    process.stdin.on("data", this.#measureLine);
    readline.on("line", (line) => {
      const answer = this.#answer;
      this.#answer = undefined;
      this.#isPromptShown = false;
      this.#flush();
      if (answer) answer(line);
      else if (onLine) onLine(line);
      // Answers may be piped in ahead. What was typed before a question was shown must not answer it.
      else if (!readline.terminal && this.#earlyAnswers.push(line) > 1000) readline.pause();
    });
    readline.on("SIGINT", () => {
      readline.write(null, { ctrl: true, name: "e" });
      readline.write(null, { ctrl: true, name: "u" });
      this.#flush();
      onInterrupt();
    });
    // readline would stop this process alone. Under a launcher, the shell would then never get the terminal back.
    readline.on("SIGTSTP", () => {
      process.stdin.setRawMode(false);
      process.kill(0, "SIGTSTP");
      process.stdin.setRawMode(true);
      if (this.#isPromptShown) readline.prompt(true);
    });
    readline.on("close", () => {
      this.#hasEnded = true;
      this.#answer?.(undefined);
      onEnd?.(this.#failure);
    });
    return (this.#readline = readline);
  }

  /** Limits the length of a line, which readline does not. */
  readonly #measureLine = (chunk: Buffer): void => {
    const end = Math.max(chunk.lastIndexOf("\n"), chunk.lastIndexOf("\r"));
    this.#lineBytes = end === -1 ? this.#lineBytes + chunk.length : chunk.length - end - 1;
    if (this.#lineBytes <= MAX_LINE_MIB * 2 ** 20) return;
    const fix = "put the text in the workspace, and name its file";
    this.stop(new UsageError(`A line on stdin is over the limit of ${MAX_LINE_MIB} MiB: ${fix}`));
  };

  /** Typing in the middle of output starts on a line of its own. */
  readonly #onKeypress = (): void => {
    if (!this.#isPromptShown) this.prompt();
  };

  #flush(): void {
    if (!this.#held) return;
    const { output } = this.#options;
    if (this.#isPromptShown) output.write("\r\u001b[2K");
    this.#isPromptShown = false;
    output.write(this.#held);
    this.#isMidLine = !this.#held.endsWith("\n");
    this.#held = "";
  }
}
