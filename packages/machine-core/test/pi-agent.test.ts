import { type Api, httpUpstream } from "@fairlead/llm-sse-bridge";
import { type Script, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { toolContent } from "@fairlead/tool-stream";
import { expect, test } from "vitest";
import type { Message } from "../src/index.ts";
import { type MachineModel, piMachineAgent, type PiMachineAgentOptions } from "../src/pi.ts";

const LOOK = { toolCalls: [{ name: "look" }] };
const tall = Buffer.from("GIF89a\x01\x00\x28\x23", "latin1").toString("base64");
const look = {
  name: "look",
  description: "",
  inputSchema: { type: "object" },
  execute: () =>
    toolContent([
      { type: "text", text: " " },
      { type: "image", mimeType: "image/gif", data: tall },
    ]),
};

async function run(api: Api, profile: Partial<MachineModel>, script: Script) {
  await using model = await startScriptedModel({ script, api });
  const agent = piMachineAgent({ upstream: httpUpstream(model), model: { id: "m", ...profile } });
  const { signal } = new AbortController();
  const { cost } = await agent({ instructions: "Be brief.", input: "Hi", tools: [look], signal, onMessage() {} });
  return { cost, requests: model.requests };
}

test.each<[Api, string]>([
  ["openai-chat", "max_completion_tokens"],
  ["openai-responses", "max_output_tokens"],
  ["anthropic-messages", "max_tokens"],
])("over %s, a small window leaves room to answer", async (api, field) => {
  const { requests } = await run(api, { contextWindow: 4096 }, ["ok"]);
  expect(requests[0]!.body[field]).toBeGreaterThan(3000);
});

test("an image that is too tall goes as a note", async () => {
  const { requests } = await run("anthropic-messages", { images: true }, [LOOK, "ok"]);
  expect(requests[1]!.history.at(-1)!.text).toMatch(/^\[An image is left out.*9000 pixels/);
});

test("a signature goes back on its own call, though an unsigned one had the same id", async () => {
  const reply = (extra_content?: object) => {
    const tool_calls = [{ id: "a", function: { name: "look" }, extra_content }];
    return { error: { status: 200, body: JSON.stringify({ choices: [{ message: { tool_calls } }] }) } };
  };
  const signature = { google: { thought_signature: "s" } };
  const { requests } = await run("openai-chat", {}, [reply(), reply(signature), "ok"]);
  const calls = requests[2]!.body.messages.flatMap((message) => message.tool_calls ?? []);
  expect(calls.map((call) => call.extra_content)).toEqual([undefined, signature]);
});

test("each call is charged at its own tier", async () => {
  const price = { input: 1, output: 0, tiers: [{ inputTokensAbove: 1000, input: 5, output: 0 }] };
  const script = [
    { ...LOOK, usage: { inputTokens: 1000 } },
    { text: "ok", usage: { inputTokens: 2000 } },
  ];
  expect((await run("openai-chat", { price }, script)).cost).toBeCloseTo(0.011, 6);
});

async function trajectoryOf(script: Script, options: Partial<PiMachineAgentOptions> = {}, api: Api = "openai-chat") {
  await using model = await startScriptedModel({ script, api });
  const agent = piMachineAgent({ upstream: httpUpstream(model), model: { id: "m" }, retryDelayMs: 1, ...options });
  const messages: Message[] = [];
  const echo = { ...look, name: "echo", execute: ({ text }: { text?: unknown }) => text };
  const { signal } = new AbortController();
  const task = { instructions: "Be brief.", input: "Hi", tools: [look, echo], signal };
  const end = await agent({ ...task, onMessage: (message) => messages.push(message) });
  return { end, messages, requests: model.requests };
}

test.each<Api>(["openai-chat", "openai-responses", "anthropic-messages"])(
  "over %s, the trajectory has reasoning, calls, results and failed attempts, in order",
  async (api) => {
    const toolCalls = [{ name: "echo", arguments: { text: "one" } }, { name: "missing" }, { name: "look" }];
    const script = [{ reasoning: "Hmm", text: "Trying", toolCalls }, { error: { status: 503 } }, "Done"];
    const { end, messages, requests } = await trajectoryOf(script, {}, api);
    expect(requests[0]!.tools).toEqual(["look", "echo"]);
    expect(end.stopReason).toBeUndefined();
    expect(messages).toMatchObject([
      { role: "user", content: "Hi" },
      { role: "assistant", reasoning: "Hmm", content: "Trying", toolCalls },
      { role: "tool", name: "echo", content: "one", isError: false },
      { role: "tool", name: "missing", isError: true },
      { role: "tool", name: "look", images: [{ mimeType: "image/gif", data: tall }] },
      { role: "assistant", error: expect.stringContaining("503") },
      { role: "assistant", content: "Done", toolCalls: [] },
    ]);
    const called = messages.flatMap((message) => (message.role === "assistant" ? message.toolCalls : []));
    const answered = messages.flatMap((message) => (message.role === "tool" ? message.toolCallId : []));
    expect(answered).toEqual(called.map(({ id }) => id));
  },
);

test("a reply that breaks off is kept as one failed attempt, and asked for again", async () => {
  const { messages } = await trajectoryOf([{ text: "A long reply. ".repeat(20), cut: 4 }, "Done"]);
  expect(messages).toMatchObject([
    { role: "user" },
    { content: expect.stringMatching(/^A /), error: expect.any(String) },
    { content: "Done" },
  ]);
});

test.each<[Partial<PiMachineAgentOptions>, RegExp]>([
  [{ maxCost: 0.015, model: { id: "m", price: { input: 10, output: 0 } } }, /cost/i],
  [{ maxTotalTokens: 1500 }, /token budget/],
  [{ maxToolCalls: 1 }, /1 tool calls/],
])("%j ends a run that would go on, and says so", async (options, error) => {
  const { end, requests } = await trajectoryOf(() => ({ ...LOOK, usage: { inputTokens: 1000 } }), options);
  expect(end).toMatchObject({ stopReason: "turn_limit", error: expect.stringMatching(error) });
  expect(requests).toHaveLength(2);
  expect(end.usage.inputTokens).toBe(2000);
});

test("a budget in dollars needs a price", () => {
  expect(() => piMachineAgent({ upstream: {} as never, model: { id: "m" }, maxCost: 1 })).toThrow("model.price");
});

test("a run that outgrows the window is summarised, and its trajectory stays whole", async () => {
  let steps = 0;
  const script: Script = ({ tools }) => {
    if (tools.length === 0) return "The summary";
    return ++steps > 8 ? "Done" : { toolCalls: [{ name: "echo", arguments: { text: `${steps} `.repeat(600) } }] };
  };
  const { messages, requests } = await trajectoryOf(script, { model: { id: "m", contextWindow: 4096 } });
  expect(requests.at(-1)!.history[0]!.text).toContain("The summary");
  expect(messages.map(({ role, content }) => `${role} ${content.slice(0, 1)}`)).toEqual([
    "user H",
    ...[1, 2, 3, 4, 5, 6, 7, 8].flatMap((step) => ["assistant ", `tool ${step}`]),
    "assistant D",
  ]);
});
