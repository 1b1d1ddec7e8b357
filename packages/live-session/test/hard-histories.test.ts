// Histories and replies that could leave a session stuck, or end it as completed with the task lost.
import { openMemoryStore } from "@fairlead/durable-outbox";
import type { ScriptedRequest } from "@fairlead/llm-sse-bridge/testing";
import { toolContent } from "@fairlead/tool-stream";
import { describe, expect, test } from "vitest";
import { ownAgent, toolLoop } from "./support/agents.ts";
import { APIS, call, localRunner, outline, setUp, tool } from "./support/harness.ts";

const durable = () => ({ store: openMemoryStore(), name: "s" });
const refuse = (message: string, status = 400) => ({ error: { status, message } });
const image = (data: string) => ({ type: "image", mimeType: "image/png", data }) as const;
const isSummary = ({ tools }: ScriptedRequest) => tools.length === 0;

describe("a refused request", () => {
  const strictTurns = ({ history }: ScriptedRequest) =>
    history.some(({ role }, at) => role === "user" && at > 0 && history[at - 1]!.role !== "assistant")
      ? refuse("The order is wrong")
      : call("submit", { answer: "ok" });

  test.each([
    ["pi", undefined],
    ["any agent", ownAgent(toolLoop)],
  ])("of %s is repaired once, and the next host of that model starts from the repair", async (_name, agent) => {
    const { session, open, model, eventsOf } = await setUp(strictTurns, { ...durable(), runner: localRunner(agent) });
    for (const text of ["one", "two", "three"]) expect((await session.prompt(text)).answer).toBe("ok");
    expect((await (await open()).prompt("four")).answer).toBe("ok");
    expect(model.requests).toHaveLength(6);
    expect(eventsOf("warning")).toMatchObject([
      { code: "request_repaired", message: expect.stringMatching(/order is wrong.*in turn/) },
    ]);
    await (await open({ model: "another" })).prompt("five");
    expect(model.requests).toHaveLength(9);
  });

  test.each(APIS)("%s: refused images become notes, and later ones are still shown", async (api) => {
    const shot = tool("shot", () => toolContent([image("R09PRA=="), image("QkFEQkFE")]));
    const script = ({ rawBody, turn }) =>
      rawBody.includes("QkFE") ? refuse("Could not process image") : ([call("shot"), "seen"][turn] ?? "again");
    const { session, model } = await setUp(script, { api, tools: [shot], model: { id: "m", images: true } });
    expect((await session.prompt("go")).answer).toBe("seen");
    const sent = model.requests.length;
    expect((await session.prompt([image("TkVX")])).answer).toBe("again");
    expect(model.requests.slice(sent).map(({ rawBody }) => rawBody)).toEqual([
      expect.stringMatching(/left out.*left out.*TkVX/),
    ]);
  });

  test.each(APIS)("%s: a message that a filter refuses fails its own run, and no later one", async (api) => {
    const { session } = await setUp(({ rawBody }) => (rawBody.includes("forbidden") ? refuse("Blocked") : "fine"), {
      api,
    });
    await session.prompt("hello");
    expect(await session.prompt("forbidden")).toMatchObject({
      reason: "error",
      error: expect.stringContaining("Blocked"),
    });
    for (const text of ["something else", "and more"]) expect((await session.prompt(text)).answer).toBe("fine");
  });
});

describe.each(APIS)("%s", (api) => {
  test("a run that the model refuses is left out from then on", async () => {
    const script = (request) => {
      if (request.rawBody.includes("forbidden")) return { text: "", stopReason: "refusal" as const };
      return request.history.at(-1).text === "look it up" ? call("search") : "fine";
    };
    const { session, open, last } = await setUp(script, {
      ...durable(),
      api,
      tools: [tool("search", () => "forbidden")],
    });
    expect(await session.prompt("forbidden")).toMatchObject({ reason: "error", isRefused: true, retryable: false });
    await session.prompt("hello");
    expect((await session.prompt("look it up")).isRefused).toBe(true);
    expect((await (await open()).prompt("never mind")).answer).toBe("fine");
    expect(last()).toEqual(["user: hello", "assistant: fine", expect.stringMatching(/1 calls.*refused.*never mind$/s)]);
  });

  test.each([{ text: "" }, { reasoning: "Hmm", text: " " }])(
    "the reply %j gets a nudge, and is never an answer",
    async (empty) => {
      const script = [{ text: "Let me look.", ...call("look") }, empty, "Found it.", empty, empty, empty];
      const { session, last } = await setUp(script, { api, tools: [tool("look", () => "seen")] });
      expect(await session.prompt("go")).toMatchObject({ reason: "completed", answer: "Found it." });
      expect(last().at(-1)).toContain("was empty");
      expect(await session.prompt("again")).toMatchObject({
        reason: "error",
        turns: 3,
        error: expect.stringContaining("without an answer"),
      });
    },
  );
});

test("old images leave the transcript, so that any number of them can be looked at", async () => {
  let shots = 0;
  const shot = tool("shot", () =>
    toolContent([
      image(
        String(++shots)
          .padStart(4, "0")
          .repeat(2 ** 20),
      ),
    ]),
  );
  const options = {
    tools: [shot],
    model: { id: "m", images: true, contextWindow: 1e6 },
    maxTranscriptBytes: 24 * 2 ** 20,
  };
  let newest = "";
  const script = ({ rawBody }) => ((newest = rawBody), shots < 9 ? call("shot") : "done");
  const { session } = await setUp(script, options);
  expect(await session.prompt("go")).toMatchObject({ reason: "completed", answer: "done" });
  expect([newest.includes("00090009"), newest.includes("00010001")]).toEqual([true, false]);
});

describe("a summary", () => {
  const TASK = "Rename the module, and keep its old name working.";
  async function work(
    summary: (request: ScriptedRequest) => object | string,
    options = {},
    refusal?: (request) => object | undefined,
  ) {
    let pages = 0;
    const page = tool("page", () => `page ${++pages} ${"words ".repeat(500)}`);
    const script = (request) =>
      refusal?.(request) ?? (isSummary(request) ? summary(request) : pages < 40 ? call("page") : "finished");
    const parts = await setUp(script, { tools: [page], model: { id: "m", contextWindow: 16_384 }, ...options });
    expect(await parts.session.prompt(TASK)).toMatchObject({ reason: "completed", answer: "finished" });
    expect(parts.last()[0]).toContain(TASK);
    expect(parts.model.requests.filter(isSummary).length).toBeGreaterThan(1);
    return parts;
  }

  test.each([
    ["is cut off", { text: "The user asked to", stopReason: "length" }],
    ["is empty", { text: "" }],
    ["is refused", { text: "No.", stopReason: "refusal" }],
    ["fails", refuse("No such thing", 404)],
  ])("that %s is not taken, and the task is kept", async (_name, step) => {
    const { last } = await work(() => step);
    expect(last()[0]).toMatch(/^user: The earlier part.*extracts/);
  });

  test("that needs more room is asked for again with it", async () => {
    const thinker = ({ body }) =>
      body.max_completion_tokens > 3000 ? "WHOLE" : { reasoning: "hmm", stopReason: "length" };
    expect((await work(thinker)).last()[0]).toContain("WHOLE");
  });

  test.each([
    "the prompt is longer than the context length",
    "Trying to keep the first 9000 tokens when context the overflows",
    "the request exceeds the available context size (8192 tokens), try increasing it",
  ])("is made when the server says %j", async (message) => {
    await work(
      () => "SUMMARY",
      { model: "m" },
      ({ rawBody }) => (rawBody.length > 30_000 ? refuse(message) : undefined),
    );
  });

  test("is made for bytes that cost no tokens", async () => {
    let pages = 0;
    const page = tool("page", () => (pages++, "\u0001".repeat(500_000)));
    let largest = 0;
    const script = (request) => (
      (largest = Math.max(largest, request.rawBody.length)),
      isSummary(request) ? "SUMMARY" : pages < 6 ? call("page") : "finished"
    );
    const { session } = await setUp(script, { tools: [page], model: { id: "m", contextWindow: 1e8 } });
    expect([(await session.prompt(TASK)).answer, largest < 13 * 2 ** 20]).toEqual(["finished", true]);
  });

  test("of Claude thinks as little as the session does, and writes no cache", async () => {
    const hints = {
      thinkingLevelMap: { off: null, minimal: null, low: "low" },
      compat: { forceAdaptiveThinking: true, supportsMidConvoEffort: true },
    };
    const options = {
      api: "anthropic-messages",
      model: { id: "m", contextWindow: 16_384, reasoning: true, thinking: "off", hints },
    };
    const { model } = await work(() => "SUMMARY", options);
    expect(new Set(model.requests.flatMap(({ rawBody }) => rawBody.match(/"effort":"\w+"/g)))).toEqual(
      new Set(['"effort":"low"']),
    );
    expect(model.requests.filter((request) => isSummary(request) && request.rawBody.includes("cache_control"))).toEqual(
      [],
    );
  });
});

test.each(["openai-chat", "openai-responses"] as const)(
  "%s: a session has one cache key, and no other has it",
  async (api) => {
    const { session, open, model } = await setUp(() => "ok", { ...durable(), api, model: "gpt-5" });
    await session.prompt("one");
    await (await open()).prompt("two");
    await (await open({ name: "other" })).prompt("one");
    const [first, second, other] = model.requests.map(({ body, headers }) => [
      body.prompt_cache_key,
      headers["x-session-id"],
    ]);
    expect([second, first![1], other![0] === first![0]]).toEqual([first, expect.stringMatching(/^[\w-]{22}$/), false]);
    expect(first![0]).toBe(first![1]);
  },
);

test("a lone surrogate in reasoning or arguments is not sent back", async () => {
  const { session, model } = await setUp([{ reasoning: "a\ud800", ...call("a", { text: "b\udc00" }) }, "done"], {
    tools: [tool("a", () => "")],
  });
  await session.prompt("go");
  expect(model.requests[1]!.rawBody).not.toMatch(/\\ud[89a-f]/i);
  expect(outline(model.requests[1]!)).toHaveLength(3);
});
