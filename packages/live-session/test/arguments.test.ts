import { checkToolInput } from "@fairlead/tool-stream";
import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { offerTool } from "../src/host/offered-tools.ts";
import { mendArguments } from "../src/protocol/arguments.ts";
import { ownAgent, toolLoop } from "./support/agents.ts";
import { APIS, call, localRunner, setUp, tool } from "./support/harness.ts";

const inputSchema = {
  type: "object",
  properties: {
    content: { type: "string" },
    labels: { type: "array", items: { type: "string" } },
    count: { type: "integer" },
    force: { type: "boolean" },
    place: { $ref: "#/$defs/place" },
    note: { anyOf: [{ type: "string" }, { type: "null" }] },
  },
  required: ["content"],
  $defs: { place: { type: "object", properties: { line: { type: "number" } } } },
};

test("arguments are mended at any depth of a union that refers to itself", () => {
  const properties = { left: { $ref: "#" }, right: { type: "number" } };
  const sum = {
    anyOf: [
      { type: "number" },
      ...Array(4)
        .fill({ type: "object", properties })
        .map((one) => ({ ...one })),
    ],
  };
  const nest = (right: unknown) =>
    Array(40)
      .fill(0)
      .reduce((left) => ({ left, right }), 1);
  expect(mendArguments(sum, nest("2"))).toEqual(nest(2));
});

test("a call whose check would hang the host is refused", async () => {
  const execute = vi.fn(() => "ran");
  const slow = { type: "object", properties: { text: { type: "string", pattern: "^(\\w+)+$" } } };
  const options = { runner: localRunner(ownAgent(toolLoop)), tools: [tool("t", execute, { inputSchema: slow })] };
  const script = [call("t", { text: `${"a".repeat(60)}!` }), call("t", { text: "fine" }), "done"];
  const { session, model } = await setUp(script, options);
  expect((await session.prompt("go")).answer).toBe("done");
  expect([model.requests[1]!.rawBody.includes("too long to check"), execute.mock.calls.length]).toEqual([true, 1]);
});

describe.each([
  ["pi", undefined],
  ["another agent", ownAgent(toolLoop)],
])("the arguments that %s passes on", (_name, agent) => {
  async function give(input: object) {
    const execute = vi.fn(() => "ran");
    const options = { runner: localRunner(agent), tools: [tool("t", execute, { inputSchema })] };
    const { session, last } = await setUp([call("t", { content: "x", ...input }), "done"], options);
    await session.prompt("go");
    return { got: execute.mock.calls[0]?.[0], told: last().at(-1) };
  }

  test.each([
    [{ labels: '["bug", "ui"]' }, { labels: ["bug", "ui"] }],
    [
      { count: "3", force: "false" },
      { count: 3, force: false },
    ],
    [{ place: '{"line": "4.5"}' }, { place: { line: 4.5 } }],
    [{ content: true }, { content: "true" }],
    [{ count: null, note: null }, { note: null }],
    [
      { content: "null", note: "[1]" },
      { content: "null", note: "[1]" },
    ],
  ])("%j is taken as %j", async (input, meant) => {
    expect((await give(input)).got).toEqual({ content: "x", ...meant });
  });

  test.each([
    [{ content: null }, "content"],
    [{ content: 1.1 }, "content"],
    [{ content: { a: 1 } }, "content"],
    [{ labels: "bug, ui" }, "labels"],
    [{ labels: [null] }, "labels"],
    [{ count: "" }, "count"],
    [{ count: true }, "count"],
    [{ content: 3 }, "content"],
    [{ count: "12345678901234567890" }, "count"],
    [{ force: 0 }, "force"],
  ])("%j is refused by name", async (input, field) => {
    expect(await give(input)).toEqual({ got: undefined, told: expect.stringContaining(field) });
  });
});

test("calls that share an id each get their own arguments, though pi refuses one of them", async () => {
  const got: unknown[] = [];
  const tool_calls = [{ content: "a" }, {}, { content: "c" }].map((input) => ({
    id: "same",
    function: { name: "t", arguments: JSON.stringify(input) },
  }));
  const script = [{ error: { status: 200, body: JSON.stringify({ choices: [{ message: { tool_calls } }] }) } }, "done"];
  const { session } = await setUp(script, {
    tools: [tool("t", ({ content }) => got.push(content), { inputSchema, parallel: true })],
  });
  expect([(await session.prompt("go")).answer, got]).toEqual(["done", ["a", "c"]]);
});

test("mending leaves valid arguments alone, and a second mending changes nothing", async () => {
  const value = fc.constantFrom(
    null,
    1,
    1.5,
    true,
    "",
    "1",
    "true",
    "[1]",
    '["a"]',
    "{}",
    ["a"],
    [1],
    {},
    { line: "2" },
  );
  const input = fc.dictionary(fc.constantFrom(...Object.keys(inputSchema.properties), "other"), value, {
    noNullPrototype: true,
  });
  await fc.assert(
    fc.property(input, (given) => {
      const mended = mendArguments(inputSchema, given);
      if (!checkToolInput({ name: "t", inputSchema }, given)) expect(mended).toBe(given);
      expect(mendArguments(inputSchema, mended)).toBe(mended);
    }),
    { numRuns: 2000 },
  );
});

describe("a tool as the model is shown it", () => {
  const offer = (schema: object) => offerTool({ name: "t", inputSchema: schema as never }, {}).parameters;
  const branch = (kind: string, field: string) => ({
    type: "object",
    properties: { kind: { const: kind }, [field]: { type: "array" } },
    required: ["kind", field],
  });

  test("has a plain object at its root, and items for each array", () => {
    expect(offer({ oneOf: [branch("a", "x"), { $ref: "#/$defs/b" }], $defs: { b: branch("b", "y") } })).toMatchObject({
      type: "object",
      properties: { kind: { anyOf: [{ const: "a" }, { const: "b" }] }, x: { items: {} }, y: { items: {} } },
      required: ["kind"],
    });
    expect(offer({ properties: { a: { maxLength: 4096 }, b: { maxLength: 9 } } }).properties).toEqual({
      a: {},
      b: { maxLength: 9 },
    });
    expect(offer({})).toEqual({ type: "object", properties: {} });
    expect(
      offer({ properties: { required: { type: "array", items: [{ type: "string" }], required: true } } }).properties,
    ).toEqual({
      required: { type: "array", items: { anyOf: [{ type: "string" }] } },
    });
  });

  test("has the arguments of branches within branches, and keeps references into them whole", () => {
    const nested = offer({ $ref: "#/$defs/all", $defs: { all: { anyOf: [branch("a", "x"), branch("b", "y")] } } });
    expect(Object.keys(nested.properties as object)).toEqual(["kind", "x", "y"]);
    const inputSchema = offer({ anyOf: [branch("a", "x"), { properties: { y: { $ref: "#/anyOf/0/properties/x" } } }] });
    expect([[], 1].map((y) => checkToolInput({ name: "t", inputSchema }, { y }) === undefined)).toEqual([true, false]);
  });

  test.each(APIS)("%s: has names that the provider takes, and is still judged by its own schema", async (api) => {
    const own = {
      anyOf: [{ properties: { $filter: { type: "string" } }, required: ["$filter"] }, { required: ["id"] }],
    };
    const execute = vi.fn(() => "found");
    const script = ({ turn, tools, rawBody }) =>
      [call(tools[0], {}), call(tools[0], { [/"(.filter[\w-]*)":/.exec(rawBody)![1]!]: "x" }), "done"][turn];
    const { session, model, eventsOf } = await setUp(script, {
      api,
      tools: [tool("graph.search/v2", execute, { inputSchema: own })],
    });
    await session.prompt("go");
    expect(model.requests[0]!.tools[0]).toMatch(/^[\w-]{1,64}$/);
    expect(model.requests[0]!.rawBody.includes("$filter")).toBe(api !== "anthropic-messages");
    expect(eventsOf("tool_call").map(({ name }) => name)).toEqual(Array(2).fill("graph.search/v2"));
    expect(execute.mock.calls.map(([input]) => input)).toEqual([{ $filter: "x" }]);
  });

  test("is one too many for OpenAI's Chat Completions at 129, and that is said before any call", async () => {
    const tools = (count: number) => Array.from({ length: count }, (_, n) => tool(`t${n}`, () => ""));
    const { open, model } = await setUp(["done"], { model: "gpt-5", tools: tools(127) });
    await expect(open({ tools: tools(128) })).rejects.toThrow(/128 tools at most.*has 129.*Responses/);
    await (await open({ tools: tools(128), model: "local" })).prompt("go");
    expect(model.requests.map((request) => request.tools.length)).toEqual([129]);
  });
});
