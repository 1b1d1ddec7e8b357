// The transcript: the conversation, and as much of the run under way as its loop needs to go on.
import { isSameJson, sharedLength } from "@fairlead/internals";
import { type Change, toJson } from "@fairlead/live-session/framework";
import type { AgentMessage } from "@fairlead/live-session/runner";
import type { Instructions, ModelMessage, StepResult, ToolResultPart, ToolSet } from "ai";

export type Step = StepResult<ToolSet>;

/** What `prepareStep` has changed, and the SDK carries from step to step. */
export interface Carried {
  instructions?: Instructions | undefined;
  contexts?: Change[];
}

export interface Entry {
  messages: ModelMessage[];
  /** It starts a run. */
  opens?: true;
  /** How `prepareStep` changed the messages before this step. That lasts until the end of the run. */
  edit?: { keep: number; append: ModelMessage[] };
  step?: Step;
  /** Present if it differs from the step before. */
  carried?: Carried;
}

/** A run as far as its entries go. */
export interface Progress {
  initialMessages: ModelMessage[];
  /** What the next step starts from. */
  messages: ModelMessage[];
  steps: Step[];
  carried: Carried;
}

const NO_RESULT = { type: "error-text", value: "This call was not run" } as const;

export function progressOf(entries: readonly Entry[]): Progress {
  const start = entries.findLastIndex(({ opens }) => opens) + 1;
  const initialMessages = entries.slice(0, start).flatMap(({ messages }) => messages);
  const progress: Progress = { initialMessages, messages: [...initialMessages], steps: [], carried: {} };
  for (const { messages, edit, step, carried } of entries.slice(start)) {
    if (edit) progress.messages = [...progress.messages.slice(0, edit.keep), ...edit.append];
    progress.messages.push(...messages);
    if (step) progress.steps.push(revive(step, messages));
    progress.carried = carried ?? progress.carried;
  }
  return progress;
}

export function userMessage({ text, parts }: AgentMessage): ModelMessage {
  const content = parts?.map((part) =>
    part.type === "text" ? part : ({ type: "file", data: part.data, mediaType: part.mimeType } as const),
  );
  return { role: "user", content: content ?? text };
}

/** `given` are the messages that `prepareStep` got, and `sent` those that it returned. */
export function editOf(given: ModelMessage[], sent: ModelMessage[] = given): Entry["edit"] {
  if (sent === given) return undefined;
  const keep = sharedLength(given, sent);
  const isSame = keep === given.length && keep === sent.length;
  return isSame ? undefined : { keep, append: toJson(sent.slice(keep)) as ModelMessage[] };
}

/** A step's messages, with a result for each call. The SDK refuses a history that lacks one, as after a tool with no `execute`. */
export function messagesOf({ response, toolCalls }: Step): ModelMessage[] {
  const messages = toJson(response.messages) as ModelMessage[];
  const answered = resultsIn(messages);
  const content = toolCalls
    .filter(({ toolCallId, providerExecuted }) => !providerExecuted && !answered.has(toolCallId))
    .map(
      ({ toolCallId, toolName }): ToolResultPart => ({ type: "tool-result", toolCallId, toolName, output: NO_RESULT }),
    );
  return content.length > 0 ? [...messages, { role: "tool", content }] : messages;
}

/** Leaves out the outputs that `messages` hold too, and the contexts, which may hold keys. */
export function recordOf(step: Step, messages: ModelMessage[]): Step {
  const { callId, stepNumber, model, finishReason, rawFinishReason, usage, performance, providerMetadata } = step;
  const { id, modelId, timestamp } = step.response;
  const results = resultsIn(messages);
  const content = step.content.map((part) => {
    if (part.type === "tool-error") return { ...part, error: String(part.error) };
    const isKnown = part.type === "tool-result" && isSameJson(results.get(part.toolCallId), part.output);
    return isKnown ? { ...part, output: undefined } : part;
  });
  const fields = { callId, stepNumber, model, finishReason, rawFinishReason, usage, performance, providerMetadata };
  // A date would keep `toJson` from its quick way.
  return toJson({ ...fields, content, response: { id, modelId, timestamp: timestamp.toJSON() } }) as Step;
}

/** With the fields that the SDK derives from a step's content. */
function revive(record: Step, messages: ModelMessage[]): Step {
  const results = resultsIn(messages);
  const content = record.content.map((part) =>
    part.type === "tool-result" && !("output" in (part as object))
      ? { ...part, output: results.get(part.toolCallId) }
      : part,
  );
  const toolCalls = content.filter((part) => part.type === "tool-call");
  const toolResults = content.filter((part) => part.type === "tool-result");
  const reasoning = content.filter((part) => part.type === "reasoning");
  return {
    ...record,
    content,
    text: content.map((part) => (part.type === "text" ? part.text : "")).join(""),
    reasoning,
    reasoningText: reasoning.map(({ text }) => text).join("") || undefined,
    files: [],
    sources: content.filter((part) => part.type === "source"),
    toolCalls,
    staticToolCalls: toolCalls.filter((call) => call.dynamic !== true),
    dynamicToolCalls: toolCalls.filter((call) => call.dynamic === true),
    toolResults,
    staticToolResults: toolResults.filter((result) => result.dynamic !== true),
    dynamicToolResults: toolResults.filter((result) => result.dynamic === true),
    request: {},
    response: { ...record.response, timestamp: new Date(record.response.timestamp), messages },
  } as Step;
}

/** The value of each tool result, by its call's id. */
function resultsIn(messages: readonly ModelMessage[]): Map<string, unknown> {
  const parts = messages.flatMap((message) => (message.role === "tool" ? message.content : []));
  const results = parts.filter((part) => part.type === "tool-result");
  return new Map(results.map(({ toolCallId, output }) => [toolCallId, "value" in output ? output.value : undefined]));
}
