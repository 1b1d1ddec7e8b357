import { type Api, httpUpstream } from "@fairlead/llm-sse-bridge";
import { type Script, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { toolContent } from "@fairlead/tool-stream";
import { expect, test } from "vitest";
import { type MachineModel, piMachineAgent } from "../src/pi.ts";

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
