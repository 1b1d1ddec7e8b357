// The program's way to the model. A reply's text streams through, and its tool calls are held until they are durable.
import { attempt, isPlain } from "@fairlead/internals";
import {
  BridgeError,
  type ModelRequest,
  observe,
  type Reply,
  type ToolCall,
  type Upstream,
} from "@fairlead/llm-sse-bridge";
import { readRequest } from "@fairlead/llm-sse-bridge/providers";
import { MAIN } from "./calls.ts";
import type { AgentProfile } from "./profile.ts";
import type { RequestKind, Watch } from "./watch.ts";

export function gate(host: Upstream, watch: Watch): Upstream["call"] {
  const { profile, calls, record: transcript } = watch;
  return async (request, options) => {
    const { tools, answeredCalls, lastUserText } = readRequest(host.api, request.body);
    const { kind, thread } = classify(profile, request, tools.length > 0, transcript.id);
    // What a call on the side asks for must not pass for a call of the conversation.
    const own = kind === "side" ? `${thread} side` : thread;
    const answered = [...new Set([...calls.open(thread), ...calls.open(own)])].flatMap((call) => {
      const answer = answeredCalls.find(({ id }) => id === call.id);
      // It fired no hook. The program may have refused it by itself, or its hooks may have been turned off.
      if (answer && !call.settled) watch.hooksCalls = false;
      return answer ? calls.end(call, { content: answer.result, isError: answer.isError }) : [];
    });
    await Promise.all(answered);
    await watch.onRequest(kind, thread, lastUserText);
    if (kind === "turn" || kind === "subagent") await calls.endAll(thread);
    if (kind === "turn") {
      transcript.setId(request.headers?.[profile.idHeader ?? ""]);
      transcript.capture();
    }
    const told = transcript.factCount;

    const onReply = async ({ toolCalls, text }: Reply): Promise<void> => {
      const mark = toolCalls[0]?.id ?? text;
      if (thread === MAIN && kind !== "side") transcript.mark(mark, told);
      await hold(watch, toolCalls, own);
      if (toolCalls.length === 0) watch.onQuiet(kind, thread);
    };
    let hasBegun = false;
    const onFailure = (error: BridgeError): void =>
      watch.onFailure(kind, thread, error, hasBegun && error.code !== "aborted");
    const upstream = observe(host, { holdsCalls: true, onReply, onFailure });
    const response = await upstream.call({ ...request, purpose: kind === "turn" ? undefined : kind }, options);
    hasBegun = true;
    // The session has tried again as often as it may.
    return response.status < 300
      ? response
      : { ...response, headers: { ...response.headers, "x-should-retry": "false" } };
  };
}

function classify(
  { requests = [], threadHeader = "" }: AgentProfile,
  { headers = {} }: ModelRequest,
  hasTools: boolean,
  mainId: string | undefined,
): { kind: RequestKind; thread: string } {
  const rule = requests.find(
    ({ header, matches = "" }) => header in headers && new RegExp(matches).test(headers[header] ?? ""),
  );
  const kind = rule?.is ?? (hasTools ? "turn" : "side");
  const named = headers[threadHeader];
  if (kind === "subagent") return { kind, thread: named ?? kind };
  return { kind, thread: kind === "turn" || named === undefined || named === mainId ? MAIN : named };
}

/**
 * A call that fires a hook is announced there, just as it starts. The gate announces all others, and all calls until
 * that hook has been heard from. So a hook that is turned off lets nothing through.
 */
async function hold(watch: Watch, made: readonly ToolCall[], thread: string): Promise<void> {
  const { profile, calls } = watch;
  const isHooked = watch.isHooked && made.every(({ name }) => profile.hooks?.tools?.includes(name) ?? true);
  const added = made.map(({ id, name, arguments: text }) => {
    const parsed = attempt((): unknown => JSON.parse(text));
    return calls.add({ id, name, input: isPlain(parsed) ? parsed : { input: text }, thread, isGated: !isHooked });
  });
  if (isHooked && added.length > 0) return;
  const refusals = await Promise.all(added.map((call) => calls.announce(call)));
  // Also after the last reply, which a check may follow.
  await watch.hide();
  const refusal = refusals.find((reason) => reason !== undefined);
  if (refusal === undefined) return added.forEach((call) => (call.isReleased = true));
  // Nothing can make the program skip one call, so it gets none of them. It is started again, and told why.
  await watch.restart();
  throw new BridgeError("aborted", refusal);
}
