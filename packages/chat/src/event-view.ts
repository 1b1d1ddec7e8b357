import { promptTokens } from "@fairlead/internals";
import type { SessionEvent, StoredEvent } from "@fairlead/live-session/host";
import { describeArguments, describeChanges, EventPrinter } from "@fairlead/terminal";
import { oneLine, safeText } from "@fairlead/cli-kit";
import { renderPatch } from "./diffs.ts";
import { typedPart } from "./shell-commands.ts";
import type { Block, Transcript } from "./transcript.ts";
import { paint } from "./style.ts";
import { QUEUED } from "./wording.ts";

type EventOf<Type> = Extract<StoredEvent, { type: Type }>;
type PatchOf = (step: { from: string; to: string }) => Promise<AsyncIterable<string>>;

const SHOWN_DIFF_LINES = 40;
const SHOWN_SOURCE_LINES = 20;
const SHOWN_MESSAGE_LINES = 30;
const SHOWN_LINE_CHARS = 2000;
const FILE_TOOLS = ["read", "write", "edit"];

/**
 * Turns a session's events into the chat's transcript. Events with no special display go to the printer that `run`
 * uses.
 */
export class EventView {
  /**
   * The tokens of the last request and its reply. Undefined once something else, such as an undo, changes the
   * conversation.
   */
  contextTokens: number | undefined;
  readonly #transcript: Transcript;
  readonly #printer: EventPrinter;
  readonly #patchOf: PatchOf;
  /** The names of the calls that are running. */
  readonly #calls = new Map<string, string>();
  #reply: Block | undefined;
  #lastText = "";
  #isInRun = false;
  #diffs: Promise<void> = Promise.resolve();

  constructor(transcript: Transcript, patchOf: PatchOf) {
    this.#transcript = transcript;
    this.#printer = new EventPrinter({ stream: process.stdout, write: transcript.write });
    this.#patchOf = patchOf;
  }

  get runningTools(): string[] {
    return [...new Set(this.#calls.values())];
  }

  /** Resolves once each diff that was begun is in its place. */
  settled(): Promise<void> {
    return this.#diffs;
  }

  showTyped(text: string): void {
    this.#printer.line(`\n${excerpt(text, SHOWN_MESSAGE_LINES, "> ")}`, "bold");
  }

  show(event: SessionEvent, { isPast = false } = {}): void {
    switch (event.type) {
      case "user_message":
        // The command that asked for a summary is on the screen already.
        if (!event.compacts) this.showTyped(typedPart(event.text));
        if (this.#isInRun && !isPast) this.#transcript.line(QUEUED, "yellow");
        this.#isInRun = true;
        return;
      case "text_delta":
        return this.#transcript.append((this.#reply ??= this.#newReply()), event.text);
      case "model_reply":
        return this.#modelReply(event);
      // The reply that was streaming starts again from its beginning.
      case "model_failed":
      case "runner_lost":
        this.#reply = undefined;
        break;
      case "tool_call":
        return this.#toolCall(event);
      case "tool_result":
        return this.#toolResult(event);
      case "result":
        if (event.reason === "completed" && event.answer !== this.#lastText)
          this.#transcript.append(this.#newReply(), event.answer);
        [this.#reply, this.#isInRun] = [undefined, false];
        this.#calls.clear();
        break;
      case "rewound":
        [this.contextTokens, this.#isInRun] = [undefined, false];
        break;
      // The chat has its own heading, and asks about waits in its own way.
      case "session_opened":
      case "waiting":
        return;
      default:
    }
    this.#printer.print(event);
  }

  #newReply(): Block {
    this.#transcript.line("");
    return this.#transcript.add({ isMarkdown: true });
  }

  #modelReply(event: EventOf<"model_reply">): void {
    const { text, usage, isCompaction } = event;
    // The printer ends a line of reasoning, and reports a summary.
    this.#printer.print({ ...event, text: "" });
    this.contextTokens = isCompaction ? undefined : promptTokens(usage) + usage.outputTokens;
    if (isCompaction) return;
    if (!this.#reply && text.trim()) this.#transcript.append(this.#newReply(), text);
    [this.#reply, this.#lastText] = [undefined, text];
  }

  #toolCall({ callId, parentCallId, name, arguments: input }: EventOf<"tool_call">): void {
    this.#calls.set(callId, name);
    if (name === "submit") return;
    const source = name === "python" ? input.code : name === "bash" && !input.background && input.command;
    const head = `${parentCallId ? "  " : ""}● ${oneLine(name)}`;
    if (typeof source === "string" && source.trim().includes("\n")) {
      this.#printer.line(head, "cyan");
      return this.#printer.line(excerpt(source, SHOWN_SOURCE_LINES, "  │ "));
    }
    const subject = source || (FILE_TOOLS.includes(name) && input.path);
    this.#printer.line(`${head} ${describeArguments(typeof subject === "string" ? { subject } : input)}`, "cyan");
  }

  #toolResult(event: EventOf<"tool_result">): void {
    const { callId, isError, files } = event;
    const name = this.#calls.get(callId);
    this.#calls.delete(callId);
    const isRoutine = name === "submit" || name === "read" || (FILE_TOOLS.includes(name ?? "") && files?.count);
    if (isError || !isRoutine) this.#printer.print(event);
    if (!files?.count) return;
    const place = this.#transcript.add();
    this.#diffs = this.#diffs.then(async () => {
      const diff = await this.#patchOf(files)
        .then((patch) => renderPatch(patch, SHOWN_DIFF_LINES, "/diff shows more"))
        // The snapshots may be on another machine. The files' names are in the journal.
        .catch(() => "");
      this.#transcript.append(place, (diff || paint("dim", describeChanges(files))).replace(/^/gm, "  "));
    });
  }
}

/** The first lines of any text, made safe, each after `margin`. */
function excerpt(text: string, maxLines: number, margin: string): string {
  const lines = text.trimEnd().split(/\r?\n/);
  const shown = lines
    .slice(0, maxLines)
    .map((line) => safeText(line.length > SHOWN_LINE_CHARS ? `${line.slice(0, SHOWN_LINE_CHARS)}…` : line));
  if (lines.length > maxLines) shown.push(`… ${lines.length} lines in all`);
  return shown.map((line) => margin + line).join("\n");
}
