import { type Channel, createChannel, type Transport } from "@fairlead/frame-codec";
import { convertRawNumbers, messageOf } from "@fairlead/internals";
import type { ToolCall } from "@fairlead/llm-sse-bridge";
import { COMMON_API } from "@fairlead/llm-sse-bridge/providers";
import { brokenCallIds, brokenCallResult, isBrokenCall } from "../protocol/broken-calls.ts";
import * as frames from "../protocol/frames.ts";
import { SUBMIT_TOOL } from "../protocol/model.ts";
import type { AgentFactory, AgentSetup } from "./adapter.ts";
import { RunLoop } from "./run-loop.ts";
import { createEndpoint } from "./endpoint.ts";

export interface ServeOptions {
  agent: AgentFactory;
  /** The model's id, for a host that names none. Default "worker". */
  defaultModel?: string;
  /** Further fields for `hello`. */
  hello?: { pi_version?: string; transport?: string };
  /** Gets frames that could not be used. The session goes on. */
  onError?(error: Error): void;
  /** For a runner that continues the numbering of an earlier one. Default 1. */
  firstRequestId?: number;
  signal?: AbortSignal;
}

/**
 * The runner's side of one session: it speaks the wire, and enforces the turn limit and `submit`. Resolves when the
 * host has ended it or gone, and the last frame is written. On stdio, the transport's framing must be `base64-lines`.
 */
export async function serveSession(transport: Transport, options: ServeOptions): Promise<void> {
  const channel = createChannel(transport, {
    controlFrames: false,
    keepaliveMs: frames.KEEPALIVE_MS,
    firstRequestId: options.firstRequestId,
    onError(error) {
      // The host waits for a state that would never come.
      if (error.frameType === frames.sessionStart.type) channel.post(frames.episodeError, { note: error.message });
      else options.onError?.(error);
    },
  });
  const loop = new RunLoop(channel);
  const restored: unknown[] = [];
  const closers: (() => unknown)[] = [];
  let hasStarted = false;

  channel.on(frames.ping, ({ nonce }) => channel.post(frames.pong, { nonce }));
  channel.on(frames.userMessage, ({ msg_id, ...message }) => loop.receive({ id: msg_id ?? undefined, ...message }));
  channel.on(frames.abort, () => loop.abort());
  channel.on(frames.shutdown, () => void channel.close());
  channel.on(frames.resumeRun, (frame) => loop.resume(frame));
  channel.on(frames.nudge, ({ text }) => loop.nudge(text));
  channel.on(frames.retryCall, () => loop.retryCall());
  channel.on(frames.restore, ({ entries }) => {
    if (!hasStarted) for (const entry of entries) restored.push(entry);
  });
  channel.on(frames.sessionStart, (start) => {
    if (hasStarted) return loop.reportState();
    hasStarted = true;
    startAgent({ start, restored, channel, loop, closers }, options).catch((error: unknown) =>
      channel.post(frames.episodeError, { note: messageOf(error) }),
    );
  });
  const hello = { node_version: process.version, mode: "session", transport: "stdio", ...options.hello };
  channel.post(frames.hello, { ...hello, features: [...frames.FEATURES] });

  const close = (): void => void channel.close();
  if (options.signal?.aborted) close();
  options.signal?.addEventListener("abort", close);
  channel.signal.addEventListener("abort", () => loop.abort());
  const reason = await channel.closed;
  // The host sees only a runner that left. A frame that could not be sent must be explained.
  if (reason.code !== "closed") options.onError?.(reason);
  options.signal?.removeEventListener("abort", close);
  await Promise.allSettled(closers.splice(0).map(async (closer) => closer()));
}

interface Start {
  start: frames.SessionStart;
  restored: unknown[];
  channel: Channel;
  loop: RunLoop;
  closers: (() => unknown)[];
}

async function startAgent({ start, restored, channel, loop, closers }: Start, options: ServeOptions): Promise<void> {
  const isStreamed = start.features?.includes("stream") ?? false;
  const model = (isStreamed && start.model) || { api: COMMON_API, id: options.defaultModel ?? "worker" };
  channel.configure({ controlFrames: isStreamed });
  let newest: { calls: ToolCall[]; brokenIds: string[] } = { calls: [], brokenIds: [] };
  const endpoint = createEndpoint({
    channel,
    api: model.api,
    isStreamed,
    admit: (purpose) => loop.admitModelCall(purpose === "compaction"),
    onReply: (reply) => (newest = { calls: reply.toolCalls, brokenIds: brokenCallIds(reply) }),
  });
  closers.push(endpoint.close);

  const agent = await options.agent({
    system: start.system ?? "",
    tools: offeredTools(start),
    files: start.files ?? {},
    model: {
      ...model,
      contextWindow: start.context_window ?? 128_000,
      maxOutputTokens: start.max_output_tokens ?? 4096,
    },
    endpoint,
    callTool: ({ name, arguments: input, id, needsApproval }) =>
      isBrokenCall(newest.brokenIds, id)
        ? Promise.resolve({ content: brokenCallResult(name, id, newest.calls), isError: true })
        : loop.callTool({
            name,
            arguments: input,
            model_call_id: isStreamed ? id : undefined,
            needs_approval: needsApproval,
          }),
    runTool: ({ name, arguments: input, id, ...own }, execute) =>
      start.features?.includes("own_tools")
        ? loop.callTool({ name, arguments: input, model_call_id: id, own }, execute)
        : Promise.resolve({
            content: "This host cannot journal a tool that the agent runs: upgrade it",
            isError: true,
          }),
    compact: isStreamed && start.compaction ? (summarise) => loop.compact(summarise) : undefined,
    onSteerTaken: (steer) => loop.steerTaken(steer),
  });
  if (channel.signal.aborted) {
    await Promise.all([agent.close?.(), endpoint.close()]);
    return;
  }
  closers.push(() => agent.close?.());
  channel.handle(frames.releaseHeld, async ({ values }) => (await agent.release?.(values), {}));
  loop.start(agent, {
    turnCap: start.turn_cap ?? 60,
    hasSubmit: start.submit !== false,
    isTurnScoped: start.conversation_scope === "turn",
    restored: isStreamed && start.features?.includes("resume") ? restored.splice(0) : undefined,
  });
}

function offeredTools(start: frames.SessionStart): AgentSetup["tools"] {
  // A bound such as 2^63 - 1 is common in a schema, and does no harm when it is rounded.
  const { tools, submit } = convertRawNumbers(start, Number) as frames.SessionStart;
  const offered = (tools ?? []).map(({ parameters, ...tool }) => ({ ...tool, inputSchema: parameters }));
  if (submit === false) return offered;
  const { name, description, parameters } = { ...structuredClone(SUBMIT_TOOL), ...submit };
  return [
    ...offered.filter((tool) => tool.name !== name),
    { name, description, inputSchema: parameters, endsRun: true, ...(submit && { isRequired: true }) },
  ];
}
