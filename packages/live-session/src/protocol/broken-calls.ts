import { inexactCallResult, inexactNumberIn, messageOf } from "@fairlead/internals";
import type { Reply, ToolCall } from "@fairlead/llm-sse-bridge";
import { jsonFault } from "./json-fault.ts";

/** The ids of a reply's calls whose arguments are broken. They must not run, though agents silently repair them. */
export function brokenCallIds({ toolCalls, stopReason, native }: Reply): string[] {
  const areAllBroken = stopReason === "length" || jsonFault(native) !== undefined;
  return toolCalls.filter((call) => areAllBroken || !call.valid || hasFault(call.arguments)).map(({ id }) => id);
}

function hasFault(text: string): boolean {
  try {
    return jsonFault(JSON.parse(text)) !== undefined || inexactNumberIn(text, { isFromModel: true }) !== undefined;
  } catch {
    // A custom tool takes free text.
    return false;
  }
}

/** A call that comes without its id could be any of them. */
export function isBrokenCall(brokenIds: readonly string[], id: string | undefined): boolean {
  return brokenIds.some((broken) => id === undefined || isSameCallId(broken, id));
}

/** Whether an agent's id for a call stands for the model's. For the Responses API pi joins two ids with a bar. */
export function isSameCallId(models: string, agents: string): boolean {
  return [models, portableId(models)].some((id) => agents === id || agents.startsWith(`${id}|`));
}

/** What a call's id becomes when its reply is carried over to another API. */
export function portableId(id: string): string {
  return id.replace(/[^\w-]/g, "_").slice(-40);
}

/** `calls` are those of the reply that holds the broken one. */
export function brokenCallResult(toolName: string, id: string | undefined, calls: readonly ToolCall[]): string {
  for (const call of calls) {
    if (!isBrokenCall([call.id], id)) continue;
    if (!call.valid) {
      const malformed = malformedCallResult(toolName, call.arguments);
      if (malformed) return malformed;
      continue;
    }
    const inexact = inexactNumberIn(call.arguments, { isFromModel: true });
    if (inexact !== undefined) return inexactCallResult(toolName, inexact);
  }
  return `The call to "${toolName}" was not run: its arguments were cut off or are not valid JSON. Make the call again.`;
}

/** Undefined for arguments that are valid JSON, or that stop in the middle. */
export function malformedCallResult(toolName: string, text: string): string | undefined {
  try {
    JSON.parse(text);
    return undefined;
  } catch (error) {
    const fault = messageOf(error);
    const isAtEnd = /^Unexpected end|^Unterminated|EOF/.test(fault) || fault.includes(`position ${text.length} `);
    if (isAtEnd || !text.trimEnd().endsWith("}")) return undefined;
    const advice = 'In a string, write \\\\ for a backslash, \\" for a quote and \\t for a tab. Make the call again.';
    return `The call to "${toolName}" was not run: its arguments are not valid JSON (${fault}). ${advice}`;
  }
}
