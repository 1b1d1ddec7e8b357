import { promptTokens } from "@fairlead/internals";
import { styleText } from "node:util";
import type { CheckEvent } from "@fairlead/harness";
import type { RunResult, SessionEvent, Wait } from "@fairlead/live-session/host";
import { type EntryOf, Story, type Update } from "@fairlead/live-session/story";
import { oneLine, safeText } from "@fairlead/cli-kit";

type Change = NonNullable<RunResult["files"]>["changes"][number];
type Style = Parameters<typeof styleText>[0];

const SHOWN_LINES = 20;
const SHOWN_CHARS = 4000;
const SHOWN_LAST_LINES = 10;
const SHOWN_LAST_LINES_OF_FAILURE = 30;
const SHOWN_ARGUMENT_CHARS = 400;
const SHOWN_NOTES = 8;
const SHOWN_FILES = 8;
const CHANGE_MARKS = { added: "+", changed: "~", removed: "-" };

export interface PrinterOptions {
  /** Decides whether there is colour. */
  stream: NodeJS.WriteStream;
  write?(text: string): void;
  /** Also prints the user's messages, as a log needs to. */
  showsUserMessages?: boolean;
  /** Also prints an answer that the model submitted and did not say. */
  showsAnswers?: boolean;
  /** Shows arguments and results whole. Default: the start and the end of long ones. */
  isFull?: boolean;
  /** For a log: gives the `seq` of each point that `rewind` and `fork` can go to. */
  showsSteps?: boolean;
}

/** Shows a session's events to a person. Everything from a model, a tool or a runner is shown as plain text. */
export class EventPrinter {
  readonly #options: PrinterOptions;
  readonly #story = new Story({ keepsEntries: false });
  /** What the unfinished line on the screen holds. */
  #openLine: string | undefined;
  /** How much of each running call's output has been shown. */
  readonly #shown = new Map<string, { text: string; lines: number; isCut: boolean }>();

  constructor(options: PrinterOptions) {
    this.#options = options;
  }

  readonly print = (event: SessionEvent | CheckEvent): void => {
    if (event.type === "check_started") return this.line(`● check ${oneLine(event.command)}`, "cyan");
    if (event.type !== "check_result") return this.#story.add(event).forEach((update) => this.show(update));
    this.#toolResult("check", event.output, !event.passed);
    return event.passed ? this.line("The check passed.", "green") : this.line("The check failed.", "red");
  };

  /** In place of `print`, for a caller that has a story of its own. */
  show(update: Update): void {
    const { showsUserMessages, showsAnswers, showsSteps, isFull } = this.#options;
    switch (update.type) {
      case "session_opened": {
        const { label: folder, agent } = update.metadata ?? {};
        const place = typeof folder === "string" ? `, in ${oneLine(folder)}` : "";
        const model = update.model === "default" ? "its own choice of model" : update.model;
        const worker = typeof agent === "string" ? `${agent} and ${model}` : update.model;
        return this.line(`Session ${oneLine(update.name)}, with ${oneLine(worker)}${place}`, "dim");
      }
      case "runner_started":
        return this.line("A new runner goes on from the journal.", "yellow");
      case "runner_lost":
        return this.line(`The runner was lost. ${oneLine(update.message)}`, "yellow");
      case "runner_reattached":
        return this.line("The connection to the runner was lost, and is back.", "yellow");
      case "user_message":
        return showsUserMessages ? this.line(`> ${safeText(update.text)}`, "bold") : undefined;
      case "reasoning":
        return this.#stream("reasoning", update.text, "dim");
      case "text":
        return this.#stream("text", update.text);
      case "model_reply":
        if (!update.isCompaction) return this.#endLine();
        return update.isCutOff || update.isEmpty || update.isRefused
          ? this.line("The model gave no whole summary, so this one is not used.", "dim")
          : this.line("The older part of the conversation was summarised.", "dim");
      case "model_failed":
        if (update.retryInMs === undefined) return this.#endLine();
        return this.line(
          `${oneLine(update.message)} (attempt ${update.attempt}; trying again in ${(update.retryInMs / 1000).toFixed(1)} s)`,
          "yellow",
        );
      case "tool_call":
        return this.line(
          `${update.parentCallId ? "  " : ""}${update.isSubagents ? "[sub-agent] " : ""}● ${oneLine(update.name)} ${describeArguments(update.arguments, isFull)}`,
          "cyan",
        );
      case "output":
        return this.#toolOutput(update.callId, update.text);
      case "call_ended": {
        const { seq, callId, content, isError, files } = update.result;
        this.#toolResult(callId, content, isError);
        return showsSteps
          ? this.line(`  [${seq}]${files?.count ? ` ${describeChanges(files)}` : ""}`, "dim")
          : undefined;
      }
      case "warning":
      case "notice":
        return this.line(`Warning: ${oneLine(update.message)}`, "yellow");
      case "child_started":
        return this.line(`  A sub-agent works on it, as session ${oneLine(update.session)}`, "dim");
      case "child_update":
        return this.#child(update.session, update.update);
      case "waiting":
        return this.waits(update.waits);
      case "wait_settled":
        return this.line(`${oneLine(update.id)} ${describeEnd(update)}`, "dim");
      case "rewound":
        return this.line(
          `${update.keepsFiles ? "The conversation was" : "The conversation and the files were"} taken back to event ${update.to}.`,
          "yellow",
        );
      case "forked":
        return this.line(`Forked from session ${oneLine(update.from)} here.`, "yellow");
      case "result":
        if (showsAnswers && update.reason === "completed" && !update.isSaid) this.line(safeText(update.answer));
        this.result(update);
        return showsSteps ? this.line(`[${update.seq}]`, "dim") : undefined;
      default:
    }
  }

  /** Arguments are shown whole, since an approval covers exactly what was shown. */
  waits(waits: readonly Wait[]): void {
    for (const { id, kind, name, arguments: input, details, session } of waits) {
      const place = session === undefined ? "" : `, in sub-agent ${oneLine(session)}`;
      this.line(`Waiting for ${oneLine(kind)} ${oneLine(id)}${place}:`, "yellow");
      this.line(safeText(`${name} ${JSON.stringify(details ?? input, null, 2)}`));
    }
  }

  result({ reason, error, turns, usage, clearedMessages = [], files }: RunResult): void {
    for (const { text } of clearedMessages) this.line(`Not sent to the model: ${oneLine(text)}`, "yellow");
    if (files && files.count > 0) this.line(describeChanges(files), "dim");
    for (const late of (this.#options.showsSteps && files?.late) || []) {
      const call = late.resultSeq === undefined ? "an earlier call" : `[${late.resultSeq}]`;
      this.line(`  Left running by ${call}. ${describeChanges(late)}`, "dim");
    }
    const lost = files?.changes.flatMap(({ path, isLost }) => (isLost ? oneLine(path) : [])) ?? [];
    if (lost.length > 0) this.line(`Could not be kept, so no undo brings it back: ${lost.join(", ")}`, "yellow");
    else if (files && !files.isCovered) this.line("Not all that this run changed can be undone.", "yellow");
    const input = promptTokens(usage);
    const facts = [
      `${turns} ${turns === 1 ? "turn" : "turns"}`,
      `${input} tokens in${usage.cacheReadTokens > 0 ? ` (${usage.cacheReadTokens} cached)` : ""}, ${usage.outputTokens} out`,
      ...(usage.cost === undefined ? [] : [`$${usage.cost.toFixed(4)}`]),
      ...(usage.isEstimated ? ["partly estimated"] : []),
    ];
    if (reason !== "error" || turns > 0) this.line(`${reason.replace("_", " ")}: ${facts.join(", ")}`, "dim");
    if (error !== undefined) this.line(`fairlead: ${oneLine(error)}`, "red");
  }

  /** `text` must already be safe. */
  line(text: string, style?: Style): void {
    this.#endLine();
    this.#write(text, style);
    this.#write("\n");
  }

  /** Children work at the same time, so each gets a line for a call, and nothing is streamed. */
  #child(session: string, update: Update): void {
    const say = (text: string, style: Style): void => this.line(`  [${oneLine(session)}] ${text}`, style);
    if (update.type === "tool_call") say(`● ${oneLine(update.name)} ${describeArguments(update.arguments)}`, "cyan");
    if (update.type === "warning" || update.type === "notice") say(`Warning: ${oneLine(update.message)}`, "yellow");
    if (update.type === "result") say(update.reason.replace("_", " "), "dim");
  }

  /** Shows the start of a call's output, as it comes. */
  #toolOutput(callId: string, text: string, style: Style = "dim"): void {
    const shown = this.#shown.get(callId) ?? { text: "", lines: 0, isCut: false };
    this.#shown.set(callId, shown);
    if (shown.isCut) return;
    const [maxLines, maxChars] = this.#options.isFull ? [Infinity, Infinity] : [SHOWN_LINES, SHOWN_CHARS];
    for (const piece of text.slice(0, maxChars + 1).match(/[^\n]*\n|[^\n]+/g) ?? []) {
      const part = shown.lines < maxLines ? piece.slice(0, maxChars - shown.text.length) : "";
      if (part) this.#stream(callId, (this.#openLine === callId ? "" : "  ") + part, style);
      shown.text += part;
      shown.isCut = part !== piece;
      if (shown.isCut) return this.line("  …", "dim");
      if (piece.endsWith("\n")) shown.lines++;
    }
  }

  /** A command's verdict is at the end of its output, so the end is shown however much was left out before it. */
  #toolResult(callId: string, content: string, isError: boolean): void {
    const style = isError ? "red" : "dim";
    const wasStreamed = this.#shown.has(callId);
    if (!wasStreamed) this.#toolOutput(callId, content, style);
    const shown = this.#shown.get(callId);
    this.#shown.delete(callId);
    if (shown?.isCut) {
      const rest = content.startsWith(shown.text) ? content.slice(shown.text.length) : content;
      for (const line of lastLines(rest, isError ? SHOWN_LAST_LINES_OF_FAILURE : SHOWN_LAST_LINES))
        this.line(`  ${safeText(line)}`, style);
    } else if (wasStreamed && isError) {
      for (const last of lastWords(content)) this.line(`  ${oneLine(last).slice(0, SHOWN_ARGUMENT_CHARS)}`, "red");
    }
    this.#endLine();
  }

  #stream(kind: string, text: string, style?: Style): void {
    if (text === "") return;
    if (this.#openLine !== kind) this.#endLine();
    this.#write(safeText(text), style);
    this.#openLine = text.endsWith("\n") ? undefined : kind;
  }

  #endLine(): void {
    if (this.#openLine !== undefined) this.#write("\n");
    this.#openLine = undefined;
  }

  #write(text: string, style?: Style): void {
    const { stream, write } = this.#options;
    const styled = style ? styleText(style, text, { stream }) : text;
    if (write) write(styled);
    else stream.write(styled);
  }
}

/** Such as `+new.txt`, `-data/ (12 files)` or `~notes (uncertain)`. */
export function describeChange({ path, kind, leftOutFiles = 0, isUncertain }: Change): string {
  const notes = [
    leftOutFiles > 1 ? `${leftOutFiles.toLocaleString("en-US")} files` : [],
    isUncertain ? "uncertain" : [],
  ].flat();
  return `${CHANGE_MARKS[kind]}${oneLine(path)}${leftOutFiles > 1 ? "/" : ""}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`;
}

/** One line, such as `Changed 2 files: +new.txt ~old.txt`. */
export function describeChanges({
  changes,
  count = changes.length,
}: {
  changes: readonly Change[];
  count?: number;
}): string {
  const named = changes.slice(0, SHOWN_FILES).map(describeChange);
  const more = count > named.length ? ` and ${count - named.length} more` : "";
  return `Changed ${count} ${count === 1 ? "file" : "files"}: ${named.join(" ")}${more}`;
}

function describeEnd({ verdict, answer }: EntryOf<"wait_settled">): string {
  if (verdict === "expired") return "passed its deadline.";
  const hasWords = verdict === "answered" || typeof answer === "string";
  return `was ${verdict}${hasWords ? `: ${oneLine(JSON.stringify(answer ?? null)).slice(0, SHOWN_ARGUMENT_CHARS)}` : "."}`;
}

/** The end of `text`, after a count of the lines that are left out. A long line keeps its end. */
function lastLines(text: string, count: number): string[] {
  if (text.trim() === "") return [];
  const lines = text.trimEnd().split(/\r?\n/);
  const last = lines
    .slice(-count)
    .map((line) => (line.length > SHOWN_ARGUMENT_CHARS ? `…${line.slice(-SHOWN_ARGUMENT_CHARS)}` : line));
  const omitted = lines.length - last.length;
  return omitted > 0 ? [`(${omitted} more ${omitted === 1 ? "line" : "lines"} in "log --full")`, ...last] : last;
}

/**
 * The last line of a result, with the bracketed notes before it. Those name a limit or grant, and were not streamed.
 */
function lastWords(content: string): string[] {
  const lines = content.trimEnd().split("\n").slice(-SHOWN_NOTES);
  return lines.slice(lines.slice(0, -1).findLastIndex((line) => !/^\[[A-Za-z]+ .*\]$/.test(line)) + 1);
}

export function describeArguments(input: Record<string, unknown>, isFull = false): string {
  const values = Object.values(input);
  const whole = values.length === 1 && typeof values[0] === "string" ? values[0] : JSON.stringify(input);
  if (isFull) return safeText(whole);
  const text = oneLine(whole.slice(0, 2 * SHOWN_ARGUMENT_CHARS));
  return text.length > SHOWN_ARGUMENT_CHARS ? `${text.slice(0, SHOWN_ARGUMENT_CHARS)}…` : text;
}
