import { promptTokens } from "@fairlead/internals";
import type { SessionEvent, StoredEvent } from "@fairlead/live-session/host";
import { type EntryOf, Story, type Update } from "@fairlead/live-session/story";
import { describeArguments, describeChanges, EventPrinter } from "@fairlead/terminal";
import { oneLine, safeText } from "@fairlead/cli-kit";
import { renderPatch } from "./diffs.ts";
import { typedPart } from "./shell-commands.ts";
import type { Block, Transcript } from "./transcript.ts";
import { paint } from "./style.ts";
import { QUEUED } from "./wording.ts";

type PatchOf = (step: { from: string; to: string }) => Promise<AsyncIterable<string>>;

const SHOWN_PAST_EVENTS = 100;
const SHOWN_PAST_TYPES = ["user_message", "model_reply", "tool_call", "tool_result", "result", "rewound", "forked"];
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
  readonly #story = new Story({ keepsEntries: false });
  #reply: Block | undefined;
  #diffs: Promise<void> = Promise.resolve();

  constructor(transcript: Transcript, patchOf: PatchOf) {
    this.#transcript = transcript;
    this.#printer = new EventPrinter({ stream: process.stdout, write: transcript.write });
    this.#patchOf = patchOf;
  }

  get runningTools(): string[] {
    return [...new Set(Array.from(this.#story.calls.values(), ({ name }) => name))];
  }

  /** Resolves once each diff that was begun is in its place. */
  settled(): Promise<void> {
    return this.#diffs;
  }

  showTyped(text: string): void {
    this.#printer.line(`\n${excerpt(text, SHOWN_MESSAGE_LINES, "> ")}`, "bold");
  }

  show(event: SessionEvent): void {
    for (const update of this.#story.add(event)) {
      this.#show(update);
      if (update.type === "user_message" && update.isSteer) this.#transcript.line(QUEUED, "yellow");
    }
  }

  /** Shows the end of what happened before the chat was opened. */
  async showPast(events: AsyncIterable<StoredEvent>): Promise<void> {
    const past: Update[][] = [];
    let isCut = false;
    for await (const event of events) {
      const updates = this.#story.add(event);
      if (SHOWN_PAST_TYPES.includes(event.type) && past.push(updates) > SHOWN_PAST_EVENTS)
        isCut = Boolean(past.shift());
    }
    if (isCut) this.#transcript.line('What came earlier is in "fairlead log".', "dim");
    for (const update of past.flat()) this.#show(update);
    if (past.length > 0) this.#transcript.line("\nResumed here.", "dim");
    await this.settled();
  }

  #show(update: Update): void {
    if (["model_reply", "broke_off", "result"].includes(update.type)) this.#reply?.finish();
    switch (update.type) {
      case "user_message":
        // The command that asked for a summary is on the screen already.
        return update.compacts ? undefined : this.showTyped(typedPart(update.text));
      case "text":
        if (update.isFirst || !this.#reply) this.#reply = this.#newReply();
        return this.#transcript.append(this.#reply, update.text);
      case "model_reply":
        this.contextTokens = update.isCompaction ? undefined : promptTokens(update.usage) + update.usage.outputTokens;
        break;
      case "tool_call":
        return this.#toolCall(update);
      case "call_ended":
        return this.#toolResult(update);
      case "result":
        if (update.reason !== "completed" || update.isSaid) break;
        this.#transcript.append((this.#reply = this.#newReply()), update.answer);
        this.#reply.finish();
        break;
      case "rewound":
        this.contextTokens = undefined;
        break;
      // The chat has its own heading, and asks about waits in its own way.
      case "session_opened":
      case "waiting":
        return;
      default:
    }
    this.#printer.show(update);
  }

  #newReply(): Block {
    this.#transcript.line("");
    return this.#transcript.add({ isMarkdown: true });
  }

  #toolCall({ parentCallId, name, arguments: input }: EntryOf<"tool_call">): void {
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

  #toolResult(update: Update & { type: "call_ended" }): void {
    const { isError, files } = update.result;
    const name = update.call?.name;
    const isRoutine = name === "submit" || name === "read" || (FILE_TOOLS.includes(name ?? "") && files?.count);
    if (isError || !isRoutine) this.#printer.show(update);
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
