import { setMaxListeners } from "node:events";
import { abortable, convertRawNumbers, copyJson, isPlain, jsonBytes, messageOf } from "@fairlead/internals";
import { checkToolInput, runTool, type Tool, type ToolFiles, type ToolResult } from "@fairlead/tool-stream";
import { z } from "zod";
import type { Command } from "../core/commands.ts";
import type { Input, Returned, ToolAsk, Verdict } from "../core/inputs.ts";
import { storedResult } from "../core/tool-results.ts";
import { parseOptions } from "../errors.ts";
import type { Journal } from "../journal/journal.ts";
import { NoteDraft } from "../journal/notes.ts";
import { readRecord } from "../journal/reader.ts";
import { APPROVAL, isAlways } from "../journal/waits.ts";
import { mendArguments } from "../protocol/arguments.ts";
import type { ToolRequest } from "../protocol/frames.ts";
import { jsonFault } from "../protocol/json-fault.ts";
import { CANCELLED_RESULT, SUBMIT_TOOL } from "../protocol/model.ts";
import { endsWithin, mayBeSlowToCheck } from "../protocol/slow-checks.ts";
import { callWaits } from "./call-waits.ts";
import type { Children } from "./children.ts";
import type { FileExecutor } from "./file-executor.ts";
import { withOwnNames } from "./offered-tools.ts";
import type { ApprovalRequest, SessionToolContext, Settings } from "./options.ts";
import type { OwnTool } from "./own-tools.ts";
import type { WaitExecutor } from "./wait-executor.ts";
import { LARGEST_CHANGE_BYTES } from "./weights.ts";

type SessionTool = Tool<SessionToolContext>;
type NestedOptions = NonNullable<Parameters<SessionToolContext["callTool"]>[2]>;

type Fitted = Pick<Caller, "tool"> & Pick<ToolAsk, "name" | "offeredName" | "arguments" | "problem" | "isSubmit">;

const LONGEST_KEY = 1000;
/** All the host's sessions stand still during a check. */
const LONGEST_CHECK_MS = 1000;
const TOO_SLOW = "The call was not run: its arguments took too long to check. Make them shorter or less deeply nested";
const waitSchema = z.object({ deadline: z.number().optional(), offer: z.string().optional() });
const OWN_OUTCOMES = { not_run: "before_start", unknown: "ignored" } as const;
const UNANSWERED = {
  expired: "The call was not run, because no one approved it in time",
  cancelled: "The call was not run, because it could not wait for approval",
};

interface Caller extends Omit<NestedOptions, "key"> {
  tool: SessionTool | undefined;
  /** Aborted when the tool that made this call has ended. */
  parentSignal?: AbortSignal;
  /** Of its approval, or of the call itself. */
  work?: AbortController;
  resolve(result: ToolResult): void;
}

interface ToolParts {
  journal: Journal;
  settings: Settings;
  waits: WaitExecutor;
  children: Children;
  files: FileExecutor | undefined;
  dispatch(this: void, input: Input): void;
}

/** Carries out the machine's commands about tool calls, and tells it what came of them. It decides nothing. */
export class ToolExecutor {
  readonly #parts: ToolParts;
  /** By the names that the model is shown. */
  readonly #ownNames: Map<string, string>;
  readonly #callers = new WeakMap<ToolAsk, Caller>();
  readonly #working = new Map<AbortController, Promise<void>>();

  constructor(parts: ToolParts) {
    this.#parts = parts;
    this.#ownNames = new Map(Array.from(parts.settings.offered, ([own, { name }]) => [name, own]));
  }

  /** A runner's request. `own` is given for a call that the agent runs itself, which checks its own arguments. */
  ask(request: ToolRequest, bytes: number, own?: OwnTool): Promise<ToolResult> {
    const { name, arguments: input, model_call_id: key, ref } = request;
    const { tool, ...fitted } = own ? { tool: own, name, arguments: input, isSubmit: false } : this.#fit(request);
    const needsApproval = request.needs_approval ?? request.own?.needsApproval;
    const ask = { ...fitted, key, ref, own: request.own, needsApproval, ...traitsOf(tool) };
    return new Promise((resolve) => {
      this.#callers.set(ask, { tool, resolve });
      this.#parts.dispatch({ type: "tool_asked", ask, bytes });
    });
  }

  /** Finds the host's tool, and checks the arguments against it. */
  #fit({ name: offeredName, arguments: given }: ToolRequest): Fitted {
    const { tools, offered, submitTool, output } = this.#parts.settings;
    const name = this.#ownNames.get(offeredName) ?? offeredName;
    const submit = name === SUBMIT_TOOL.name ? submitTool : undefined;
    const tool = submit ?? tools.get(name);
    const shown = offered.get(name);
    let input = shown ? withOwnNames(shown, given) : given;
    let problem = tool ? checkInTime(tool, input) : `There is no tool named "${name}"`;
    if (tool && problem && problem !== TOO_SLOW)
      problem = checkInTime(tool, (input = mendArguments(tool.inputSchema, input)));
    if (problem) input = convertRawNumbers(input, String) as typeof input;
    if (problem && submit && output) problem += `. The arguments must fit ${JSON.stringify(submit.inputSchema)}`;
    return { tool, name, offeredName, arguments: input, problem, isSubmit: !!submit };
  }

  answer({ ask, result }: Extract<Command, { type: "answer_tool" }>): void {
    this.#callers.get(ask)?.resolve(result);
  }

  async answerFromJournal({ ask, seq }: Extract<Command, { type: "answer_tool_from_journal" }>): Promise<void> {
    const { store, name } = this.#parts.journal;
    const record = await readRecord(store, name, seq).catch(() => undefined);
    // If the store fails, the agent is told that the outcome is unknown. The call is still not made again.
    this.#callers.get(ask)?.resolve(storedResult({ result: record?.type === "tool_result" ? record : undefined }));
  }

  approve(command: Extract<Command, { type: "ask_approval" }>, written: Promise<void>): void {
    const { ask, callId } = command;
    this.#work(ask, written, async (signal) => {
      const verdict = await this.#verdict(command, signal);
      return { type: "approval_decided", callId, verdict: signal.aborted ? "cancelled" : verdict };
    });
  }

  run({ ask, callId, arguments: input }: Extract<Command, { type: "run_tool" }>, written: Promise<void>): void {
    // Neither a listener that edits an event, nor a tool that edits its input, may reach the other.
    const copy = structuredClone(input);
    const tool = this.#callers.get(ask)?.tool as SessionTool;
    // A tool that has `writes` may write, whatever it says of itself.
    const tracker = ask.isReadOnly && !tool.writes ? undefined : this.#parts.files;
    this.#work(ask, written, async (signal) => {
      const execute = (files?: ToolFiles): Promise<Returned> => this.#execute(ask, callId, copy, { signal, files });
      const [returned, files] = tracker
        ? await tracker.track({ callId, tool, input: copy, signal }, execute)
        : [await execute()];
      return { ...returned, files };
    });
  }

  abort(ask: ToolAsk, reason: Error): void {
    this.#callers.get(ask)?.work?.abort(reason);
  }

  abortAll(reason: Error): void {
    for (const controller of this.#working.keys()) controller.abort(reason);
  }

  /** Resolves once no call is at work. After an abort that takes at most the tools' grace. */
  async settled(): Promise<void> {
    while (this.#working.size > 0) await Promise.all(this.#working.values());
  }

  /** If the journal has failed, the work begins with its signal aborted, and so does nothing. */
  #work(ask: ToolAsk, written: Promise<void>, work: (signal: AbortSignal) => Promise<Input>): void {
    const caller = this.#callers.get(ask);
    const sources = [caller?.signal, caller?.parentSignal].filter((source) => source !== undefined);
    const controller = new AbortController();
    const abort = (): void => controller.abort(sources.find((source) => source.aborted)?.reason);
    setMaxListeners(0, controller.signal);
    if (caller) caller.work = controller;
    for (const source of sources) source.addEventListener("abort", abort);
    if (sources.some((source) => source.aborted)) abort();
    const working = written.catch(abort).then(async () => {
      const input = await work(controller.signal);
      for (const source of sources) source.removeEventListener("abort", abort);
      this.#working.delete(controller);
      this.#parts.dispatch(input);
    });
    this.#working.set(controller, working);
  }

  async #verdict(
    { ask, callId, hasWait }: Extract<Command, { type: "ask_approval" }>,
    signal: AbortSignal,
  ): Promise<Verdict> {
    if (signal.aborted) return "cancelled";
    const { name, arguments: input, parentCallId } = ask;
    const request: ApprovalRequest = { callId, name, arguments: input };
    if (parentCallId !== undefined) request.parentCallId = parentCallId;
    if (ask.isReadOnly) request.isReadOnly = true;
    if (ask.needsApproval) request.needsApproval = true;
    const { approve = () => true } = this.#parts.settings;
    const judge = (call: ApprovalRequest): Promise<unknown> =>
      abortable(Promise.resolve(approve(call, { signal })), signal);
    try {
      let verdict = hasWait ? { wait: true } : await judge(request);
      // The session's rules having no objection is not the approval that the agent asked for.
      if (verdict === true && ask.needsApproval) verdict = { wait: true };
      if (saysWait(verdict)) {
        const { deadline, offer } = parseOptions(waitSchema, verdict);
        const end = await this.#parts.waits.ask(
          { id: callId, kind: APPROVAL, callId, name, arguments: input, deadline, offer },
          signal,
        );
        // The tool that made this call goes on whatever the answer is.
        if (parentCallId !== undefined) await this.#parts.files?.at({ moment: "run_resumes" });
        if (end.outcome !== "answered") return { refusal: UNANSWERED[end.outcome] };
        if (isAlways(end.answer)) request.isAlways = true;
        // The rules may have changed while the call waited.
        verdict = end.answer === true || request.isAlways ? await judge({ ...request, isApproved: true }) : end.answer;
        if (saysWait(verdict)) return "allowed";
      }
      if (verdict === true) return "allowed";
      return {
        refusal: `The user did not allow this call${typeof verdict === "string" && verdict ? `: ${verdict}` : ""}`,
      };
    } catch (error) {
      return { refusal: `The call was not run, because its approval failed: ${messageOf(error)}` };
    }
  }

  async #execute(
    ask: ToolAsk,
    callId: string,
    input: Record<string, unknown>,
    { signal, files }: { signal: AbortSignal; files: ToolFiles | undefined },
  ): Promise<Returned> {
    const notes = draftNotes(this.#parts.journal, this.#parts.dispatch);
    const { tool, progress } = this.#callers.get(ask) as Caller & { tool: OwnTool };
    let ended: AbortController | undefined;
    let [hasStarted, isRunning, hasEnded, mayHaveHeard] = [false, false, false, false];
    const watched: SessionTool = {
      name: tool.name,
      description: tool.description,
      inputSchema: tool.inputSchema,
      async execute(given, context) {
        hasStarted = isRunning = true;
        try {
          return await tool.execute(given, {
            ...context,
            get signal() {
              mayHaveHeard = true;
              return signal;
            },
          });
        } finally {
          isRunning = false;
        }
      },
    };
    /** Aborted when the call is, or has ended. Few tools need it, so it is made at the first use. */
    const life = (): AbortSignal => {
      mayHaveHeard = true;
      if (!ended) {
        const controller = (ended = new AbortController());
        setMaxListeners(0, controller.signal);
        if (signal.aborted || hasEnded) controller.abort(signal.reason);
        signal.addEventListener("abort", () => controller.abort(signal.reason));
      }
      return ended.signal;
    };
    const outcome = await runTool(watched, input, {
      signal,
      callId,
      idempotencyKey: this.#parts.journal.state.idempotencyKey(callId),
      ...(files && { files }),
      notes,
      ...callWaits({ ...this.#parts, ask, callId, life }),
      progress: (text) => {
        this.#parts.journal.emit({ type: "tool_output", callId, text });
        progress?.(text);
      },
      callTool: (inner, innerInput, options = {}) => {
        if (hasEnded || options.signal?.aborted) return Promise.resolve({ content: CANCELLED_RESULT, isError: true });
        return this.#askNested(inner, innerInput, { ...options, parentCallId: callId, parentSignal: life() });
      },
    });
    hasEnded = true;
    ended?.abort();
    const result = this.#withinLimit(ask, outcome);
    // A tool that has looked at its signal, called another or waited may report half its work as a success.
    const wasInterrupted = signal.aborted && (result.isError || mayHaveHeard);
    const heard = !wasInterrupted ? undefined : !hasStarted ? "before_start" : isRunning ? "ignored" : "heeded";
    const abort = tool.outcome ? OWN_OUTCOMES[tool.outcome] : heard;
    return { type: "tool_returned", callId, result, abort, notes: notes.close() };
  }

  #askNested(
    tool: SessionTool,
    input: unknown,
    { key, parentCallId, ...caller }: NestedOptions & { parentCallId: string; parentSignal: AbortSignal },
  ): Promise<ToolResult> {
    const problem = keyProblem(key) ?? journalProblem(tool, input) ?? checkToolInput(tool, input);
    if (problem) return Promise.resolve({ content: problem, isError: true });
    const fields = { name: tool.name, arguments: copyJson(input) as Record<string, unknown>, key, parentCallId };
    const ask = { ...fields, isSubmit: false, ...traitsOf(tool) };
    return new Promise((resolve) => {
      this.#callers.set(ask, { ...caller, tool, resolve });
      this.#parts.dispatch({ type: "nested_tool_asked", ask });
    });
  }

  #withinLimit({ name, parentCallId, own }: ToolAsk, result: ToolResult): ToolResult {
    const { maxToolResultBytes } = this.#parts.settings.limits;
    const bytes = jsonBytes([result.content, result.parts]);
    // The value of a nested call, or of the agent's own, may be journalled beside its content, and both must fit in one record.
    const valueBytes = parentCallId === undefined && !own ? 0 : jsonBytes([result.value]);
    if (bytes <= maxToolResultBytes && bytes + valueBytes <= LARGEST_CHANGE_BYTES) return result;
    const [size, limit] =
      bytes > maxToolResultBytes ? [bytes, maxToolResultBytes] : [bytes + valueBytes, LARGEST_CHANGE_BYTES];
    const start = result.content.slice(0, Math.min(2000, maxToolResultBytes)).toWellFormed();
    const content = `Tool "${name}" ran, but its result of ${size} bytes is over the limit of ${limit}. It began:\n${start}`;
    return { content, isError: true };
  }
}

export function draftNotes(journal: Journal, dispatch: (input: Input) => void): NoteDraft {
  return new NoteDraft(journal.state.notes, (notes) => {
    dispatch({ type: "record", record: { type: "noted", notes } });
    return journal.written();
  });
}

export function traitsOf(tool: SessionTool | undefined): Pick<ToolAsk, "isParallel" | "isIdempotent" | "isReadOnly"> {
  return {
    isReadOnly: Boolean(tool?.readOnly),
    isParallel: Boolean(tool?.parallel || tool?.readOnly),
    isIdempotent: Boolean(tool?.idempotent || tool?.readOnly),
  };
}

function checkInTime(tool: SessionTool, input: unknown): string | undefined {
  if (!mayBeSlowToCheck(tool.inputSchema)) return checkToolInput(tool, input);
  let problem: string | undefined = TOO_SLOW;
  endsWithin(LONGEST_CHECK_MS, () => (problem = checkToolInput(tool, input)));
  return problem;
}

function saysWait(verdict: unknown): boolean {
  return isPlain(verdict) && verdict.wait === true;
}

function keyProblem(key: unknown): string | undefined {
  if (key === undefined || (typeof key === "string" && key.length <= LONGEST_KEY)) return undefined;
  return `The call was not run: its key must be a string of at most ${LONGEST_KEY} characters`;
}

function journalProblem({ name }: SessionTool, input: unknown): string | undefined {
  const fault = jsonFault(input) ?? (jsonBytes(input) > LARGEST_CHANGE_BYTES && `over ${LARGEST_CHANGE_BYTES} bytes`);
  return fault
    ? `The call to "${name}" was not run: its arguments hold ${fault}, which cannot be journalled`
    : undefined;
}
