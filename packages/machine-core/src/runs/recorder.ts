import type { Tool } from "@fairlead/tool-stream";
import type { Machine } from "../definition/machine.ts";
import type { FinishedRun, Message, Run, RunEvent, Spend } from "./run.ts";

export interface RunStart {
  machine: Machine;
  tools: readonly Tool[];
  input: string;
  session: string;
  /** Default: the machine's. */
  model?: string;
  history?: Message[];
  interactive?: boolean;
  case?: FinishedRun["case"];
}

export interface RunEnd extends Spend {
  /** Default: inferred from the last message. */
  stopReason?: FinishedRun["stopReason"];
  error?: string;
}

/** One run in progress. */
export interface Recorder {
  readonly id: string;
  /** Takes every message in order, the input's own included. */
  add(message: Message): void;
  /** A copy of the history and the messages so far, without failed attempts. */
  conversation(): Message[];
  /** Resolves once the run is durable. */
  finish(end: RunEnd): Promise<Run>;
}

interface Outlets {
  save(run: FinishedRun): Promise<void>;
  emit(event: RunEvent): void;
}

export function createRecorder(id: string, start: RunStart, { save, emit }: Outlets): Recorder {
  const { machine, input, history = [] } = start;
  const startedAt = new Date().toISOString();
  const trajectory: Message[] = [];
  let finishing: Promise<Run> | undefined;
  emit({ type: "run_started", runId: id, machine: machine.name, input });

  async function finish({ usage, cost, ...end }: RunEnd): Promise<Run> {
    const finished: FinishedRun = {
      id,
      machine: machine.name,
      version: machine.version,
      session: start.session,
      interactive: start.interactive ?? false,
      case: start.case,
      model: start.model ?? machine.model,
      instructions: machine.instructions,
      tools: start.tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
      input,
      history,
      trajectory,
      output: trajectory.findLast(({ role }) => role === "assistant")?.content ?? "",
      usage,
      cost,
      ...(end.stopReason ? { stopReason: end.stopReason, error: end.error } : outcomeOf(trajectory.at(-1))),
      startedAt,
      endedAt: new Date().toISOString(),
    };
    await save(finished);
    const run = { ...finished, feedback: [], scorecard: null };
    emit({ type: "run_ended", runId: id, run });
    return run;
  }

  return {
    id,
    add(message) {
      if (finishing) return;
      trajectory.push(message);
      if (message.role === "tool") emit({ type: "tool_result", runId: id, result: message });
      if (message.role !== "assistant" || message.error !== undefined) return;
      for (const call of message.toolCalls) emit({ type: "tool_call", runId: id, call });
    },
    conversation: () => structuredClone([...history, ...trajectory].filter(isSeenByModel)),
    finish: (end) => (finishing ??= finish(end)),
  };
}

export function isSeenByModel(message: Message): boolean {
  return message.role !== "assistant" || message.error === undefined;
}

function outcomeOf(last: Message | undefined): Pick<FinishedRun, "stopReason" | "error"> {
  if (last?.role === "assistant") {
    if (last.error !== undefined) return { stopReason: "error", error: last.error };
    if (last.isCutOff) return { stopReason: "length" };
    if (last.toolCalls.length === 0) return { stopReason: "completed" };
  }
  return { stopReason: "error", error: "The agent stopped before its final reply" };
}
