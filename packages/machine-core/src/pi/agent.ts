import { setTimeout as sleep } from "node:timers/promises";
import { Agent, type AgentTool, type StreamFn, type ThinkingLevel } from "@earendil-works/pi-agent-core";
import type { Message as PiMessage } from "@earendil-works/pi-ai";
import { isRetryableAssistantError } from "@earendil-works/pi-ai/utils/retry";
import { PI_APIS, toPiModel } from "@fairlead/internals/pi";
import { RequestRepairs } from "@fairlead/internals/pi-requests";
import { bridgeFetch, type Price, type Upstream } from "@fairlead/llm-sse-bridge";
import { runTool, type Tool } from "@fairlead/tool-stream";
import { z } from "zod";
import { checked } from "../errors.ts";
import { meter } from "../runs/meter.ts";
import type { MachineAgent } from "../suites/run-suite.ts";
import { fromPiMessages } from "./messages.ts";

/** The same shape as a session's model, so `lookUpModel` of `@fairlead/live-session/pi-models` gives one. */
export interface MachineModel {
  id: string;
  /** Default 128,000. */
  contextWindow?: number;
  /** For one reply. Default 8,192. */
  maxOutputTokens?: number;
  /** Whether it can think. Default: true if `thinking` asks it to. */
  reasoning?: boolean;
  thinking?: ThinkingLevel;
  images?: boolean;
  price?: Price;
  /** pi's `provider`, `compat` and `thinkingLevelMap`. */
  hints?: Record<string, unknown>;
}

export interface PiMachineAgentOptions {
  upstream: Upstream;
  model: MachineModel;
  /** Replies in one run. Default 200. */
  maxTurns?: number;
  /** The wait before the first of three retries. It doubles each time. Default 2 s. */
  retryDelayMs?: number;
}

const MAX_RETRIES = 3;
const limitsSchema = z.object({ maxTurns: z.int().positive(), retryDelayMs: z.number().nonnegative() });

/** pi's agent loop in this process, with no terminal: tools run in order, and passing failures are retried. */
export function piMachineAgent({
  upstream,
  model,
  maxTurns = 200,
  retryDelayMs = 2000,
}: PiMachineAgentOptions): MachineAgent {
  checked(limitsSchema, { maxTurns, retryDelayMs }, "invalid_option", "The options");
  return async ({ instructions, input, tools, signal, onMessage }) => {
    const metered = meter(upstream, { price: model.price });
    const stream = (await PI_APIS[upstream.api].load()).streamSimple as StreamFn;
    const connection = { apiKey: "none", fetch: bridgeFetch({ upstream: metered.upstream }), timeoutMs: 2 ** 31 - 1 };
    let turns = 0;
    let isOutOfTurns = false;
    const described = toPiModel({ ...model, api: upstream.api }, { baseUrl: "http://127.0.0.1", provider: "machine" });
    const repairs = new RequestRepairs(described);
    const agent = new Agent({
      initialState: {
        systemPrompt: instructions,
        model: described,
        thinkingLevel: model.thinking ?? "off",
        tools: tools.map(toPiTool),
      },
      toolExecution: "sequential",
      streamFn: (piModel, context, options) => stream(piModel, context, { ...options, ...connection, maxRetries: 0 }),
      transformContext: async (messages) => repairs.context(messages),
      onPayload: (payload) => repairs.payload(payload),
      onProviderStreamEvent: (event) => repairs.streamEvent(event),
      finishTurn({ toolResults }) {
        isOutOfTurns = toolResults.length > 0 && ++turns >= maxTurns;
        return isOutOfTurns ? { action: "end" } : undefined;
      },
    });
    let failures = 0;
    agent.subscribe((event) => {
      if (event.type !== "message_end") return;
      if (event.message.role === "assistant") {
        repairs.reply(event.message);
        failures = event.message.stopReason === "error" ? failures + 1 : 0;
      }
      for (const message of fromPiMessages([event.message as PiMessage])) onMessage(message);
    });

    const abort = (): void => agent.abort();
    signal.addEventListener("abort", abort);
    try {
      if (!signal.aborted) await agent.prompt(input);
      while (!signal.aborted && failures <= MAX_RETRIES) {
        const last = agent.state.messages.at(-1);
        if (last?.role !== "assistant" || !isRetryableAssistantError(last)) break;
        agent.state.messages = agent.state.messages.slice(0, -1);
        await sleep(retryDelayMs * 2 ** (failures - 1), undefined, { signal }).catch(() => {});
        if (!signal.aborted) await agent.continue();
      }
    } finally {
      signal.removeEventListener("abort", abort);
    }
    return { ...metered.take(), stopReason: signal.aborted ? "aborted" : isOutOfTurns ? "turn_limit" : undefined };
  };
}

function toPiTool(tool: Tool): AgentTool {
  return {
    name: tool.name,
    label: tool.name,
    description: tool.description,
    parameters: tool.inputSchema as unknown as AgentTool["parameters"],
    async execute(callId, input, signal = new AbortController().signal) {
      const { content, parts, isError } = await runTool(tool, input, { callId, signal, progress() {} });
      return { content: parts ?? [{ type: "text", text: content }], details: {}, isError };
    },
  };
}
