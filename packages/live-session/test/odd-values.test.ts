import { duplexPair } from "node:stream";
import { openMemoryStore } from "@fairlead/durable-outbox";
import { until } from "@fairlead/testkit";
import { describe, expect, test, vi } from "vitest";
import { inspectSession, streamRunner } from "../src/host.ts";
import { APIS, call, setUp, tool } from "./support/harness.ts";

const LONG_ID = "1234567890123456789";
const nested = (depth: number) => `${"[".repeat(depth)}${"]".repeat(depth)}`;

describe.each(APIS)("%s", (api) => {
  test.each([
    ["1e999", "1e999"],
    ["a long id", LONG_ID],
    ["an id that looks rounded", "1234567890123456800"],
    ["a long amount", "1.000000000000000001"],
    ["510 levels", nested(510)],
    ["1,500 levels", nested(1500)],
  ])("a call with %s in its arguments is refused, and the run goes on", async (_name, value) => {
    const execute = vi.fn();
    const input = `{"n":${value}}`;
    // The scripted model would parse this API's arguments, and write them out changed.
    const body = [
      { type: "message_start", message: { role: "assistant", content: [], usage: {} } },
      { type: "content_block_start", index: 0, content_block: { type: "tool_use", id: "t", name: "a", input: {} } },
      { type: "content_block_delta", index: 0, delta: { type: "input_json_delta", partial_json: input } },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: "tool_use" }, usage: {} },
      { type: "message_stop" },
    ]
      .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
      .join("");
    const script = [api === "anthropic-messages" ? { error: { status: 200, body } } : call("a", input), "gave up"];
    const { session, last, runner } = await setUp(script, { api, tools: [tool("a", execute)] });
    expect(await session.prompt("go")).toMatchObject({ reason: "completed", answer: "gave up" });
    expect([last().at(-1), execute.mock.calls.length, runner.starts()]).toEqual([
      expect.stringContaining(/^\[|e/.test(value) ? "was not run" : `was not run: the number ${value} `),
      0,
      1,
    ]);
  });
});

test.each(["1e999", LONG_ID])("a call with %s is refused when Anthropic's reply is not streamed, too", async (n) => {
  const execute = vi.fn();
  const body = `{"content":[{"type":"tool_use","id":"t","name":"a","input":{"n":${n}}}],"stop_reason":"tool_use"}`;
  const script = [{ error: { status: 200, body } }, "gave up"];
  const { session, last } = await setUp(script, { api: "anthropic-messages", tools: [tool("a", execute)] });
  await session.prompt("go");
  expect([last().at(-1), execute.mock.calls.length]).toEqual([expect.stringContaining("was not run"), 0]);
});

test("a long id stops only its own call, and works as a string beside ordinary floats", async () => {
  const execute = vi.fn();
  const inputs = [`{"id":${LONG_ID}}`, `{"id":"${LONG_ID}","list":[0.1,1e21,0.30000000000000004]}`];
  const toolCalls = inputs.map((input) => ({ name: "a", arguments: input }));
  const { session } = await setUp([{ toolCalls }, "done"], { tools: [tool("a", execute)] });
  await session.prompt("go");
  expect(execute.mock.calls.map(([input]) => input)).toEqual([{ id: LONG_ID, list: [0.1, 1e21, 0.1 + 0.2] }]);
});

test.each([{ n: Number.NaN }, { when: new Date(0) }, { list: [undefined] }, { big: 1n }])(
  "a tool's own call with %o is refused, and the session lives",
  async (input) => {
    const execute = vi.fn();
    const outer = tool(
      "outer",
      async (_input, { callTool }) => (await callTool(tool("inner", execute), input)).content,
    );
    const { session, last } = await setUp([call("outer"), "done"], { tools: [outer] });
    expect((await session.prompt("go")).reason).toBe("completed");
    expect([last().at(-1), execute.mock.calls.length]).toEqual([expect.stringContaining("was not run"), 0]);
  },
);

test("token counts that add up to Infinity do not end the journal", async () => {
  const usage = { inputTokens: 1e308, outputTokens: 1 };
  const { session } = await setUp(
    [
      { ...call("a"), usage },
      { text: "done", usage },
    ],
    { compaction: false },
  );
  expect((await session.prompt("go")).reason).toBe("completed");
});

test("discarded steers that together outgrow a record are listed in short", async () => {
  const store = openMemoryStore({ maxRecordBytes: 2 ** 21 });
  const { session, model } = await setUp([{ hang: true }], { store });
  const result = session.prompt("go");
  await until(() => model.requests[0]);
  for (const letter of "abc") await session.send(letter.repeat(2 ** 20));
  await session.abort();
  expect((await result).clearedMessages?.map(({ text }) => text[0])).toEqual(["a", "b", "c"]);
});

describe("a runner that writes its own JSON", () => {
  /** Answers a message with these frames, in which `ID` stands for the message's id. */
  const rawRunner = (frames: string[]) =>
    streamRunner(() => {
      const [ours, theirs] = duplexPair();
      let id = "";
      const send = (json: string) => theirs.write(`${Buffer.from(json).toString("base64")}\n`);
      theirs.on("error", () => {}).on("end", () => theirs.end());
      theirs.on("data", (lines) => {
        for (const line of String(lines).split("\n").filter(Boolean)) {
          const { type, msg_id } = JSON.parse(Buffer.from(line, "base64").toString());
          if (type === "session_start") send('{"type":"state","status":"idle","turns":0,"restorable":true}');
          id = msg_id ?? id;
          if (type === "user_message") for (const frame of frames) send(frame.replace("ID", id));
          if (type === "abort") send(idle('"reason":"aborted"').replace("ID", id));
        }
      });
      send('{"type":"hello","features":["stream","resume"]}');
      return ours;
    });
  const checkpoint = (entry: string) => `{"type":"checkpoint","keep":0,"append":[${entry}],"turns":0,"msg_id":"ID"}`;
  const idle = (fields: string) => `{"type":"state","status":"idle","turns":0,"msg_id":"ID",${fields}}`;
  const request = (id: number, name: string, input: string) =>
    `{"type":"tool_request","req_id":${id},"name":"${name}","arguments":${input}}`;
  const long = "x".repeat(200_000);

  test("cannot have a tool run with a rounded number", async () => {
    const [execute, onEvent] = [vi.fn(), vi.fn()];
    const runner = rawRunner([checkpoint(LONG_ID), request(1, "a", `{"n":${LONG_ID}}`)]);
    const { session } = await setUp([], { runner, tools: [tool("a", execute)], onEvent });
    const stop = new AbortController();
    const running = session.prompt("go", { signal: stop.signal });
    await until(() => JSON.stringify(onEvent.mock.calls).includes(`was not run: the number ${LONG_ID}`));
    stop.abort();
    expect([(await running).reason, execute.mock.calls]).toEqual(["aborted", []]);
  });

  test.each([
    ["Infinity", [checkpoint("1e999")], {}],
    ["Infinity", [idle('"reason":"completed","transcript":{"keep":0,"append":[1e999]}')], {}],
    ["Infinity", [request(1, "a", '{"n":-1e999}')], {}],
    ["maxTranscriptBytes", [checkpoint(`"${long}"`)], { maxTranscriptBytes: 1000 }],
    ["maxRunnerBytes", [checkpoint(`"${long}"`)], { maxRunnerBytes: 1000 }],
    ["maxRunnerBytes", [1, 2].map((id) => request(id, "a", `{"n":"${long.slice(0, 600)}"}`)), { maxRunnerBytes: 1000 }],
    ["submit", Array.from({ length: 200 }, (_, id) => request(id, "submit", '{"answer":"a"}')), {}],
    ["xxx", [`{"type":"episode_error","note":"${long}"}`], {}],
    ["xxx", [idle(`"reason":"error","error":"${long}"`)], {}],
    ["xxx", [idle(`"reason":"${long}"`)], {}],
  ])("fails its run, and not the journal (%#: %s)", async (cause, frames, limits) => {
    const store = openMemoryStore({ maxRecordBytes: 100_000 });
    const { session } = await setUp([], { store, name: "s", runner: rawRunner(frames), ...limits });
    expect(await session.prompt("go")).toMatchObject({ reason: "error", error: expect.stringContaining(cause) });
    expect((await inspectSession(store, "s"))?.status).toBe("idle");
  });
});

test("null reaches a tool whose schema has OpenAPI's nullable", async () => {
  const fields = {
    a: { type: "string" },
    b: { type: "integer", enum: [1] },
    c: { $ref: "#/$defs/word" },
    d: { allOf: [{ $ref: "#/$defs/word" }] },
  };
  const properties = Object.fromEntries(
    Object.entries(fields).map(([name, field]) => [name, { ...field, nullable: true }]),
  );
  const inputSchema = { type: "object", properties, required: ["a"], $defs: { word: { type: "string" } } };
  const input = { a: null, b: null, c: null, d: null };
  const { session, last } = await setUp([call("t", input), "ok"], {
    tools: [tool("t", (given) => given, { inputSchema })],
  });
  await session.prompt("go");
  expect(last().at(-1)).toBe(`tool: ${JSON.stringify(input)}`);
});
