import type { ToolResult } from "@fairlead/tool-stream";
import type { Effect, ToolEffect } from "../journal/effects.ts";
import type { CallFiles } from "../journal/records.ts";
import type { Decision } from "./memory.ts";
import { cancelWaits } from "./waits.ts";

const OUTCOME_UNKNOWN =
  "outcome unknown: the host stopped while this call was running. It may have had all, some or none of its effect. Check before you repeat it.";

/** Gives "outcome unknown" to those of the calls that a dead host left running. */
export function closeOrphans(decision: Decision, effects: readonly Effect[]): void {
  const { memory, write } = decision;
  // Children first, as they would have ended.
  for (const effect of effects.toReversed()) {
    if (effect.kind !== "tool" || !effect.call || effect.result || memory.toolCalls.has(effect.id)) continue;
    const { callId, parentCallId } = effect.call;
    const files = memory.lostCalls?.get(callId);
    const content = files ? `${OUTCOME_UNKNOWN}\n${describeFiles(files)}` : OUTCOME_UNKNOWN;
    cancelWaitsOf(decision, callId);
    write({
      type: "tool_result",
      callId,
      parentCallId,
      content,
      isError: true,
      outcome: "unknown",
      ...(files?.count ? { files } : {}),
    });
  }
}

function describeFiles({ changes, count }: CallFiles): string {
  if (count === 0) return "No file in the workspace is known to have changed through it, leaving aside .git.";
  const lines = changes.map(({ kind, path }) => `- ${kind}: ${JSON.stringify(path)}`);
  if (count > changes.length) lines.push(`- and ${count - changes.length} more`);
  return `These files have changed since it began, leaving aside .git:\n${lines.join("\n")}`;
}

/** Cancels the waits of a call that has ended, and the approvals of its nested calls. */
export function cancelWaitsOf(decision: Decision, callId: string): void {
  const { effects } = decision.memory.journalled.run;
  cancelWaits(decision, (wait) => wait.callId === callId || effects.get(wait.callId)?.parentId === callId);
}

/** All the calls below a tool call, each after its parent. */
export function descendantsOf(decision: Decision, callId: string): ToolEffect[] {
  const children = decision.memory.journalled.run.effects.childrenOf(callId);
  return children.flatMap((child) => [child, ...(child.result ? [] : descendantsOf(decision, child.id))]);
}

/** What the caller of a settled call gets. */
export function storedResult({ call, result, isNested }: ToolEffect): ToolResult {
  const { content = OUTCOME_UNKNOWN, isError = true, parts } = result ?? {};
  // Format 1 kept no values, but a tool that returned one has it as its content.
  const value = isNested && call?.digest === undefined && !isError ? parsedJson(content) : result?.value;
  return { content, isError, ...(parts && { parts }), ...(value !== undefined && { value: structuredClone(value) }) };
}

function parsedJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
