import { setTimeout as sleep } from "node:timers/promises";
import { openMemoryStore } from "@fairlead/durable-outbox";
import { withFields } from "@fairlead/internals";
import { captureWarnings, until } from "@fairlead/testkit";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { APIS, call, setUp, slowTool, tool } from "./support/harness.ts";

const durable = () => ({ store: openMemoryStore(), name: "s" });
const image = { type: "image", mimeType: "image/png", data: "UElYRUxT".repeat(40) } as const;

describe("images", () => {
  test.each(APIS)("%s: they reach the model in a message and in a steer, through a crash", async (api) => {
    const slow = slowTool();
    const options = { ...durable(), api, tools: [slow], model: { id: "m", images: true } };
    const { session, open, model, eventsOf } = await setUp([call("slow"), "seen"], options);
    await session.send([{ type: "text", text: "look" }, image]);
    await until(() => slow.calls[0]);
    await session.send([{ ...image, data: "U1RFRVI=" }]);
    await (await open()).wait();
    expect(model.requests[1]!.rawBody).toMatch(new RegExp(`look.*${image.data}.*U1RFRVI=`));
    expect(eventsOf("user_message")[0]).toMatchObject({ text: "look\n[image: image/png]", parts: [{}, image] });
    expect(eventsOf("warning")).toEqual([]);
  });

  test("one for a model that is not known to take them gives a warning", async () => {
    const { session, eventsOf } = await setUp(["ok"]);
    await session.prompt([image]);
    expect(eventsOf("warning")).toMatchObject([{ message: expect.stringContaining("model.images") }]);
  });

  test.each([
    [[], "needs some text"],
    [[{ ...image, data: "data:image/png;base64,AAAA" }], "message.0.data"],
    [[{ ...image, mimeType: "png" }], "image/png"],
    [[{ type: "audio" }], "message.0.type"],
    [[{ ...image, data: "A".repeat(2000) }], "maxMessageBytes"],
  ])("a bad message names its fault (%#)", async (message, cause) => {
    const { session } = await setUp([], { maxMessageBytes: 1000 });
    await expect(session.prompt(message as never)).rejects.toMatchObject({
      code: "invalid_option",
      message: expect.stringContaining(cause),
    });
  });
});

test("a prompt with an id gives that message's result, however often and wherever it is repeated", async () => {
  const { session, open, model } = await setUp(["one", "two", { hang: true }], durable());
  const [first, repeat] = await Promise.all([1, 2].map(() => session.prompt("first", { id: "a" })));
  expect([first!.answer, repeat]).toEqual(["one", first]);
  await session.prompt("second", { id: "b" });
  expect(await session.prompt("first", { id: "a" })).toEqual(first);

  const next = await open();
  await next.send("third");
  await until(() => model.requests[2]);
  const controller = new AbortController();
  const late = next.prompt("first", { id: "a", signal: controller.signal });
  controller.abort();
  expect([await late, next.status, model.requests.length]).toEqual([first, "running", 3]);
});

describe("output", () => {
  const output = z.object({
    count: z.int().refine((count) => count % 2 === 0, "must be even"),
    on: z.iso.date().transform((day) => new Date(day)),
  });
  const right = { count: 2, on: "2026-01-02" };
  const value = { count: 2, on: new Date("2026-01-02") };

  test.each(APIS)("%s: a wrong answer goes back to the model, and the right one is the value", async (api) => {
    const script = [{ count: "many" }, { ...right, count: 3 }, right].map((answer) => call("submit", { answer }));
    const { session, open, model, last } = await setUp(script, { ...durable(), api, output });
    expect(await session.prompt("go", { id: "a" })).toMatchObject({
      reason: "completed",
      value,
      answer: JSON.stringify(right),
      turns: 3,
    });
    expect(last().at(-1)).toContain("must be even");
    expect(JSON.stringify(model.requests[0]!.body.tools)).toContain('"count":{"type":"integer"');
    const next = await open();
    expect([(await next.wait())?.value, (await next.prompt("go", { id: "a" })).value]).toEqual([value, value]);
  });

  test("a model that answers in prose is reminded, and its run is never completed without a value", async () => {
    const { session, last } = await setUp(["two", call("submit", { answer: right }), "no", "no", "no"], { output });
    expect(await session.prompt("one")).toMatchObject({ reason: "completed", value });
    expect(last().at(-1)).toContain("submit");
    const result = await session.prompt("two");
    expect(result).toMatchObject({ reason: "error", error: expect.stringContaining("output schema"), turns: 3 });
    expect(result).not.toHaveProperty("value");
  });

  test.each([
    [z.array(z.number()), [1, 2]],
    [z.boolean(), false],
    [z.null(), null],
    [z.string(), "12"],
  ])("need not be an object (%#)", async (output, answer) => {
    const { session } = await setUp([call("submit", { answer })], { output: output as z.ZodType });
    expect(await session.prompt("go")).toMatchObject({ reason: "completed", value: answer });
  });

  test("a default fills in for an answer that is left out", async () => {
    const { session } = await setUp([call("submit", {})], { output: z.number().default(3) });
    expect(await session.prompt("go")).toMatchObject({ reason: "completed", value: 3 });
  });

  test.each([{ output: { type: "object" } }, { output: z.date() }, { output, submit: false }])(
    "a bad one is refused (%#)",
    async (options) => {
      const { open } = await setUp([]);
      await expect(open(options as never)).rejects.toMatchObject({
        code: "invalid_option",
        message: expect.stringMatching(/^output/),
      });
    },
  );
});

test("without submit the last text is the answer, and the name is free for a tool of one's own", async () => {
  const execute = vi.fn(() => "form sent");
  const { session, model } = await setUp(["plain"], { submit: false });
  expect([(await session.prompt("go")).answer, model.requests[0]!.tools]).toEqual(["plain", []]);
  const own = await setUp([call("submit", { answer: "x" }), "done"], {
    submit: false,
    tools: [tool("submit", execute)],
  });
  expect([(await own.session.prompt("go")).answer, execute.mock.calls.length]).toEqual(["done", 1]);
});

test("an unknown option gives a warning that names the likely one", async () => {
  const warnings = captureWarnings();
  const options = { onEvents: () => false, model: { id: "m", context_window: 9000 }, unset: undefined };
  const ofFleet = { settings: {}, workspace: undefined, hidden: [] };
  const { eventsOf } = await setUp([], withFields(options, ofFleet) as never);
  const messages = [/"onEvents".*Did you mean "onEvent"/, /"model.context_window".*"model.contextWindow"/].map((text) =>
    expect.stringMatching(text),
  );
  expect(eventsOf("warning").map(({ message }) => message)).toEqual(messages);
  expect(warnings).toEqual(messages);
});

test("a short runnerSilenceMs does not kill a runner that only waits", async () => {
  const { session, eventsOf } = await setUp([call("wait"), "done"], {
    tools: [tool("wait", () => sleep(600))],
    runnerSilenceMs: 100,
  });
  expect((await session.prompt("go")).reason).toBe("completed");
  expect(eventsOf("runner_lost")).toEqual([]);
});

test("a message is accepted once for its id: at the same time, after its run, and on the next host", async () => {
  const { session, open, eventsOf, last } = await setUp(["one", "two"], { name: "s", store: openMemoryStore() });
  const first = session.send("first", { id: "a" });
  expect(await session.send("first", { id: "a" })).toBe("a");
  expect(eventsOf("user_message"), "the repeat waits until the original is durable").toHaveLength(1);
  await first;
  await session.wait();
  await session.send("first", { id: "a" });
  expect(session.status).toBe("idle");

  const next = await open();
  await next.send("first", { id: "a" });
  await next.send("second", { id: "b" });
  await next.wait();
  expect(last()).toEqual(["user: first", "assistant: one", "user: second"]);
  await expect(next.send("third", { id: "" })).rejects.toMatchObject({ code: "invalid_option" });
});
