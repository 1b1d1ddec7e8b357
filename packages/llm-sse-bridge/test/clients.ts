import Anthropic from "@anthropic-ai/sdk";
import { stream as anthropicStream } from "@earendil-works/pi-ai/api/anthropic-messages";
import { stream as chatStream } from "@earendil-works/pi-ai/api/openai-completions";
import { stream as responsesStream } from "@earendil-works/pi-ai/api/openai-responses";
import OpenAI from "openai";
import type { Api } from "../src/index.ts";

export interface Target {
  baseUrl?: string;
  token?: string;
  fetch?: typeof fetch;
  maxRetries?: number;
}

function sdkOptions(api: Api, { baseUrl, token = "none", fetch, maxRetries = 0 }: Target) {
  const baseURL = baseUrl ?? `http://bridge.invalid${api === "anthropic-messages" ? "" : "/v1"}`;
  return { baseURL, apiKey: token, fetch, maxRetries };
}

export const openai = (target: Target) => new OpenAI(sdkOptions("openai-chat", target));
export const anthropic = (target: Target) => new Anthropic(sdkOptions("anthropic-messages", target));

/** The message that the API's official SDK builds from one stream. */
export function sdkMessage(api: Api, target: Target): Promise<object> {
  const messages = [{ role: "user" as const, content: "hi" }];
  if (api === "openai-chat")
    return openai(target).chat.completions.stream({ model: "m", messages }).finalChatCompletion();
  if (api === "openai-responses") return openai(target).responses.stream({ model: "m", input: "hi" }).finalResponse();
  return anthropic(target).beta.messages.stream({ model: "m", max_tokens: 99, messages }).finalMessage();
}

export function piModel(api: Api, target: Target) {
  return {
    id: "m",
    name: "m",
    api: api === "openai-chat" ? "openai-completions" : api,
    provider: "bridge",
    baseUrl: sdkOptions(api, target).baseURL,
    reasoning: true,
    input: ["text"],
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    contextWindow: 10_000_000,
    maxTokens: 4096,
  };
}

export function piStream(api: Api, { token = "none", fetch }: Target) {
  const streams = { "openai-chat": chatStream, "openai-responses": responsesStream };
  const stream = api === "anthropic-messages" ? anthropicStream : streams[api];
  return (model: unknown, context: unknown, options?: object) =>
    stream(model as never, context as never, { ...options, apiKey: token, fetch });
}

/** The message that pi builds from one stream. */
export async function piMessage(api: Api, target: Target) {
  const context = { messages: [{ role: "user", content: "hi", timestamp: 0 }] };
  const { content, usage, stopReason, errorMessage } = await piStream(api, target)(
    piModel(api, target),
    context,
  ).result();
  return { content, usage, stopReason, errorMessage };
}

/** A target that gives every request this stream, with no bridge in between. */
export function playing(sse: string): Target {
  return { fetch: async () => new Response(sse, { headers: { "content-type": "text/event-stream" } }) };
}
