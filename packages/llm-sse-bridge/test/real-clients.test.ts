import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { LLMock } from "@copilotkit/aimock";
import { Agent } from "@earendil-works/pi-agent-core";
import { stepCountIs, streamText, tool } from "ai";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { type Api, bridgeFetch, httpUpstream } from "../src/index.ts";
import { anthropic, openai, piModel, piStream, type Target } from "./clients.ts";
import { APIS, KEY, listening, overChannel, scripted, watched } from "./support.ts";

const QUESTION = "What is the weather?";
const ANSWER = "It is 21 °C in Zürich.";
const parameters = { type: "object" as const, properties: { city: { type: "string" } }, required: ["city"] };
type Run = (input: unknown) => string;

async function officialLoop(api: Api, target: Target, run: Run) {
  const user = { role: "user" as const, content: QUESTION };
  if (api === "openai-chat") {
    const weather = { name: "weather", description: "", parameters, parse: JSON.parse, function: run };
    const tools = [{ type: "function" as const, function: weather }];
    return openai(target)
      .chat.completions.runTools({ model: "m", stream: true, messages: [user], tools })
      .finalContent();
  }
  if (api === "openai-responses") {
    const tools = [{ type: "function" as const, name: "weather", parameters, strict: false }];
    const next = (input) => openai(target).responses.stream({ model: "m", input, tools }).finalResponse();
    const call = (await next([user])).output.find((item) => item.type === "function_call")!;
    const result = { type: "function_call_output", call_id: call.call_id, output: run(JSON.parse(call.arguments)) };
    return (await next([user, call, result])).output_text;
  }
  const tools = [{ name: "weather", input_schema: parameters }];
  const next = (messages) => anthropic(target).messages.stream({ model: "m", max_tokens: 99, messages, tools });
  const { content } = await next([user]).finalMessage();
  const call = content.find((block) => block.type === "tool_use")!;
  const result = { type: "tool_result", tool_use_id: call.id, content: run(call.input) };
  return next([user, { role: "assistant", content }, { role: "user", content: [result] }]).finalText();
}

async function aiSdkLoop(api: Api, { baseUrl = "http://bridge.invalid", token = "none", fetch }: Target, run: Run) {
  const settings = { baseURL: `${new URL(baseUrl).origin}/v1`, apiKey: token, fetch };
  const provider = createOpenAI(settings);
  const models = { "openai-chat": provider.chat("m"), "openai-responses": provider.responses("m") };
  return streamText({
    model: api === "anthropic-messages" ? createAnthropic(settings)("m") : models[api],
    prompt: QUESTION,
    maxOutputTokens: 99,
    providerOptions: { openai: { store: false } },
    tools: { weather: tool({ inputSchema: z.object({ city: z.string() }), execute: run }) },
    stopWhen: stepCountIs(3),
  }).text;
}

async function piLoop(api: Api, target: Target, run: Run) {
  const execute = async (_id: string, input: unknown) => ({
    content: [{ type: "text", text: run(input) }],
    details: {},
  });
  const tools = [{ name: "weather", label: "", description: "", parameters, execute }];
  const agent = new Agent({
    initialState: { model: piModel(api, target), tools },
    streamFn: piStream(api, target),
  } as never);
  await agent.prompt(QUESTION);
  return (agent.state.messages.at(-1) as { content: { text: string }[] }).content.at(-1)?.text;
}

const aimock = new LLMock({ port: 0, host: "127.0.0.1", chunkSize: 5 });
beforeAll(async () => {
  aimock.on({ hasToolResult: true }, { content: ANSWER });
  aimock.on({ userMessage: QUESTION }, { toolCalls: [{ name: "weather", arguments: '{"city":"Zürich"}' }] });
  await aimock.start();
});
afterAll(() => aimock.stop());

describe.each(APIS)("%s", (api) => {
  describe.each([
    ["the official SDK", officialLoop],
    ["the AI SDK", aiSdkLoop],
    ["pi", piLoop],
  ])("%s", (_name, loop) => {
    async function expectLoop(target: Target) {
      const inputs: unknown[] = [];
      expect(await loop(api, target, (input) => `${inputs.push(input) + 20}`)).toBe(ANSWER);
      expect(inputs).toEqual([{ city: "Zürich" }]);
    }

    test("finishes a streamed tool loop against aimock, through a port", async () => {
      const baseUrl = aimock.url + (api === "anthropic-messages" ? "" : "/v1");
      const { upstream, replies } = watched(httpUpstream({ api, baseUrl, apiKey: KEY }));
      await expectLoop(await listening(upstream));
      expect(replies.map(({ stopReason }) => stopReason)).toEqual(["tool_calls", "stop"]);
    });

    test("finishes one against the strict scripted model, through fetch and a channel", async () => {
      const { upstream } = await scripted(api, [
        { toolCalls: [{ name: "weather", arguments: { city: "Zürich" } }] },
        ANSWER,
      ]);
      await expectLoop({ fetch: bridgeFetch({ upstream: overChannel(upstream).upstream }) });
    });
  });

  test("pi sends reasoning and its signature back", async () => {
    const first = { reasoning: "hmm", toolCalls: [{ name: "weather", arguments: { city: "x" } }] };
    const { model, upstream } = await scripted(api, [first, ANSWER]);
    await piLoop(api, await listening(overChannel(upstream).upstream), () => "21");
    expect(model.requests[1]!.rawBody).toMatch(/"reasoning_content":"hmm"|"encrypted-0"|"signature-0"/);
  });

  test("pi does not run a call whose arguments were cut off", async () => {
    const { upstream } = await scripted(api, [{ toolCalls: [{ name: "weather", arguments: '{"city":"Zü' }] }, ANSWER]);
    const inputs: unknown[] = [];
    expect(await piLoop(api, await listening(upstream), (input) => `${inputs.push(input)}`)).toBe(ANSWER);
    expect(inputs).toEqual([]);
  });
});
