import { setMaxListeners } from "node:events";
import { abortable, messageOf } from "@fairlead/internals";
import { checkToolInput, runTool, type Tool, type ToolResult } from "@fairlead/tool-stream";
import { clip } from "../clip.ts";
import type { Journal } from "../journal/journal.ts";
import type { RecordOf, Unstamped } from "../journal/records.ts";
import type { StepCall } from "../journal/state.ts";
import type { ToolRequest } from "../protocol/frames.ts";
import { brokenCallResult, isBrokenCall } from "../protocol/broken-calls.ts";
import { jsonFault } from "../protocol/json-fault.ts";
import { CANCELLED_RESULT, SUBMIT_TOOL } from "../protocol/model.ts";
import type { ApprovalRequest, SessionToolContext, Settings } from "./options.ts";
import type { RunControl } from "./run-control.ts";
import { jsonBytes, LARGEST_CHANGE_BYTES } from "./runner-quota.ts";

type SessionTool = Tool<SessionToolContext>;

const OUTCOME_UNKNOWN =
  "outcome unknown: the host stopped while this call was running. It may have had all, some or none of its effect. Check before you repeat it.";

/** `submit` is outside the limit on tool calls, and must not be a way to fill the journal. */
const SPARE_SUBMITS = 100;

const submitTool: SessionTool = { ...SUBMIT_TOOL, inputSchema: SUBMIT_TOOL.parameters, execute: () => "submitted" };

/** A call that this process has been asked for in the present step, whether or not it is journalled yet. */
interface Known {
  key: string;
  answer(run: RunControl): Promise<ToolResult>;
}

/**
 * Runs each tool call at most once. A call is journalled before it starts, and its result before anyone sees it.
 * A new runner asks again for the calls of the present step, and gets the same results, running ones included.
 */
export class ToolCalls {
  readonly #journal: Journal;
  readonly #settings: Settings;
  readonly #inFlight = new Set<Promise<unknown>>();
  #step: Journal["state"]["step"] | undefined;
  #known: Known[] = [];
  /** The known calls that the present runner has not asked for yet. */
  #unclaimed: Known[] = [];

  constructor(journal: Journal, settings: Settings) {
    this.#journal = journal;
    this.#settings = settings;
  }

  get isReplaying(): boolean {
    return this.#step === this.#journal.state.step && this.#unclaimed.length > 0;
  }

  /** Prepares for a new runner. */
  rewind(): void {
    const { step } = this.#journal.state;
    if (this.#step !== step) this.#known = step.calls.map((entry) => this.#fromJournal(entry));
    this.#step = step;
    this.#unclaimed = this.#known.slice();
  }

  /** Rejects only if the journal has failed. */
  call(request: ToolRequest, run: RunControl): Promise<ToolResult> {
    const { step } = this.#journal.state;
    if (this.#step !== step) [this.#step, this.#known, this.#unclaimed] = [step, [], []];
    const key = keyOf(request);
    const index = this.#unclaimed.findIndex((known) => known.key === key);
    const [known] = index === -1 ? [] : this.#unclaimed.splice(index, 1);
    if (known) return known.answer(run);

    const { name, model_call_id: modelCallId } = request;
    const tool = name === SUBMIT_TOOL.name ? submitTool : this.#settings.tools.get(name);
    if (tool === submitTool) {
      const submits = step.calls.filter(({ call }) => call.name === name).length;
      if (submits >= step.replies.length + SPARE_SUBMITS) run.stop("error", "The agent keeps calling submit");
    }
    const isBroken = isBrokenCall(step.replies.at(-1)?.brokenCallIds ?? [], modelCallId);
    const call = { name, arguments: request.arguments };
    const result = this.#track(
      this.#admit(
        isBroken ? brokenCallResult(name) : (tool ?? `There is no tool named "${name}"`),
        call,
        run,
        run.signal,
      ),
    );
    this.#known.push({ key, answer: () => result });
    return result;
  }

  /** Resolves once every call has its result. After an abort that takes at most the tools' grace. */
  async settled(): Promise<void> {
    while (this.#inFlight.size > 0) await Promise.allSettled(this.#inFlight);
  }

  /** Closes the calls that a dead host left running and that no runner will ask for again. */
  closeOrphans(): void {
    for (const { call, result } of this.#journal.state.step.calls) {
      if (!result) this.#journal.defer(unknownOutcome(call.callId));
    }
  }

  #fromJournal(entry: StepCall): Known {
    let answer: Promise<ToolResult> | undefined;
    const recover = async (run: RunControl): Promise<ToolResult> => {
      if (entry.result) return entry.result;
      const tool = this.#settings.tools.get(entry.call.name);
      if (tool?.idempotent) return this.#execute(tool, entry.call, run, run.signal);
      const result = unknownOutcome(entry.call.callId);
      await this.#journal.write(result);
      return result;
    };
    return { key: keyOf(entry.call), answer: (run) => (answer ??= this.#track(recover(run))) };
  }

  /** `tool` is a string when the call is already known to be refused. */
  async #admit(
    tool: SessionTool | string,
    request: ApprovalRequest,
    run: RunControl,
    signal: AbortSignal,
    progress?: (text: string) => void,
  ): Promise<ToolResult> {
    const journal = this.#journal;
    let refusal = typeof tool === "string" ? tool : checkToolInput(tool, request.arguments);
    if (tool !== submitTool && !this.#isOverLimit(run)) refusal ??= await this.#ask(request, signal);
    // Calls that waited for approval together must not pass the limit together.
    if (tool !== submitTool) this.#isOverLimit(run);
    if (signal.aborted) return { content: CANCELLED_RESULT, isError: true };

    const call = { type: "tool_call", callId: `call_${journal.state.toolCalls + 1}`, ...request } as const;
    if (typeof tool === "string" || refusal !== undefined || tool === submitTool) {
      const result =
        refusal === undefined ? { content: "submitted", isError: false } : { content: clip(refusal), isError: true };
      await journal.write(call, {
        type: "tool_result",
        callId: call.callId,
        ...result,
        outcome: result.isError ? "not_run" : undefined,
      });
      return result;
    }
    await journal.write(call);
    return this.#execute(tool, call, run, signal, progress);
  }

  #isOverLimit(run: RunControl): boolean {
    const { maxToolCalls } = this.#settings.limits;
    if (this.#journal.state.run.toolCalls < maxToolCalls) return false;
    run.stop("budget", `The run reached its limit of ${maxToolCalls} tool calls`);
    return true;
  }

  async #ask(request: ApprovalRequest, signal: AbortSignal): Promise<string | undefined> {
    const { approve } = this.#settings;
    if (!approve || signal.aborted) return undefined;
    try {
      const verdict = await abortable(Promise.resolve(approve(request, { signal })), signal);
      if (verdict === true) return undefined;
      return `The user did not allow this call${typeof verdict === "string" && verdict ? `: ${verdict}` : ""}`;
    } catch (error) {
      return `The call was not run, because its approval failed: ${messageOf(error)}`;
    }
  }

  async #execute(
    tool: SessionTool,
    { callId, arguments: input }: Pick<RecordOf<"tool_call">, "callId" | "arguments">,
    run: RunControl,
    signal: AbortSignal,
    progress?: (text: string) => void,
  ): Promise<ToolResult> {
    const journal = this.#journal;
    const ended = new AbortController();
    let nestedSignal: AbortSignal | undefined;
    let isRunning = false;
    const watched: SessionTool = {
      name: tool.name,
      description: tool.description,
      inputSchema: tool.inputSchema,
      async execute(...given) {
        isRunning = true;
        try {
          return await tool.execute(...given);
        } finally {
          isRunning = false;
        }
      },
    };
    // The journalled arguments must not change under a tool that edits its input.
    const outcome = await runTool(watched, structuredClone(input), {
      signal,
      callId,
      progress(text) {
        journal.emit({ type: "tool_output", callId, text });
        progress?.(text);
      },
      callTool: (inner, innerInput, options = {}) => {
        if (!nestedSignal) setMaxListeners(0, (nestedSignal = AbortSignal.any([signal, ended.signal])));
        const problem = journalProblem(inner, innerInput) ?? checkToolInput(inner, innerInput);
        if (problem) return Promise.resolve({ content: problem, isError: true });
        const request = { name: inner.name, arguments: innerInput as Record<string, unknown>, parentCallId: callId };
        const innerSignal = options.signal ? AbortSignal.any([nestedSignal, options.signal]) : nestedSignal;
        return this.#track(this.#admit(inner, request, run, innerSignal, options.progress));
      },
    });
    if (nestedSignal) ended.abort();
    // Left without a result, it is simply run again by whoever resumes the session.
    if (run.isSuspended && outcome.isError && tool.idempotent) return outcome;
    const result = this.#withinLimit(tool, outcome);
    const { content, isError, parts } = result;
    await journal.write({
      type: "tool_result",
      callId,
      content,
      isError,
      parts,
      outcome: isRunning ? "unknown" : undefined,
    });
    return result;
  }

  #withinLimit(tool: SessionTool, result: ToolResult): ToolResult {
    const { maxToolResultBytes } = this.#settings.limits;
    const bytes = jsonBytes([result.content, result.parts]);
    if (bytes <= maxToolResultBytes) return result;
    const content = `Tool "${tool.name}" ran, but its result of ${bytes} bytes is over the limit of ${maxToolResultBytes}. It began:\n${result.content.slice(0, Math.min(2000, maxToolResultBytes)).toWellFormed()}`;
    return { content, isError: true };
  }

  #track<T>(work: Promise<T>): Promise<T> {
    const forget = (): void => void this.#inFlight.delete(work);
    this.#inFlight.add(work);
    work.then(forget, forget);
    return work;
  }
}

function journalProblem({ name }: SessionTool, input: unknown): string | undefined {
  const fault = jsonFault(input) ?? (jsonBytes(input) > LARGEST_CHANGE_BYTES && `over ${LARGEST_CHANGE_BYTES} bytes`);
  return fault
    ? `The call to "${name}" was not run: its arguments hold ${fault}, which cannot be journalled`
    : undefined;
}

function keyOf(call: { name: string; arguments: unknown }): string {
  return JSON.stringify([call.name, call.arguments]);
}

function unknownOutcome(callId: string): Unstamped<RecordOf<"tool_result">> {
  return { type: "tool_result", callId, content: OUTCOME_UNKNOWN, isError: true, outcome: "unknown" };
}
