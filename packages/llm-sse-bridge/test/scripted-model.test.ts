import { until } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { httpUpstream } from "../src/index.ts";
import { piMessage, sdkMessage } from "./clients.ts";
import { APIS, ask, KEY, listening, overChannel, post, relay, scripted, watched } from "./support.ts";

const STEP = {
  reasoning: "Let me think about it 🤔.",
  text: "Here is a reply, in € and more than one chunk.",
  toolCalls: [{ name: "add", arguments: { a: 1, b: 2 } }, { name: "now" }],
  usage: { inputTokens: 10, outputTokens: 5, cacheReadTokens: 100, cacheWriteTokens: 20 },
};

const HISTORIES = {
  "openai-chat": {
    call: { role: "assistant", tool_calls: [{ id: "a", type: "function", function: { name: "f", arguments: "{}" } }] },
    result: { role: "tool", tool_call_id: "a", content: "out" },
  },
  "openai-responses": {
    call: { type: "function_call", call_id: "a", name: "f", arguments: "{}" },
    result: { type: "function_call_output", call_id: "a", output: "out" },
  },
  "anthropic-messages": {
    call: { role: "assistant", content: [{ type: "tool_use", id: "a", name: "f", input: {} }] },
    result: { role: "user", content: [{ type: "tool_result", tool_use_id: "a", content: "out" }] },
  },
};

describe.each(APIS)("%s", (api) => {
  const user = { role: "user", content: "hi" };
  const { call, result } = HISTORIES[api];
  const withHistory = (...items: object[]) => ask(api, { [api === "openai-responses" ? "input" : "messages"]: items });

  test.each([true, false])("a step is reported as it was written (stream: %s)", async (stream) => {
    const { upstream } = await scripted(api, [STEP]);
    const { reply, deltas } = await relay(upstream, ask(api, { stream, stream_options: { include_usage: true } }));
    expect(reply).toMatchObject({
      text: STEP.text,
      reasoning: STEP.reasoning,
      toolCalls: [
        { id: "call_0_0", name: "add", arguments: '{"a":1,"b":2}', valid: true },
        { id: "call_0_1", name: "now", arguments: "{}", valid: true },
      ],
      stopReason: "tool_calls",
      usage: { ...STEP.usage, totalTokens: 135 },
      isUsageEstimated: false,
    });
    expect(deltas.map(({ text }) => text).join("")).toBe(STEP.reasoning + STEP.text);
  });

  test("the reply assembled from a stream is the one that a call without streaming gives", async () => {
    const { upstream } = await scripted(api, () => STEP);
    const streamed = await relay(upstream, ask(api, { stream_options: { include_usage: true } }));
    expect(streamed.reply.native).toEqual(await (await post(upstream, ask(api, { stream: false }))).json());
  });

  test("pi and the official SDK get the same through channel and endpoint as from the model itself", async () => {
    const { model, upstream } = await scripted(api, () => STEP);
    const bridge = await listening(overChannel(upstream).upstream);
    const direct = { baseUrl: model.baseUrl, token: KEY };
    expect(await sdkMessage(api, bridge)).toEqual(await sdkMessage(api, direct));
    expect(await piMessage(api, bridge)).toEqual({ ...(await piMessage(api, direct)), stopReason: "toolUse" });
  });

  test("a script sees the history in neutral terms", async () => {
    const { model, upstream } = await scripted(api, ({ turn, history }) => `${turn} ${history.at(-1)!.text}`);
    expect((await relay(upstream, withHistory(user, call, result))).reply.text).toBe("1 out");
    expect(model.requests[0]!.history).toEqual([
      { role: "user", text: "hi", toolCalls: [] },
      { role: "assistant", text: "", toolCalls: [{ id: "a", name: "f", arguments: "{}" }] },
      { role: "tool", text: "out", toolCalls: [], toolCallId: "a" },
    ]);
  });

  test.each([
    ["follows no call", [user, result]],
    ["has no result", [user, call]],
    ["has no result", [user, call, user, result]],
    ["has two results", [user, call, result, result]],
  ])("a history in which something %s is refused", async (fault, items) => {
    const { upstream } = await scripted(api, ["unused"]);
    const { error } = await relay(upstream, withHistory(...items));
    expect(error).toMatchObject({ status: 400, retryable: false, message: expect.stringContaining(fault) });
  });

  test("it wants its key, and says when the script has run out", async () => {
    const { model, upstream } = await scripted(api, []);
    expect((await relay(httpUpstream({ api, baseUrl: model.baseUrl }))).error.code).toBe("unauthorized");
    expect((await relay(upstream)).error.message).toContain("it has 0 steps");
  });

  test.each([true, 0, 999])("cut: %s never gives a whole reply", async (cut) => {
    const { model, upstream } = await scripted(api, () => ({ ...STEP, cut }));
    for (const stream of [true, false]) {
      const { error } = await relay(upstream, ask(api, { stream }));
      expect(error).toMatchObject({ code: "connection_lost", retryable: true });
    }
    expect(model.requests[0]!.clientLeft).toBe(false);
  });

  test.each([true, 0, 6])(
    "hang: %s lasts until the client leaves, which closes the provider's socket",
    async (hang) => {
      const { model, upstream: provider } = await scripted(api, () => ({ ...STEP, hang }));
      const { upstream, errors, deltas } = watched(provider);
      const remote = overChannel(upstream).upstream;
      const bridge = await listening(remote);
      const senders = [bridge.send, (body: object, init: RequestInit) => post(remote, body, init)];
      for (const [at, send] of senders.entries()) {
        deltas.length = 0;
        const leaving = new AbortController();
        const reading = send(ask(api), { signal: leaving.signal }).then((response) => response.text());
        await until(() => model.requests[at] && (hang !== 6 || deltas.length > 0));
        leaving.abort();
        await expect(reading).rejects.toThrow(/abort/i);
        await until(() => model.requests[at]!.clientLeft && errors[at]);
      }
      expect(errors.map(({ code }) => code)).toEqual(["aborted", "aborted"]);
    },
  );
});
