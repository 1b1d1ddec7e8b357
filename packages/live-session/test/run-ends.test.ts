import { openMemoryStore } from "@fairlead/durable-outbox";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { until } from "@fairlead/testkit";
import { describe, expect, test, vi } from "vitest";
import { piAgent } from "../src/pi.ts";
import { APIS, call, localRunner, outline, setUp, slowTool, tool } from "./support/harness.ts";

describe("a failure is never completed", () => {
  test.each(APIS)("%s: a last reply that is cut off at the output limit", async (api) => {
    const { session } = await setUp([{ text: "The answer is", stopReason: "length" }, "42"], { api });
    expect(await session.prompt("go")).toMatchObject({
      reason: "error",
      answer: "The answer is",
      isCutOff: true,
      retryable: false,
      error: expect.stringContaining("cut off"),
    });
    expect(await session.prompt("go on")).toMatchObject({ reason: "completed", answer: "42" });
  });

  test("a failed model call that the agent swallows", async () => {
    const runner = localRunner(async (setup) => {
      const agent = await piAgent()(setup);
      return { prompt: (message) => agent.prompt(message).catch(() => {}), abort: () => agent.abort() };
    });
    const { session } = await setUp([{ error: { status: 400, message: "bad schema" } }], { runner });
    expect(await session.prompt("go")).toMatchObject({ reason: "error", error: expect.stringContaining("bad schema") });
  });
});

test("a runner that is lost while an aborted tool winds down leaves no successor with a stale transcript", async () => {
  const done = Promise.withResolvers<string>();
  const execute = vi.fn(() => done.promise);
  const { session, runner, last } = await setUp([call("a"), "next"], { tools: [tool("a", execute)] });
  const first = session.prompt("one");
  await until(() => execute.mock.calls[0]);
  void session.abort();
  // The runner's idle comes before one of these pongs.
  for (let pings = 0; pings < 5; pings++) await session.ping();
  runner.kill();
  await new Promise((resolve) => setTimeout(resolve, 100));
  const second = session.prompt("two");
  done.resolve("late");
  expect((await first).reason).toBe("aborted");
  expect(await second).toMatchObject({ reason: "completed", answer: "next" });
  expect(last()).toEqual([
    "user: one",
    "assistant: a",
    "tool: cancelled by user",
    expect.stringMatching(/a {}: late.*two$/s),
  ]);
});

test.each([
  ["is told to the model", {}, expect.stringMatching(/^user: .*\n- slow {}: stopped half-way]\n\ntwo$/)],
  ["needs no word if the tool only reads", { readOnly: true }, "user: two"],
])("the error of a call that an abort interrupts %s", async (_name, traits, message) => {
  const slow = slowTool("slow", traits);
  const { session, last } = await setUp([call("slow"), "next", "last"], { tools: [slow] });
  await session.send("one");
  await until(() => slow.calls[0]);
  await session.abort();
  await session.prompt("two");
  await session.prompt("three");
  expect(last().slice(2)).toEqual(["tool: cancelled by user", message, "assistant: next", "user: three"]);
});

describe("an error says whether another run is worth trying", () => {
  const outage = { error: { status: 503 } };
  test.each([
    ["an outage", outage, {}, true],
    ["an outage, with one attempt allowed", outage, { maxModelAttempts: 1 }, true],
    ["a long Retry-After", { error: { status: 429 }, headers: { "retry-after": "3600" } }, {}, true],
    ["lost runners", "", { runner: { start: () => Promise.reject(new Error("gone")) }, maxRunnerLosses: 1 }, true],
    ["a wrong key", { error: { status: 401 } }, {}, false],
    ["an agent that cannot be made", "", { runner: localRunner(() => Promise.reject(new Error("bad"))) }, false],
  ])("%s", async (_name, reply, options, retryable) => {
    const { session, open } = await setUp(() => reply, { store: openMemoryStore(), name: "s", ...options });
    expect(await session.prompt("go")).toMatchObject({ reason: "error", retryable });
    expect(await (await open()).wait()).toMatchObject({ retryable });
  });
});

test.each([
  ["no runner starts", { start: () => Promise.reject(new Error("gone")) }, ["go"]],
  [
    "the agent fails before it takes it",
    localRunner(async (setup) =>
      Object.assign(await piAgent()(setup), { prompt: () => Promise.reject(new Error("no")) }),
    ),
    ["go"],
  ],
  ["only the model call fails", localRunner(), undefined],
])("a run's first message is listed as cleared if it is in no transcript: %s", async (_name, runner, texts) => {
  const { session } = await setUp([{ error: { status: 400 } }], { runner, maxRunnerLosses: 1 });
  expect((await session.prompt("go")).clearedMessages?.map(({ text }) => text)).toEqual(texts);
});

describe.each([true, false])("an aborted call (checkpoints: %s)", (hasCheckpoints) => {
  test.each([
    ["that ran to its end", "mail sent", /mail {}: mail sent/],
    ["that would not stop", new Promise(() => {}), /mail {}: .*outcome is unknown/],
  ])("%s is told to the model, once", async (_name, output, told) => {
    const runner = localRunner(async (setup) =>
      Object.assign(await piAgent()(setup), hasCheckpoints ? {} : { transcript: undefined }),
    );
    const tools = [tool("look", () => "seen"), tool("mail", () => (void session.abort(), output))];
    const { session, last } = await setUp([call("look"), call("mail"), "ok", "ok"], { runner, tools });
    expect((await session.prompt("one")).reason).toBe("aborted");
    await session.prompt("two");
    expect(last().at(-1)).toMatch(told);
    expect(last().at(-1)).not.toContain("look");
    await session.prompt("three");
    expect(last().at(-1)).toBe("user: three");
  });
});

test.each([8000, 128_000])("a message that the model cannot take does not end the session (%i)", async (window) => {
  const error = { status: 400, code: "context_length_exceeded", message: "The maximum context length is 8000 tokens" };
  const script = ({ rawBody, tools }) => (rawBody.length > 32_000 ? { error } : tools.length > 0 ? "fine" : "SUMMARY");
  const { session, last } = await setUp(script, { model: { id: "m", contextWindow: window } });
  expect((await session.prompt("a long log ".repeat(4000))).reason).toBe("error");
  expect(await session.prompt("never mind")).toMatchObject({ reason: "completed", answer: "fine" });
  expect(last()).toEqual([expect.stringContaining("SUMMARY"), "user: never mind"]);
});

describe("a run that is resumed with other settings does not forget the tools that ran", () => {
  async function interrupted(api: (typeof APIS)[number] = "openai-chat") {
    const slow = slowTool();
    const mail = vi.fn(() => "mail sent");
    const tools = [tool("page", () => "words ".repeat(3000)), tool("mail", mail), slow];
    const script = (request) => {
      if (request.tools.length === 0) return "SUMMARY";
      const seen = outline(request).join();
      if (seen.includes("mail sent")) return "done";
      if (!/words|SUMMARY/.test(seen)) return call("page");
      return { text: "sending", toolCalls: [{ name: "mail", arguments: { to: "a" } }, { name: "slow" }] };
    };
    const parts = await setUp(script, { api, store: openMemoryStore(), name: "s", tools });
    await parts.session.send("go");
    await until(() => slow.calls[0]);
    return { ...parts, mail };
  }

  test.each([
    ["openai-chat", "anthropic-messages"],
    ["anthropic-messages", "openai-responses"],
    ["openai-responses", "openai-chat"],
  ] as const)("from %s to %s", async (before, api) => {
    const { open, model, mail, last } = await interrupted(before);
    const baseUrl = api === "anthropic-messages" ? model.url : `${model.url}/v1`;
    const next = await open({ upstream: httpUpstream({ api, baseUrl, apiKey: "dummy-key" }) });
    expect(await next.wait()).toMatchObject({ reason: "completed", answer: "done" });
    expect(last().slice(-3)).toEqual(["assistant: mail,slow", "tool: mail sent", expect.stringContaining("unknown")]);
    expect([mail.mock.calls.length, model.requests.length]).toEqual([1, 3]);
  });

  test("a smaller window", async () => {
    const { open, mail } = await interrupted();
    const next = await open({ model: { id: "m", contextWindow: 5000 }, maxRunMs: 10_000 });
    expect(await next.wait()).toMatchObject({ reason: "completed", answer: "done" });
    expect(mail).toHaveBeenCalledOnce();
  });

  test("a turn limit that is already reached", async () => {
    const { open, mail } = await interrupted();
    const next = await open({ maxTurns: 1, maxRunMs: 10_000 });
    expect((await next.wait())?.reason).toBe("turn_limit");
    expect(await next.prompt("go on")).toMatchObject({ reason: "completed", answer: "done" });
    expect(mail).toHaveBeenCalledOnce();
  });
});
