import { setTimeout as sleep } from "node:timers/promises";
import { Agent, type AgentTool, type StreamFn, type ThinkingLevel } from "@earendil-works/pi-agent-core";
import type { Api, Message as PiMessage, Model } from "@earendil-works/pi-ai";
import { isRetryableAssistantError } from "@earendil-works/pi-ai/utils/retry";
import { bridgeFetch, type Price, type Upstream } from "@fairlead/llm-sse-bridge";
import { runTool, type Tool } from "@fairlead/tool-stream";
import { meter } from "../runs/meter.ts";
import type { MachineAgent } from "../suites/run-suite.ts";
import { fromPiMessages } from "./messages.ts";

/** A model as pi describes it. Only `id` is needed. */
export type ModelProfile = { id: string; price?: Price; thinking?: ThinkingLevel; images?: boolean } & Partial<
  Pick<Model<Api>, "provider" | "reasoning" | "contextWindow" | "maxTokens" | "compat" | "thinkingLevelMap">
>;

export interface PiAgentOptions {
  upstream: Upstream;
  model: ModelProfile;
  /** Replies in one run. Default 200. */
  maxTurns?: number;
  /** The wait before the first of three retries. It doubles each time. Default 2 s. */
  retryDelayMs?: number;
}

const MAX_RETRIES = 3;
const APIS = {
  "openai-chat": { name: "openai-completions", load: () => import("@earendil-works/pi-ai/api/openai-completions") },
  "openai-responses": { name: "openai-responses", load: () => import("@earendil-works/pi-ai/api/openai-responses") },
  "anthropic-messages": {
    name: "anthropic-messages",
    load: () => import("@earendil-works/pi-ai/api/anthropic-messages"),
  },
} as const;

/** The window defaults to 128,000 tokens, and a reply to 8,192. */
export function toPiModel(profile: ModelProfile, api: Upstream["api"], baseUrl: string): Model<Api> {
  const { id, price, thinking = "off", compat, thinkingLevelMap } = profile;
  const { input = 0, output = 0, cacheRead = input, cacheWrite = input } = price ?? {};
  return {
    id,
    name: id,
    api: APIS[api].name,
    provider: profile.provider ?? "machine",
    baseUrl,
    reasoning: profile.reasoning ?? thinking !== "off",
    input: profile.images ? ["text", "image"] : ["text"],
    cost: { input, output, cacheRead, cacheWrite },
    contextWindow: profile.contextWindow ?? 128_000,
    maxTokens: profile.maxTokens ?? 8192,
    compat,
    thinkingLevelMap,
  };
}

/** pi's agent loop in this process, with no terminal: tools run in order, and passing failures are retried. */
export function piAgent({ upstream, model, maxTurns = 200, retryDelayMs = 2000 }: PiAgentOptions): MachineAgent {
  return async ({ instructions, input, tools, signal, onMessage }) => {
    const metered = meter(upstream, model.price);
    const stream = (await APIS[upstream.api].load()).streamSimple as StreamFn;
    const connection = { apiKey: "none", fetch: bridgeFetch({ upstream: metered.upstream }), timeoutMs: 2 ** 31 - 1 };
    let turns = 0;
    let isOutOfTurns = false;
    const agent = new Agent({
      initialState: {
        systemPrompt: instructions,
        model: toPiModel(model, upstream.api, "http://127.0.0.1"),
        thinkingLevel: model.thinking ?? "off",
        tools: tools.map(toPiTool),
      },
      toolExecution: "sequential",
      streamFn: (piModel, context, options) => stream(piModel, context, { ...options, ...connection, maxRetries: 0 }),
      finishTurn({ toolResults }) {
        isOutOfTurns = toolResults.length > 0 && ++turns >= maxTurns;
        return isOutOfTurns ? { action: "end" } : undefined;
      },
    });
    let failures = 0;
    agent.subscribe((event) => {
      if (event.type !== "message_end") return;
      if (event.message.role === "assistant") failures = event.message.stopReason === "error" ? failures + 1 : 0;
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
