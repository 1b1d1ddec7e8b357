import { Agent } from "@earendil-works/pi-agent-core";
import { describe, expect, onTestFinished, test } from "vitest";
import type { Api } from "../src/index.ts";
import { readPicture } from "../src/testing/profiles/picture.ts";
import {
  type ScriptedModelOptions,
  type ScriptedProfile,
  scriptedProfiles,
  startScriptedModel,
} from "../src/testing.ts";
import { piModel, piStream, sdkMessage } from "./clients.ts";
import { ROUTES } from "./support.ts";

async function start(profile: ScriptedProfile, options: Partial<ScriptedModelOptions> = {}) {
  const model = await startScriptedModel({ profile, script: () => "ok", ...options });
  onTestFinished(model.close);
  async function post(fields: object, headers = {}) {
    const base = model.api === "openai-responses" ? { input: [user] } : { messages: [user], max_tokens: 9 };
    const body = JSON.stringify({ model: "m", ...base, ...fields });
    const response = await fetch(model.url + ROUTES[model.api], { method: "POST", body, headers });
    const text = await response.text();
    return { status: response.status, text, json: JSON.parse(text) };
  }
  return { model, post };
}

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
const CUT = PNG.slice(0, 48);
function wide(pixels: number) {
  const bytes = Buffer.from(PNG, "base64");
  bytes.writeUInt32BE(pixels, 16);
  return bytes.toString("base64");
}
const x = (length: number) => "x".repeat(length);
const times = <T>(length: number, make: (at: number) => T) => Array.from({ length }, (_, at) => make(at));
const says = (content: unknown) => ({ role: "user", content });
const replies = (content: unknown, rest = {}) => ({ role: "assistant", content, ...rest });
const user = says("hi");
const system = { role: "system", content: "Be brief" };
const chat = (...messages: object[]) => ({ messages });
const input = (...items: object[]) => ({ input: items });
const object = (properties = {}, rest = {}) => ({ type: "object", properties, ...rest });
const ID = "abcDEF123";

const call = ({ id = ID, name = "f", json = "{}", rest = {} } = {}) =>
  [
    replies(null, { tool_calls: [{ id, type: "function", function: { name, arguments: json }, ...rest }] }),
    { role: "tool", tool_call_id: id, content: "r" },
  ] as const;
const called = (options = {}) => chat(user, ...call(options));
const fn = (name: string, parameters: object = object()) => ({ type: "function", function: { name, parameters } });
const tool = (name: string, schema?: object) => ({ tools: [fn(name, schema)] });
const schema = (value: object) => tool("f", value);
const tools = (count: number) => ({ tools: times(count, (at) => fn(`f${at}`)) });
const link = (data: string) => ({ type: "image_url", image_url: { url: `data:image/png;base64,${data}` } });
const shown = (data: string, count = 1) => chat(says(times(count, () => link(data))));

const item = (fields = {}) =>
  [
    { type: "function_call", call_id: ID, name: "f", arguments: "{}", ...fields },
    { type: "function_call_output", call_id: ID, output: "r", ...("call_id" in fields && fields) },
  ] as const;
const items = (fields = {}) => input(user, ...item(fields));
const thought = (content = "encrypted-0") => ({
  type: "reasoning",
  id: "rs_1",
  summary: [],
  encrypted_content: content,
});
const inputImage = (data: string) => input(says([{ type: "input_image", image_url: link(data).image_url.url }]));

const use = (fields: { id?: string; name?: string; input?: unknown } = {}, result = {}) =>
  [
    replies([{ type: "tool_use", id: ID, name: "f", input: {}, ...fields }]),
    says([{ type: "tool_result", tool_use_id: fields.id ?? ID, content: "r", ...result }]),
  ] as const;
const used = (fields = {}, result = {}) => chat(user, ...use(fields, result));
const offer = (input_schema: object, ...names: string[]) => ({
  tools: (names.length ? names : ["f"]).map((name) => ({ name, input_schema })),
});
const block = (data: string, type = "image/png") => ({
  type: "image",
  source: { type: "base64", media_type: type, data },
});
const blocks = (data: string, count = 1, type?: string) => chat(says(times(count, () => block(data, type))));

const UNION = { anyOf: [object()] };
const BARE_LIST = object({ a: { type: "array" } });
const LIST = object({ a: { type: "array", items: {} } });
const signed = (thought_signature: string) => ({
  model: "gemini-3-pro",
  ...called({ rest: { extra_content: { google: { thought_signature } } } }),
});

/** Words of the refusal, a request that gets it, one just inside the rule, and the status if it is not 400. */
type Row = [words: string, bad: object, good: object, status?: number];
const RULES: [ScriptedProfile, Api, Row[]][] = [
  [
    "openai",
    "openai-chat",
    [
      ["Unknown parameter: 'top_k'", { top_k: 1 }, { top_p: 1 }],
      ["array too long", tools(129), tools(128)],
      ["maximum length 64", tool(x(65)), tool(x(64))],
      ["does not match pattern", tool("a.b"), tool("a-b")],
      ["must be a JSON Schema of", schema(UNION), schema({})],
      ["at the top level", schema(object({}, UNION)), schema(object({ a: UNION }))],
      ["In context=('properties', 'a'), array schema missing items", schema(BARE_LIST), schema(LIST)],
      ["empty array", chat(user, replies("a", { tool_calls: [] }), user), chat(user, replies("a"), user)],
      ["got null", chat(user, replies(null), user), chat(user, replies(""), user)],
      ["maximum length 40", called({ id: x(41) }), called({ id: x(40) })],
      ["tool_calls[0].function.name", called({ name: "a b" }), called({ json: "{" })],
      ["empty string", called({ name: "" }), called()],
      ["must be a response to", chat(user, call()[1]), called()],
      ["did not have response messages", chat(user, call()[0], user), chat(user, ...call(), user)],
      [
        "only allowed for messages with role 'user'",
        chat(user, call()[0], { ...call()[1], content: [link(PNG)] }),
        shown(PNG),
      ],
      ["unsupported image", shown(CUT), shown(PNG)],
    ],
  ],
  [
    "openai",
    "openai-responses",
    [
      ["Unknown parameter: 'max_tokens'", { max_tokens: 20 }, { max_output_tokens: 20 }],
      [
        "missing items",
        { tools: [{ type: "function", name: "f", parameters: BARE_LIST }] },
        { tools: [{ type: "web_search" }] },
      ],
      ["input[1].call_id", items({ call_id: x(65) }), items({ call_id: x(64) })],
      ["input[1].name", items({ name: "a b" }), items()],
      ["input[1].id", items({ id: `fc${x(63)}` }), items({ id: `fc${x(62)}` })],
      ["begins with 'fc'", items({ id: "call_1" }), items({ id: "fc_1" })],
      ["required following item", input(user, thought(), user), input(user, thought(), ...item())],
      ["could not be verified", input(user, thought("other"), ...item()), input(user, thought(), replies("a"), user)],
      [
        "Duplicate item",
        input(user, ...item({ id: "fc_1" }), ...item({ id: "fc_1" })),
        input(user, ...item(), ...item()),
      ],
      ["No tool call found", input(user, item()[1]), items()],
      ["No tool output found", input(user, item()[0]), items()],
      ["valid image", inputImage(CUT), inputImage(PNG)],
    ],
  ],
  [
    "anthropic",
    "anthropic-messages",
    [
      ["request_too_large", chat(says(x(32 << 20))), chat(says(x(31 << 20))), 413],
      ["no low surrogate", chat(says("\ud83d")), chat(says("😀 \\ud83d"))],
      ["no high surrogate", chat(says("\\\ude00")), chat(says("😀"))],
      ["store: Extra inputs", { store: false }, { top_k: 1 }],
      ["max_tokens: Field required", { max_tokens: undefined }, {}],
      ["messages.0.name: Extra inputs", chat({ ...user, name: "a" }), chat(user, user)],
      ["Unexpected role", chat({ ...user, role: "tool" }), chat(user, system)],
      ["non-empty content", chat(user, replies([]), user), chat(user, replies([]))],
      ["must be non-empty", chat(says([{ type: "text", text: "" }])), chat(says([{ type: "text", text: "a" }]))],
      ["non-whitespace", chat(says(" \n")), chat(says(" a"))],
      ["trailing whitespace", chat(user, replies("a ")), chat(user, replies("a "), user)],
      [
        "prefill",
        { model: "claude-opus-4-6", ...chat(user, replies("a")) },
        { model: "claude-opus-4-5", ...chat(user, replies("a")) },
      ],
      ["final block", chat(user, replies([{ type: "thinking" }]), user), chat(user, replies("a"), user)],
      ["cannot be empty if", used({}, { is_error: true, content: "" }), used({}, { content: "" })],
      ["tool_use.id", used({ id: "bash:0" }), used({ id: "bash_0" })],
      ["ids must be unique", chat(user, ...use(), ...use()), chat(user, ...use(), ...use({ id: "b" }))],
      ["at least 1", used({ name: "" }), used({ name: "a b" })],
      ["at most 200", used({ name: x(201) }), used({ name: x(200) })],
      ["valid dictionary", used({ input: "{" }), used()],
      ["unexpected `tool_use_id`", chat(use()[1]), used()],
      ["without `tool_result`", chat(user, use()[0], user), used()],
      ["custom.name", offer(object(), x(129)), offer(object(), x(128))],
      ["names must be unique", offer(object(), "a", "a"), offer(object(), "a", "b")],
      ["type: Field required", offer({}), offer(BARE_LIST)],
      ["at the top level", offer(object({}, UNION)), offer(object({ a: UNION }))],
      ["Property keys", offer(object({ "a[]": {} })), offer(object({ "a.b": {} }))],
      ["Could not process image", used({}, { content: [block(CUT)] }), used({}, { content: [block(PNG)] })],
      ["media_type", blocks(PNG, 1, "image/bmp"), blocks(PNG)],
      ["does not match the provided", blocks(PNG, 1, "image/jpeg"), blocks(PNG)],
      ["10 MB", blocks(PNG.padEnd((10 << 20) + 4, "A")), blocks(PNG.padEnd(10 << 20, "A"))],
      ["8000 pixels", blocks(wide(8001)), blocks(wide(8000))],
      ["many-image", blocks(wide(2001), 21), blocks(wide(2001), 20)],
      ["Too much media", blocks(PNG, 101), blocks(PNG, 100)],
    ],
  ],
  [
    "mistral",
    "openai-chat",
    [
      ['"loc":["body","store"]', { store: false }, { random_seed: 1 }, 422],
      [
        '"assistant","reasoning_content"]',
        chat(user, replies("a", { reasoning_content: "b" }), user),
        chat(user, replies("a"), user),
        422,
      ],
      ["stream_options", { stream_options: { include_usage: true } }, { stream: false }, 422],
      ["union_tag_invalid", chat({ ...system, role: "developer" }, user), chat(system, user), 422],
      ["'user' after role 'tool'", chat(user, ...call(), user), chat(user, ...call(), replies("a"), user, user)],
      ["'system' after role 'assistant'", chat(user, replies("a"), system, user), chat(user, system, user)],
      ["Expected last role", chat(user, replies("a")), chat(user, replies("a", { prefix: true }))],
      ["either content or tool_calls", chat(user, replies(""), user), called()],
      ["length of 9", called({ id: "call_1234" }), called()],
      ["Function name was a.b", tool("a.b"), tool("a-b")],
      ["Function name was a b", called({ name: "a b" }), called()],
      [
        "Duplicate tool call id",
        chat(user, replies(null, { tool_calls: times(2, () => ({ id: ID, ...fn("f") })) }), call()[1]),
        chat(user, ...call(), ...call()),
      ],
      ["Unexpected tool call id", chat(user, replies("a"), call()[1]), called()],
      ["Not the same number", chat(user, call()[0], user), called()],
      ["maximum allowed of 8", shown(PNG, 9), shown(PNG, 8)],
      ["valid image", shown(CUT), shown(PNG)],
    ],
  ],
  [
    "gemini",
    "openai-chat",
    [
      ['[{"error":{"code":400,"message":"Invalid JSON payload', { store: false }, { top_p: 1 }],
      ["At most 512", tools(513), tools(512)],
      ["Invalid function name", tool("1a"), tool("a.b:1")],
      ["Cannot find field", schema(object({ a: { const: 1 } })), schema(object({ const: { type: "string" } }))],
      ["items: missing field", schema(BARE_LIST), schema(LIST)],
      ["property is not defined", schema(object({}, { required: ["a"] })), schema({ ...LIST, required: ["a"] })],
      ["function call turn comes", chat(system, ...call()), chat(user, ...call(), ...call())],
      ["function response turn comes", chat(user, call()[1]), called()],
      ["number of function response parts", chat(user, call()[0], user), called()],
      ["missing a thought_signature", signed(""), { model: "gemini-3-pro", ...chat(user, ...call(), user) }],
      ["Corrupted", signed("other"), signed("skip_thought_signature_validator")],
      ["Unable to process input image", shown(CUT), shown(PNG)],
    ],
  ],
  [
    "strict-template",
    "openai-chat",
    [
      ["must alternate", chat(user, user), chat(system, user, replies("a"), user), 500],
      ["except for tool calls", chat(user, ...call(), user), chat(user, ...call(), replies("a"), user), 500],
      ["got system", chat(user, system), chat(system, user), 500],
      ["Assistant message must have", chat(user, replies(""), user), called(), 500],
      ["arguments as JSON", called({ json: "{" }), called({ id: "bash:0" }), 500],
      ["must be followed by", chat(says("\ud83d")), chat(says("😀")), 500],
      ["Failed to load image", shown(CUT), shown(PNG)],
    ],
  ],
  [
    "ollama",
    "openai-chat",
    [
      ["<nil>", chat(user, replies(null), user), called()],
      ["invalid tool call arguments", called({ json: "[]" }), called()],
      ["invalid image input", shown(CUT), shown(PNG)],
      ["has no result", chat(user, call()[0], user), called()],
    ],
  ],
];

describe.each(RULES)("%s on %s", (profile, api, rows) => {
  for (const [words, bad, good, status = 400] of rows) {
    test(`refuses with: ${words}`, async () => {
      const { post } = await start(profile, { api, script: ["the only step"] });
      expect(await post(bad)).toMatchObject({ status, text: expect.stringContaining(words) });
      expect(await post(good)).toMatchObject({ status: 200 });
    });
  }

  test("the official SDK's ordinary request passes", async () => {
    const { model } = await start(profile, { api });
    expect(JSON.stringify(await sdkMessage(api, model))).toContain('"ok"');
  });

  test("pi's first two turns pass, with the mock's own ids and signatures", async () => {
    const first = { reasoning: profile === "mistral" ? "" : "Hm", toolCalls: [{ name: "f" }, { name: "f" }] };
    const { model } = await start(profile, { api, script: [first, "ok"] });
    // pi has to be told what these two providers do not take.
    const isPicky = profile === "mistral" || profile === "gemini";
    const compat = isPicky
      ? {
          supportsStore: false,
          supportsUsageInStreaming: profile !== "mistral",
          supportsDeveloperRole: false,
          maxTokensField: "max_tokens",
        }
      : {};
    const execute = async () => ({ content: [{ type: "text", text: "r" }], details: {} });
    const initialState = {
      systemPrompt: "Be brief",
      model: { ...piModel(api, model), compat, ...(profile === "anthropic" && { id: "claude-opus-5-5" }) },
      tools: [{ name: "f", label: "", description: "", parameters: object(), execute }],
    };
    await new Agent({ initialState, streamFn: piStream(api, model) } as never).prompt("hi");
    expect(model.requests.map(({ refusal }) => refusal)).toEqual([undefined, undefined]);
  });
});

test("every profile and API has its rules tested", () => {
  const pairs = scriptedProfiles.flatMap(({ profile, apis }) => apis.map((api) => [profile, api]));
  expect(pairs).toEqual(RULES.map(([profile, api]) => [profile, api]));
});

test.each([
  ["openai", "openai-chat", "maximum context length is 100 tokens"],
  ["openai", "openai-responses", "exceeds the context window"],
  ["anthropic", "anthropic-messages", "tokens > 100 maximum"],
  ["mistral", "openai-chat", "too large for model with 100 maximum"],
  ["gemini", "openai-chat", "maximum number of tokens allowed (100)"],
  ["strict-template", "openai-chat", "exceeds the available context size"],
] as const)("%s on %s refuses what is over its window", async (profile, api, words) => {
  const { post } = await start(profile, { api, contextWindow: 100 });
  const wrap = api === "openai-responses" ? input : chat;
  const room = 400 - JSON.stringify(wrap(says(""))).length;
  expect((await post(wrap(says(x(room))))).status).toBe(200);
  expect(await post(wrap(says(x(room + 1))))).toMatchObject({ status: 400, text: expect.stringContaining(words) });
});

test("mistral streams usage without being asked", async () => {
  const { model } = await start("mistral");
  expect(await sdkMessage(model.api, model)).toHaveProperty("usage.completion_tokens", 1);
});

test("ollama drops the oldest messages, and reports what is left", async () => {
  const { model, post } = await start("ollama");
  const { json } = await post(chat(system, says("the task"), replies(x(20_000)), says(x(4000)), replies("a"), user));
  expect(model.requests[0]).toMatchObject({
    system: "Be brief",
    history: [{ text: x(4000) }, { text: "a" }, { text: "hi" }],
  });
  expect(json.usage.prompt_tokens).toBeCloseTo(1040, -2);
  expect((await post(chat(says(x(20_000))))).json.usage.prompt_tokens).toBe(4096);
});

test("Claude's thinking is sealed, and bound to the conversation before it", async () => {
  const { post } = await start("anthropic", { script: ({ turn }) => ({ reasoning: `Hm ${turn}`, text: "a" }) });
  const model = "global.anthropic.claude-opus-5-5";
  const messages: ReturnType<typeof says>[] = [user];
  for (let turn = 0; turn < 3; turn++) messages.push(replies((await post({ model, messages })).json.content), user);
  const send = async (fields: object, headers = {}) =>
    (await post({ model, messages, ...fields }, headers)).json.error?.message;
  const marked = says([{ type: "text", text: "hi", cache_control: { type: "ephemeral" } }]);
  expect(await send({ messages: messages.with(0, marked) })).toBeUndefined();
  expect(await send({ messages: messages.with(1, replies("a")) })).toBeUndefined();
  expect(await send({ messages: messages.with(3, replies("a")) })).toMatch(/^messages.5.content.0: .* bound to/);
  for (const change of [{ system: "new" }, offer(object()), { messages: messages.with(0, says("A summary")) }]) {
    expect(await send(change)).toContain("bound to a different conversation");
    expect(await send({ ...change, model: "claude-sonnet-4-5" })).toBeUndefined();
  }
  const drop = {
    system: "new",
    thinking: { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } },
  };
  expect(await send(drop)).toContain("block_binding: Extra inputs");
  expect(await send(drop, { "anthropic-beta": "thinking-binding-controls-2026-08-01" })).toBeUndefined();
  const edited = JSON.parse(JSON.stringify(messages).replace("Hm 0", "Ha"));
  expect(await send({ messages: edited })).toBe("messages.1.content.0: Invalid `signature` in `thinking` block");
});

test.each(["mistral", "gemini"] as const)("%s takes back its own form of thinking", async (profile) => {
  const { post } = await start(profile, { script: () => ({ reasoning: "Hm", toolCalls: [{ name: "f" }] }) });
  const model = "gemini-3-pro";
  const { message } = (await post({ model })).json.choices[0];
  expect(JSON.stringify(message)).toContain(profile === "gemini" ? "thought_signature" : '"type":"thinking"');
  const result = { role: "tool", tool_call_id: message.tool_calls[0].id, content: "r" };
  expect((await post({ model, ...chat(user, message, result) })).status).toBe(200);
});

test.each([
  ["image/gif", 3, "474946383961030001000000003b"],
  ["image/jpeg", 3, "ffd8ffe00002ffc000080800020003 01ffd9"],
  ["image/webp", 3, "524946461100000057454250 5650384c050000002f02000000"],
])("%s is measured, unless it is cut", (type, side, hex) => {
  const bytes = Buffer.from(hex.replaceAll(" ", ""), "hex");
  expect(readPicture(bytes.toString("base64"))).toEqual({ type, side });
  expect(readPicture(bytes.subarray(0, -1).toString("base64"))).toBeUndefined();
});

test.each([
  { profile: "other" },
  { profile: "mistral", api: "openai-responses" },
  { contextWindow: 9 },
  { profile: "openai", contextWindow: 0 },
])("%j is a bad option", async (options) => {
  await expect(startScriptedModel({ script: [], ...options } as never)).rejects.toMatchObject({
    code: "invalid_option",
  });
});
