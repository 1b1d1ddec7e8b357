import { until } from "@fairlead/testkit";
import { toolContent } from "@fairlead/tool-stream";
import { describe, expect, test, vi } from "vitest";
import { APIS, call, setUp, slowTool, tool } from "./support/harness.ts";

describe.each(APIS)("%s", (api) => {
  test("text and tool output stream, and the run ends with what was submitted", async () => {
    const echo = tool("echo", (_input, { progress }) => (progress("working"), "echoed"));
    const script = [{ text: "Let me look first.", chunkChars: 5, ...call("echo") }, call("submit", { answer: "42" })];
    const { session, events, eventsOf, last } = await setUp(script, { api, tools: [echo] });
    expect(await session.prompt("go")).toMatchObject({ reason: "completed", answer: "42", turns: 2 });
    expect(last()).toEqual(["user: go", "assistant: echo", "tool: echoed"]);
    expect(eventsOf("text_delta").map(({ text }) => text)).toEqual(["Let m", "e loo", "k fir", "st."]);
    expect(events.map(({ type }) => type).filter((type) => type !== "text_delta")).toEqual([
      "session_opened",
      "user_message",
      "runner_started",
      "model_reply",
      "tool_call",
      "tool_output",
      "tool_result",
      "model_reply",
      "tool_call",
      "tool_result",
      "result",
    ]);
  });

  test("a 429, a 503 and a cut stream are each tried again, visibly, within one turn", async () => {
    const script = [
      { error: { status: 429 }, headers: { "retry-after-ms": "40" } },
      { error: { status: 503 } },
      { text: "half an answer that never ends", chunkChars: 4, cut: true },
      "whole",
    ];
    const { session, eventsOf, last } = await setUp(script, { api, maxTurns: 1 });
    expect(await session.prompt("go")).toMatchObject({ reason: "completed", answer: "whole", turns: 1 });
    expect(eventsOf("model_failed")).toMatchObject([{ attempt: 1, retryInMs: 40 }, { attempt: 2 }, { attempt: 3 }]);
    expect(last()).toEqual(["user: go"]);
  });

  test("cut-off arguments are never run", async () => {
    const execute = vi.fn(() => "ran");
    const script = [
      { ...call("rm", '{"path":"build/tm'), stopReason: "length" as const },
      call("rm", '{"path":"x'),
      "gave up",
    ];
    const { session } = await setUp(script, { api, tools: [tool("rm", execute)] });
    expect(await session.prompt("go")).toMatchObject({ reason: "completed", answer: "gave up" });
    expect(execute).not.toHaveBeenCalled();
  });

  test("an image in a result reaches a model that takes images", async () => {
    const plot = tool("plot", () => toolContent([{ type: "image", mimeType: "image/png", data: "UElYRUxT" }]));
    const { session, model } = await setUp([call("plot"), "seen"], {
      api,
      tools: [plot],
      model: { id: "m", images: true },
    });
    await session.prompt("go");
    expect(model.requests[1]!.rawBody).toContain("UElYRUxT");
  });
});

describe("failures", () => {
  test("an error that a retry cannot mend ends the run, and the session goes on", async () => {
    const refusal = { error: { status: 400, message: "bad tool schema" } };
    const { session, model } = await setUp([refusal, refusal, "fine"]);
    expect(await session.prompt("one")).toMatchObject({
      reason: "error",
      error: expect.stringContaining("bad tool schema"),
    });
    expect(model.requests).toHaveLength(2);
    expect(await session.prompt("two")).toMatchObject({ reason: "completed", answer: "fine" });
  });

  test.each([{ error: { status: 500 } }, { text: "some words", cut: true }])("retries of %j end", async (step) => {
    const { session, model } = await setUp(() => step, { maxModelAttempts: 3 });
    expect(await session.prompt("go")).toMatchObject({
      reason: "error",
      error: expect.stringContaining("after 3 attempts"),
    });
    expect(model.requests).toHaveLength(3);
  });

  test("a wait that is too long is reported, not sat out", async () => {
    const { session } = await setUp([{ error: { status: 429 }, headers: { "retry-after": "86400" } }]);
    expect((await session.prompt("go")).error).toContain("86400 s");
  });

  test.each([
    { runner: undefined },
    { runner: { command: "node" } },
    { upstream: undefined },
    { store: Promise.resolve() },
    { model: undefined },
    { conversationScope: "run" },
    { compaction: "false" },
    { maxTokens: 5 },
    { limits: { maxTurns: 5 } },
  ])("the option %o is refused by name", async (option) => {
    const { open } = await setUp([]);
    const message = expect.stringMatching(new RegExp(`^${Object.keys(option)[0]}`));
    await expect(open(option as never)).rejects.toMatchObject({ code: "invalid_option", message });
  });

  test("bad options and messages name the cause", async () => {
    const { session, open } = await setUp([], { maxMessageBytes: 10 });
    await expect(open({ maxTurns: 0 })).rejects.toThrow("maxTurns");
    await expect(open({ maxCost: 1 })).rejects.toThrow("needs model.price");
    await expect(open({ tools: [tool("a", vi.fn()), tool("a", vi.fn())] })).rejects.toThrow('Two tools are named "a"');
    await expect(open({ name: "two\nlines" })).rejects.toThrow("control character");
    await expect(session.send(" ")).rejects.toThrow("needs some text");
    await expect(session.send("x".repeat(11))).rejects.toThrow("maxMessageBytes");
  });
});

describe("steer and abort", () => {
  test("a message in mid-run joins that run", async () => {
    const slow = slowTool();
    const { session, last } = await setUp([call("slow"), "both done"], { tools: [slow] });
    const first = session.prompt("one");
    await until(() => slow.calls[0]);
    const second = session.prompt("two");
    slow.calls[0]!.release("ok");
    expect(await second).toBe(await first);
    expect(last()).toEqual(["user: one", "assistant: slow", "tool: ok", "user: two"]);
  });

  test.each([true, 2])("abort closes the provider's socket (hang: %s)", async (hang) => {
    const { session, model } = await setUp([{ text: "a long answer, in many pieces", chunkChars: 2, hang }]);
    const controller = new AbortController();
    const result = session.prompt("go", { signal: controller.signal });
    await until(() => model.requests[0]);
    controller.abort();
    expect((await result).reason).toBe("aborted");
    await until(() => model.requests[0]!.clientLeft);
  });

  test("abort ends a wait between attempts", async () => {
    const { session, eventsOf } = await setUp([{ error: { status: 429 }, headers: { "retry-after": "500" } }]);
    await session.send("go");
    await until(() => eventsOf("model_failed")[0]);
    await session.abort();
    expect((await session.wait())?.reason).toBe("aborted");
  });

  test("abort reaches the tool and reports discarded steers; a message sent after it starts the next run", async () => {
    const slow = slowTool();
    const { session, last, runner } = await setUp([call("slow"), "next answer"], { tools: [slow] });
    const first = session.prompt("one");
    await until(() => slow.calls[0]);
    await session.send("dropped");
    void session.abort();
    const next = session.prompt("two");
    expect(await first).toMatchObject({ reason: "aborted", clearedMessages: [{ text: "dropped" }] });
    expect(slow.calls[0]!.signal.aborted).toBe(true);
    expect(await next).toMatchObject({ reason: "completed", answer: "next answer" });
    expect(last()).toEqual([
      "user: one",
      "assistant: slow",
      "tool: cancelled by user",
      expect.stringMatching(/\n\ntwo$/),
    ]);
    expect(runner.starts()).toBe(1);
  });

  test("close settles a pending prompt and aborts its tool", async () => {
    const slow = slowTool();
    const { session } = await setUp([call("slow")], { tools: [slow] });
    const result = session.prompt("go").catch((error) => error.code);
    await until(() => slow.calls[0]);
    expect(await session.ping()).toBeGreaterThan(0);
    await session.close();
    expect([await result, slow.calls[0]!.signal.aborted, session.status]).toEqual(["closed", true, "closed"]);
  });
});

describe("approval and limits", () => {
  test.each([
    [() => false, "did not allow"],
    [() => "not on a Friday", "not on a Friday"],
    [() => Promise.reject(new Error("hook broke")), "hook broke"],
  ])("a refusal is told to the model (%#)", async (approve, told) => {
    const execute = vi.fn();
    const { session, last } = await setUp([call("deploy"), call("submit", { answer: "no" })], {
      tools: [tool("deploy", execute)],
      approve,
    });
    expect(await session.prompt("go")).toMatchObject({ reason: "completed", answer: "no" });
    expect(last().at(-1)).toContain(told);
    expect(execute).not.toHaveBeenCalled();
  });

  test("a hook that never answers does not hold up an abort", async () => {
    const approve = vi.fn(() => new Promise<boolean>(() => {}));
    const { session } = await setUp([call("a")], { tools: [tool("a", vi.fn())], approve });
    const result = session.prompt("go");
    await until(() => approve.mock.calls[0]);
    await session.abort();
    expect((await result).reason).toBe("aborted");
  });

  test("a tool's own calls are approved, counted and journalled", async () => {
    const execute = vi.fn(() => ({ n: 1 }));
    const outer = tool("outer", async (_input, { callTool }) => {
      const results = [await callTool(tool("secret", execute), {}), await callTool(tool("inner", execute), {})];
      return results.map(({ value, isError }) => value ?? isError);
    });
    const script = [call("outer"), call("outer")];
    const { session, eventsOf, last } = await setUp(script, {
      tools: [outer],
      approve: ({ name }) => name !== "secret",
      maxToolCalls: 4,
    });
    expect((await session.prompt("go")).reason).toBe("budget");
    expect(last().at(-1)).toBe('tool: [true,{"n":1}]');
    expect(eventsOf("tool_call").map(({ name, parentCallId }) => [name, parentCallId])).toEqual([
      ["outer", undefined],
      ["secret", "call_1"],
      ["inner", "call_1"],
      ["outer", undefined],
    ]);
    expect(execute).toHaveBeenCalledOnce();
  });

  test.each([
    [{ maxTurns: 3 }, "turn_limit", 3, 3],
    [{ maxToolCalls: 2 }, "budget", 3, 2],
    [{ maxTotalTokens: 200 }, "budget", 2, 2],
    [{ maxCost: 0.25 }, "budget", 3, 3],
  ])("%j ends the run as %s", async (limits, reason, modelCalls, toolCalls) => {
    const execute = vi.fn(() => "ok");
    const step = { ...call("again"), usage: { inputTokens: 90, outputTokens: 10 } };
    const priced = { id: "m", price: { input: 1000, output: 1000 } };
    const { session, model } = await setUp(() => step, { tools: [tool("again", execute)], ...limits, model: priced });
    expect(await session.prompt("go")).toMatchObject({ reason, error: expect.any(String) });
    expect([model.requests.length, execute.mock.calls.length]).toEqual([modelCalls, toolCalls]);
  });

  test("the time limit stops a run that hangs", async () => {
    const { session } = await setUp([{ hang: true }], { maxRunMs: 50 });
    expect(await session.prompt("go")).toMatchObject({
      reason: "budget",
      error: expect.stringContaining("time limit"),
    });
  });

  test("a result over the limit becomes an error result", async () => {
    const big = tool("big", () => "x".repeat(5000));
    const { session, last, eventsOf } = await setUp([call("big"), "ok"], { tools: [big], maxToolResultBytes: 100 });
    await session.prompt("go");
    expect(eventsOf("tool_result")).toMatchObject([{ isError: true }]);
    expect(last().at(-1)).toContain("over the limit of 100");
  });
});
