import type { ToolResult } from "@fairlead/tool-stream";
import type { Effect, ToolEffect } from "../journal/effects.ts";
import type { CallFiles } from "../journal/records.ts";
import type { Returned } from "./inputs.ts";
import type { Decision, Memory } from "./memory.ts";
import { cancelWaits } from "./waits.ts";

const OUTCOME_UNKNOWN =
  "outcome unknown: the host stopped while this call was running. It may have had all, some or none of its effect. Check before you repeat it.";
const NEVER_STARTED = "The call was not run, because the host stopped before it began";

/** Gives a result to those of the calls that an earlier host left running, or put off. */
export function closeOrphans(decision: Decision, effects: readonly Effect[]): void {
  const { memory, write } = decision;
  // Children first, as they would have ended.
  for (const effect of effects.toReversed()) {
    if (effect.kind !== "tool" || effect.result || memory.toolCalls.has(effect.id)) continue;
    if (effect.isPutOff) {
      const ids = { callId: effect.id, parentCallId: effect.isNested ? effect.parentId : undefined };
      write({ type: "tool_result", ...ids, content: NEVER_STARTED, isError: true, outcome: "not_run" });
    }
    if (!effect.call) continue;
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

/** What a crash would have told the model about a call that closing interrupted, and then the tool's own last words. */
export function describeInterruption({ rules, journalled }: Memory, { result, abort, files }: Returned): string {
  const hasStopped = abort !== "ignored";
  const known = files ?? (rules.files && hasStopped && !journalled.run.isUncovered && { changes: [], count: 0 });
  const words = hasStopped && result.content && `When it was told to stop, it said:\n${result.content}`;
  return [OUTCOME_UNKNOWN, known && describeFiles(known), words].filter(Boolean).join("\n");
}

function describeFiles({ changes, count }: Pick<CallFiles, "changes" | "count">): string {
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
export function storedResult({ result }: Pick<ToolEffect, "result">): ToolResult {
  const { content = OUTCOME_UNKNOWN, isError = true, parts, value } = result ?? {};
  return { content, isError, ...(parts && { parts }), ...(value !== undefined && { value: structuredClone(value) }) };
}
