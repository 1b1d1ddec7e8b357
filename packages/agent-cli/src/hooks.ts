// What the hooks of Claude Code's protocol, which Codex speaks too, add: when each call starts and ends, and a refusal.
import { isPlain } from "@fairlead/internals";
import { z } from "zod";
import { type Call, MAIN } from "./calls.ts";
import type { Watch } from "./watch.ts";

const eventSchema = z.object({
  hook_event_name: z.string(),
  session_id: z.string().optional(),
  agent_id: z.string().nullish(),
  prompt: z.string().default(""),
  tool_name: z.string().default(""),
  tool_use_id: z.string().default(""),
  tool_input: z.unknown().optional(),
  tool_response: z.unknown().optional(),
  error: z.unknown().optional(),
  last_assistant_message: z.string().nullish(),
  background_tasks: z.array(z.object({ type: z.string().optional() })).catch([]),
});
type HookEvent = z.infer<typeof eventSchema>;

export async function answerHook(watch: Watch, json: string): Promise<object> {
  const event = eventSchema.parse(JSON.parse(json));
  const { hook_event_name: hookEventName } = event;
  const thread = event.agent_id ?? MAIN;
  switch (hookEventName) {
    case "UserPromptSubmit": {
      if (thread !== MAIN) return {};
      const additionalContext = await watch.onPrompt(event.prompt);
      watch.hooksPrompts = true;
      if (!watch.isBridged) watch.record.setId(event.session_id);
      return additionalContext ? { hookSpecificOutput: { hookEventName, additionalContext } } : {};
    }
    case "PreToolUse": {
      watch.hooksCalls = true;
      const permissionDecisionReason = await beforeCall(watch, event, thread);
      await watch.hide();
      if (permissionDecisionReason === undefined) return {};
      return { hookSpecificOutput: { hookEventName, permissionDecision: "deny", permissionDecisionReason } };
    }
    case "PostToolUse":
    case "PostToolUseFailure":
      await afterCall(watch, event, thread);
      return {};
    case "StopFailure":
      if (thread === MAIN) watch.onGivenUp();
      return {};
    case "Stop": {
      const hasSubagents = event.background_tasks.some(({ type }) => type === "subagent");
      if (thread !== MAIN || watch.isBridged) return {};
      await watch.hide();
      watch.onStop(event.last_assistant_message ?? "", hasSubagents);
      return {};
    }
    default:
      return {};
  }
}

/** Gives the reason if the call must not run. */
async function beforeCall(watch: Watch, event: HookEvent, thread: string): Promise<string | undefined> {
  const { calls, record: transcript } = watch;
  const { tool_use_id: id, tool_name: name, tool_input: given } = event;
  const known = find(watch, id, thread, (call) => call.isGated === true || !call.settled);
  known?.onStart?.();
  // One call of Codex's `exec` makes any number of inner ones, under ids of their own.
  if (known ? known.isGated : calls.open(thread).some(({ isGated, isReleased }) => isGated && isReleased))
    return undefined;
  await watch.enter();
  if (!watch.isBridged && thread === MAIN) {
    transcript.capture();
    // An earlier call that is still open has its result after this one in the files.
    if (calls.open(MAIN).length === 0) transcript.mark(id, transcript.factCount);
  }
  const call = known ?? calls.add({ id, name, input: isPlain(given) ? given : { input: given }, thread });
  const refusal = await calls.announce(call);
  call.isReleased = refusal === undefined;
  return refusal === undefined ? undefined : refusal || "The call was not run";
}

async function afterCall(watch: Watch, event: HookEvent, thread: string): Promise<void> {
  const call = find(watch, event.tool_use_id, thread, ({ isReleased, heard }) => isReleased === true && !heard);
  if (!call) return;
  const isError = event.hook_event_name === "PostToolUseFailure";
  call.heard = { content: textOf(isError ? event.error : event.tool_response), isError };
  // The request that follows a reply's last call brings a better result, and soon.
  const isLast = watch.calls.open(call.thread).every(({ heard }) => heard);
  if (!watch.isBridged || !isLast || call.isGated === undefined) await watch.calls.end(call);
}

/** Models may reuse their ids, so a call of the same thread comes first. */
function find({ calls }: Watch, id: string, thread: string, fits: (call: Call) => boolean): Call | undefined {
  return [...calls.open(thread), ...calls.open()].find((call) => call.id === id && fits(call));
}

function textOf(response: unknown): string {
  if (typeof response === "string") return response;
  const streams = isPlain(response)
    ? [response.stdout, response.stderr].filter((text) => typeof text === "string")
    : [];
  return streams.length > 0 ? streams.filter(Boolean).join("\n") : (JSON.stringify(response) ?? "");
}
