import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { functionUpstream, renderStream } from "../src/index.ts";
import { piMessage, playing, sdkMessage } from "./clients.ts";
import { APIS, ask, canned, cutAt, eventsOf, relay, scripted } from "./support.ts";

const data = (event: object) => `data: ${JSON.stringify(event)}\n\n`;
const named = (event: { type: string; [key: string]: unknown }) => `event: ${event.type}\n${data(event)}`;
const delta = (fields: object) => data({ id: "c", choices: [{ index: 0, delta: fields }] });
const finish = (reason: string) => data({ id: "c", choices: [{ index: 0, delta: {}, finish_reason: reason }] });
const call = (index?: number, id?: string, json?: unknown, name: string | null = "f") =>
  delta({ tool_calls: [{ index, id, function: { name: name ?? undefined, arguments: json } }] });
const DONE = "data: [DONE]\n\n";
const HI = delta({ role: "assistant", content: "hi" });
const chat = (...events: string[]) => relay(canned("openai-chat", events));
const START = named({ type: "message_start", message: { id: "m", content: [], usage: { input_tokens: 7 } } });

describe("Chat tool calls", () => {
  const [one, two] = ['{"n":1}', '{"n":2}'];
  test.each([
    ["no index", [call(undefined, "a", one), call(undefined, "b", two)]],
    ["index 0 throughout", [call(0, "a", one), call(0, "b", two)]],
    ["index 0 and no ids", [call(0, undefined, one), call(0, undefined, two)]],
    ["indexes from 1", [call(1, "a", one), call(2, "b", two)]],
    ["objects for arguments", [call(0, "a", { n: 1 }), call(1, "b", { n: 2 })]],
    ["a new id on each fragment", [call(0, "a", '{"n"'), call(0, "x", ":1}", null), call(1, "b", two)]],
    ["the name on each fragment", [call(0, "a", '{"n"'), call(0, "a", ":1}"), call(1, "b", two)]],
    ["fragments in turns", [call(0, "a", "{"), call(0, "b", "{"), call(0, "a", '"n":1}'), call(0, "b", '"n":2}')]],
  ])("with %s are two calls for every client", async (_name, events) => {
    const { text, reply } = await chat(...events, finish("tool_calls"), DONE);
    expect(reply.toolCalls.map((made) => made.arguments)).toEqual([one, two]);
    expect(await sdkMessage("openai-chat", playing(text))).toMatchObject({
      choices: [
        {
          message: {
            tool_calls: reply.toolCalls.map(({ id, arguments: json }) => ({
              id,
              function: { name: "f", arguments: json },
            })),
          },
        },
      ],
    });
    expect((await piMessage("openai-chat", playing(text))).content).toMatchObject([
      { arguments: { n: 1 } },
      { arguments: { n: 2 } },
    ]);
  });

  test("come out whole however their arguments are cut up and numbered", async () => {
    const calls = fc.array(fc.dictionary(fc.string(), fc.string({ unit: "grapheme" })), { minLength: 1, maxLength: 4 });
    const numbering = fc.constantFrom<(at: number) => number | undefined>(
      (at) => at,
      () => 0,
      () => undefined,
    );
    await fc.assert(
      fc.asyncProperty(calls, numbering, fc.integer({ min: 1, max: 9 }), async (inputs, index, size) => {
        const texts = inputs.map((input) => JSON.stringify(input));
        const events = texts.flatMap((json, at) => [
          call(index(at), `id${at}`, ""),
          ...json.match(new RegExp(`.{1,${size}}`, "gs"))!.map((piece) => call(index(at), undefined, piece, null)),
        ]);
        const first = await chat(...events, finish("tool_calls"), DONE);
        expect(first.reply.toolCalls.map((made) => made.arguments)).toEqual(texts);
        expect((await chat(first.text)).text).toBe(first.text);
      }),
    );
  });

  test("with no arguments get {}, unless the reply was cut there", async () => {
    const { text, reply } = await chat(call(0, "a", ""), finish("tool_calls"), DONE);
    expect(reply.toolCalls).toMatchObject([{ arguments: "{}", valid: true }]);
    expect(await sdkMessage("openai-chat", playing(text))).toMatchObject({
      choices: [{ finish_reason: "tool_calls", message: { tool_calls: [{ function: { arguments: "{}" } }] } }],
    });
    expect((await chat(call(0, "a", ""), finish("length"), DONE)).reply.toolCalls).toMatchObject([{ valid: false }]);
  });

  test("keep their signatures, also when rendered from the whole reply", async () => {
    const extra_content = { google: { thought_signature: "c2ln" } };
    const { text, reply } = await chat(
      delta({ reasoning: "a", reasoning_details: [{ type: "reasoning.text", index: 0, text: "a" }] }),
      delta({ reasoning: "b", reasoning_details: [{ type: "reasoning.text", index: 0, text: "b", signature: "s" }] }),
      delta({ reasoning_details: [{ type: "reasoning.encrypted", id: "a", data: "e" }] }),
      delta({ tool_calls: [{ id: "a", function: { name: "f", arguments: "{}" }, extra_content }] }),
      finish("stop"),
    );
    const message = {
      reasoning_details: [{ text: "ab", signature: "s" }, { data: "e" }],
      tool_calls: [{ extra_content }],
    };
    expect(reply).toMatchObject({ stopReason: "tool_calls", native: { choices: [{ message }] } });
    const rendered = renderStream("openai-chat", reply.native);
    expect(await piMessage("openai-chat", playing(rendered))).toEqual(await piMessage("openai-chat", playing(text)));
    expect((await chat(rendered)).reply.native.choices).toEqual(reply.native.choices);
  });
});

describe.each(APIS)("%s", (api) => {
  test.each(['{"n":"ab', "[1]", "{}{}"])("arguments %s stay as they are, in a reply marked as cut", async (json) => {
    const { upstream } = await scripted(api, () => ({ toolCalls: [{ name: "f", arguments: json }] }));
    const { reply, text } = await relay(upstream);
    const broken = { stopReason: "length", toolCalls: [{ arguments: json, valid: false }] };
    expect(reply).toMatchObject(broken);
    expect((await piMessage(api, playing(text))).stopReason).toBe("length");
    expect((await relay(canned(api, [renderStream(api, reply.native)]))).reply).toMatchObject(broken);
    expect((await relay(upstream, ask(api, { stream: false }))).reply).toMatchObject(broken);
  });

  test("a reply in the wrong form, or under the wrong content type, is put right", async () => {
    const { upstream } = await scripted(api, [{ text: "hi €", toolCalls: [{ name: "f" }] }]);
    const { reply, text: sse } = await relay(upstream);
    const json = JSON.stringify(reply.native);
    for (const type of ["application/json", "text/event-stream", "text/plain"]) {
      for (const body of [json, sse]) {
        for (const stream of [true, false]) {
          const got = await relay(canned(api, cutAt(body, [0, 1, 50]), type), ask(api, { stream }));
          expect(got.reply?.native, `${type} ${body.slice(0, 5)} ${stream}`).toEqual(reply.native);
          expect(got.response.headers.get("content-type")).toBe(stream ? "text/event-stream" : "application/json");
          expect(got.text.startsWith("{")).toBe(!stream);
        }
      }
    }
  });

  test("a stream of another API is not taken for a reply", async () => {
    const { error } = await relay(canned(api, api === "openai-chat" ? [START] : [HI, finish("stop"), DONE]));
    expect(error).toMatchObject({ code: "invalid_response", retryable: false });
  });

  test("the error event for a cut stream fails pi and the official SDK", async () => {
    const { text } = await relay((await scripted(api, [{ text: "x".repeat(200), cut: true }])).upstream);
    await expect(sdkMessage(api, playing(text))).rejects.toThrow("was lost");
    expect(await piMessage(api, playing(text))).toMatchObject({ errorMessage: expect.stringContaining("was lost") });
  });
});

test("usage after the finish reason is kept, and given a list of choices", async () => {
  const { reply, text } = await chat(
    HI,
    finish("stop"),
    data({ usage: { prompt_tokens: 3, completion_tokens: 1 } }),
    DONE,
  );
  expect(reply).toMatchObject({ text: "hi", usage: { inputTokens: 3, outputTokens: 1 } });
  expect(eventsOf(text).at(-1).choices).toEqual([]);
});

test("a BOM, CRLF, no space after the colon and a split character are harmless at every cut", async () => {
  const plain = delta({ role: "assistant", content: "€" }) + finish("stop") + DONE;
  const sse = `\uFEFF${plain.replaceAll("\n", "\r\n").replaceAll("data: ", "data:")}`;
  for (let at = 0; at < Buffer.byteLength(sse); at++) {
    expect((await relay(canned("openai-chat", cutAt(sse, [at])))).text).toBe(plain);
  }
});

test("keep-alives stay comments, and empty data is dropped", async () => {
  const { text } = await chat(
    ": wait\n\n",
    "data:\n\n",
    "data: : ping\n\n",
    "event: ping\ndata: x\n\n",
    HI,
    finish("stop"),
    DONE,
  );
  expect(text).toBe(`: wait\n${HI}${finish("stop")}${DONE}`);
});

test("a stream needs a finish reason or the end marker, and the client gets both", async () => {
  expect((await chat(HI)).error).toMatchObject({ code: "truncated", retryable: true });
  expect((await chat(DONE)).error.code).toBe("truncated");
  for (const ending of [DONE, finish("stop"), finish("stop").trim()]) {
    const { text } = await chat(HI, ending);
    expect(text.endsWith(DONE)).toBe(true);
    expect(await piMessage("openai-chat", playing(text))).toMatchObject({
      stopReason: "stop",
      content: [{ text: "hi" }],
    });
  }
});

test("an event that is not JSON fails the call instead of leaving a gap", async () => {
  expect((await chat(HI, 'data: {"choices":[{\n\n', finish("stop"), DONE)).error.code).toBe("invalid_response");
});

test("an error after 200 keeps its type, and no success follows it", async () => {
  const overloaded = named({ type: "error", error: { type: "overloaded_error", message: "busy" } });
  const { text, error, replies, failure } = await relay(canned("anthropic-messages", [START, overloaded]));
  expect(text).toBe(START + overloaded);
  expect(error).toMatchObject({ code: "provider_error", status: 529, retryable: true });
  expect([replies, failure.usage.inputTokens]).toEqual([[], 7]);

  for (const event of [
    data({ error: { code: 502, message: "down" } }),
    finish("error"),
    "event: error\ndata: down\n\n",
  ]) {
    const failed = await chat(HI, finish("stop"), event, DONE);
    expect(failed.error.retryable).toBe(true);
    expect(failed.text).not.toMatch(/DONE|"stop"/);
    await expect(sdkMessage("openai-chat", playing(failed.text))).rejects.toThrow(/down|an error/);
  }
});

test("reasoning under changing names is all there under the first", async () => {
  const events = [{ reasoning: "a" }, { reasoning_content: "b" }, { reasoning: "c", reasoning_content: "c" }].map(
    delta,
  );
  const { text, reply } = await chat(...events, finish("stop"), DONE);
  expect(reply.reasoning).toBe("abc");
  expect(
    eventsOf(text)
      .map((event) => event.choices[0].delta.reasoning ?? "")
      .join(""),
  ).toBe("abc");
});

test("a signed thinking block with no text survives", async () => {
  const sse = [
    START,
    named({ type: "content_block_start", index: 0, content_block: { type: "thinking", thinking: "" } }),
    named({ type: "content_block_delta", index: 0, delta: { type: "signature_delta", signature: "c2ln" } }),
    named({ type: "content_block_stop", index: 0 }),
    named({ type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 1 } }),
    named({ type: "message_stop" }),
  ];
  const { text, reply } = await relay(canned("anthropic-messages", sse));
  expect(text).toBe(sse.join(""));
  const content = [{ type: "thinking", thinking: "", signature: "c2ln" }];
  const rendered = playing(renderStream("anthropic-messages", reply.native));
  expect(await sdkMessage("anthropic-messages", rendered)).toMatchObject({ content });
});

test("a Responses stream whose last event lacks the items gets them back", async () => {
  const item = { type: "function_call", id: "fc", call_id: "a", name: "f", arguments: "" };
  const { text, reply } = await relay(
    canned("openai-responses", [
      named({ type: "response.output_item.done", output_index: 0, item }),
      named({ type: "response.completed", response: { status: "completed", output: [] } }),
    ]),
  );
  expect(reply.toolCalls).toEqual([{ id: "a", name: "f", arguments: "{}", valid: true }]);
  expect(eventsOf(text).at(-1).response.output).toEqual([{ ...item, arguments: "{}" }]);
});

test("a host's bare completion, with no finish reason, streams to pi", async () => {
  const message = { reasoning_content: "r", tool_calls: [{ id: "a", function: { name: "f", arguments: '{"n":1}' } }] };
  const { text } = await relay(functionUpstream({ api: "openai-chat", complete: () => ({ choices: [{ message }] }) }));
  expect(await piMessage("openai-chat", playing(text))).toMatchObject({
    stopReason: "toolUse",
    content: [
      { thinking: "r", thinkingSignature: "reasoning_content" },
      { id: "a", arguments: { n: 1 } },
    ],
  });
});

test.each(["abort", "insufficient_system_resource"])("the finish reason %s is a failure", async (reason) => {
  const { error, text } = await chat(call(0, "a", ""), finish(reason), DONE);
  expect(error).toMatchObject({ retryable: true, message: expect.stringContaining(reason) });
  expect(text).not.toContain("[DONE]");
});

test("Mistral's model_length is a stop for length, so a call with no arguments yet is not run", async () => {
  const { reply, text } = await chat(call(0, "a", ""), finish("model_length"), DONE);
  expect(reply).toMatchObject({ stopReason: "length", toolCalls: [{ valid: false }] });
  expect(eventsOf(text).at(-1).choices[0].finish_reason).toBe("length");
});
