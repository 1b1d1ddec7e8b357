import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { defineTool, runTool, type Tool, toolContent } from "../src/index.ts";

const context = (signal = new AbortController().signal) => ({ signal, progress: vi.fn(), callId: "c1" });
const plain = (execute: Tool["execute"], inputSchema = {}): Tool => ({
  name: "t",
  description: "",
  inputSchema,
  execute,
});

describe("arguments", () => {
  test("a zod tool gets defaults and transforms, and publishes the input side of its schema", async () => {
    const tool = defineTool({
      name: "t",
      description: "",
      input: z.object({ word: z.string().transform((word) => word.length), times: z.number().default(2) }),
      execute: ({ word, times }) => word * times,
    });
    expect(tool.inputSchema).toEqual({
      type: "object",
      properties: { word: { type: "string" }, times: { type: "number", default: 2 } },
      required: ["word"],
    });
    expect(await runTool(tool, { word: "abc" }, context())).toEqual({ content: "6", isError: false, value: 6 });
  });

  test("a refinement stops the tool, even when execute is called directly", async () => {
    const execute = vi.fn();
    const input = z.object({ n: z.number().refine((n) => n % 2 === 0, "must be even") });
    const tool = defineTool({ name: "t", description: "", input, execute });
    const message = 'Invalid arguments for tool "t": n: must be even';
    expect(await runTool(tool, { n: 1 }, context())).toEqual({ content: message, isError: true });
    await expect(tool.execute({ n: 1 }, context())).rejects.toThrow(message);
    expect(execute).not.toHaveBeenCalled();
  });

  test("a plain JSON Schema is enforced, and the message names the field", async () => {
    const execute = vi.fn();
    const schema = Object.freeze({ type: "object", properties: { a: { type: "array", items: { type: "integer" } } } });
    const { content } = await runTool(plain(execute, schema), { a: [1, "x"] }, context());
    expect(content).toBe('Invalid arguments for tool "t": a.1: Instance type "string" is invalid. Expected "integer".');
    expect(execute).not.toHaveBeenCalled();
  });

  test.each([
    [{ type: "string" }],
    [{ type: "string", enum: ["a"] }],
    [{ const: "a" }],
    [{ $ref: "#/$defs/word" }],
    [{ allOf: [{ $ref: "#/$defs/word" }] }],
    [{ anyOf: [{ type: "string" }, { type: "boolean" }] }],
    [{ oneOf: [{ type: "string" }, { type: "boolean" }] }],
    [{ oneOf: [{ type: "string", nullable: true }, { type: "boolean" }] }],
  ])("OpenAPI's nullable adds null, and nothing else, to %j", async (field) => {
    // A field may have a keyword's name.
    const properties = { default: { type: "array", items: { ...field, nullable: true } }, b: { $ref: "#/$defs/word" } };
    const tool = plain(() => "ran", { properties, $defs: { word: { type: "string", nullable: false } } });
    const before = structuredClone(tool.inputSchema);
    expect((await runTool(tool, { default: [null, "a"] }, context())).content).toBe("ran");
    expect((await runTool(tool, { default: [1] }, context())).content).toContain("default.0: ");
    expect((await runTool(tool, { b: null }, context())).content).toContain("b: ");
    expect(tool.inputSchema).toEqual(before);
  });

  test.each([[null], [[]], ["text"]])("%j is not an argument object", async (input) => {
    expect((await runTool(plain(vi.fn()), input, context())).content).toContain("expected an object");
  });

  test("a broken schema is an error result", async () => {
    expect(await runTool(plain(vi.fn(), { $ref: "#/nowhere" }), {}, context())).toMatchObject({
      content: expect.stringContaining("Cannot check"),
      isError: true,
    });
  });

  test("defineTool refuses an input that is no object", () => {
    expect(() => defineTool({ name: "t", description: "", input: z.string(), execute() {} })).toThrow("zod object");
  });
});

describe("results", () => {
  test("content may carry a value for programs, which must be JSON", async () => {
    const run = (value: unknown) =>
      runTool(
        plain(() => toolContent("words", { value })),
        {},
        context(),
      );
    expect(await run({ n: 1 })).toEqual({ content: "words", isError: false, value: { n: 1 } });
    expect(await run(new Map())).toEqual({ content: expect.stringContaining("not JSON"), isError: true });
  });

  const cycle: Record<string, unknown> = {};
  cycle.self = cycle;

  test.each([
    [cycle],
    [1n],
    [{ n: Number.NaN }],
    [new Map([[1, 2]])],
    [() => {}],
    [Object.assign(new Error("lost"), { code: "E" })],
    [{ notAwaited: Promise.resolve(1) }],
    [new Map([[1, 2]]).values()],
    [new Response("lost")],
    [new ArrayBuffer(3)],
    [/a/],
    [{ toJSON() {} }],
  ])("value %# is refused", async (value) => {
    const result = await runTool(
      plain(() => value),
      {},
      context(),
    );
    expect(result).toEqual({ content: expect.stringContaining("not JSON"), isError: true });
  });

  test("no value is empty text", async () => {
    expect(
      await runTool(
        plain(() => {}),
        {},
        context(),
      ),
    ).toEqual({ content: "", isError: false });
  });

  test("an image is named in the text and carried in the parts", async () => {
    const parts = [
      { type: "text", text: "plot" },
      { type: "image", mimeType: "image/png", data: "AAAA" },
    ] as const;
    const result = await runTool(
      plain(() => toolContent(parts)),
      {},
      context(),
    );
    expect(result).toEqual({ content: "plot\n[image: image/png]", isError: false, parts });
  });

  test.each([
    [new Error("boom"), "boom"],
    [{ code: 7 }, '{"code":7}'],
    [undefined, 'Tool "t" failed'],
  ])("a throw of %o is an error result", async (thrown, content) => {
    expect(
      await runTool(
        plain(() => Promise.reject(thrown)),
        {},
        context(),
      ),
    ).toEqual({ content, isError: true });
  });
});

describe("abort", () => {
  test("an aborted call does not start", async () => {
    const execute = vi.fn();
    expect((await runTool(plain(execute), {}, context(AbortSignal.abort()))).isError).toBe(true);
    expect(execute).not.toHaveBeenCalled();
  });

  test("an endless grace waits for an aborted tool", async () => {
    const controller = new AbortController();
    const slow = plain(() => new Promise((resolve) => setTimeout(resolve, 30, "stopped halfway")));
    const result = runTool(slow, {}, context(controller.signal), { abortGraceMs: Number.POSITIVE_INFINITY });
    controller.abort();
    expect(await result).toEqual({ content: "stopped halfway", isError: false });
  });

  test("a tool that ignores its signal is given up on, and its later progress is dropped", async () => {
    const controller = new AbortController();
    const outer = context(controller.signal);
    let progress = (_text: string) => {};
    const stuck = plain((_input, inner) => new Promise(() => (progress = inner.progress)));
    const result = runTool(stuck, {}, outer, { abortGraceMs: 5 });
    progress("early");
    controller.abort();
    expect(await result).toEqual({ content: expect.stringContaining("outcome is unknown"), isError: true });
    progress("late");
    expect(outer.progress.mock.calls).toEqual([["early"]]);
  });
});

test("a schema of zod 3 is refused by name, at any depth", () => {
  for (const input of [z3.object({ a: z3.string() }), z.object({ a: z3.string() as never })])
    expect(() => defineTool({ name: "t", description: "", input: input as never, execute() {} })).toThrow("zod 3");
});

test.each([
  [{ a: z.string() }, "is no zod schema"],
  [{ type: "object" }, "is no zod schema"],
  [z.object({ a: z.date() }), "cannot be shown to a model. Date"],
])("any other wrong input is refused with its tool and its cause: %#", (input, words) => {
  const define = () => defineTool({ name: "t", description: "", input: input as never, execute() {} });
  expect(define).toThrow(`tool "t" ${words}`);
});

test("valid arguments pass at any depth of a union that refers to itself", async () => {
  const branch = (op: string) => ({ type: "object", properties: { op: { const: op }, of: { $ref: "#" } } });
  const schema = { anyOf: [{ type: "number" }, ...["abs", "neg", "sin", "cos"].map(branch)] };
  const input = Array(30)
    .fill(0)
    .reduce((of) => ({ op: "cos", of }), 1);
  const result = await runTool(
    plain(() => "ran", schema),
    input,
    context(),
  );
  expect(result.content).toBe("ran");
});
