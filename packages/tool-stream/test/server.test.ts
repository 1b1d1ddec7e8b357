import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { captureWarnings, until } from "@fairlead/testkit";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createToolHandler, serveTools, type Tool, type ToolHandlerOptions } from "../src/index.ts";
import { LineWriter } from "../src/server/line-writer.ts";

const tool = (execute: Tool["execute"], name = "t"): Tool => ({
  name,
  description: "A tool",
  inputSchema: { type: "object", properties: { n: { type: "number" } } },
  execute,
});
const parse = (text: string) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const lines = async (response: Response) => parse(await response.text());

describe.each(["node", "web"])("%s server", (kind) => {
  async function start(options: ToolHandlerOptions) {
    const server = kind === "node" ? await serveTools(options) : createToolHandler(options);
    onTestFinished(server.close);
    const send = (path: string, init: RequestInit = {}) => {
      const full = { headers: { authorization: `Bearer ${server.token}` }, ...init };
      return "url" in server
        ? fetch(server.url + path, full)
        : server.fetch(new Request(`http://localhost/mounted${path}`, full));
    };
    const call = (body: unknown = { name: "t", arguments: {} }, init: RequestInit = {}) =>
      send("/tool", { method: "POST", body: JSON.stringify(body), ...init });
    return { send, call, close: server.close };
  }

  test("a number that would be rounded stops its call", async () => {
    const execute = vi.fn();
    const { call } = await start({ tools: [tool(execute)] });
    const [result] = await lines(await call({}, { body: '{"name":"t","arguments":{"n":1234567890123456789}}' }));
    expect(result).toMatchObject({ isError: true, result: expect.stringContaining("number 1234567890123456789") });
    expect(execute).not.toHaveBeenCalled();
  });

  test("progress arrives while the tool runs, then ticks, then one result", async () => {
    const gate = Promise.withResolvers<object>();
    const { call } = await start({ tickMs: 5, tools: [tool((_, { progress }) => (progress("a\né"), gate.promise))] });
    const response = await call();
    expect(response.headers.get("content-type")).toBe("application/x-ndjson");
    let text = "";
    for await (const chunk of response.body!.pipeThrough(new TextDecoderStream())) {
      if ((text += chunk).includes("tick")) gate.resolve({ a: 1 });
    }
    const all = parse(text);
    expect(all.slice(0, 2)).toEqual([{ progress: "a\né" }, { tick: true }]);
    expect(all.filter((line) => !line.tick).slice(1)).toEqual([{ result: '{"a":1}' }]);
    expect(all.at(-1)).toHaveProperty("result");
  });

  const failure = (text: string) => ({ result: expect.stringContaining(text), isError: true });
  test.each([
    ["an unknown tool", { name: "constructor" }, () => "", failure('Unknown tool "constructor". The tools are: t')],
    ["bad arguments", { name: "t", arguments: { n: "x" } }, () => "", failure("n: ")],
    ["null arguments", { name: "t", arguments: null }, () => "", failure("expected an object")],
    ["a throw", { name: "t" }, () => Promise.reject(new Error("boom")), failure("boom")],
    ["undefined", { name: "t" }, () => {}, { result: "" }],
    ["a bigint", { name: "t" }, () => 1n, failure("not JSON")],
  ])("%s ends in one result", async (_, body, execute, expected) => {
    const { call } = await start({ tools: [tool(execute)] });
    expect(await lines(await call(body))).toEqual([expected]);
  });

  test("bad requests are refused, and run nothing", async () => {
    const execute = vi.fn();
    const { call, send } = await start({ tools: [tool(execute)], maxBodyBytes: 100 });
    const padded = (size: number) => '{"name":"t"}'.padEnd(size);
    const chunked = { body: new Blob([padded(101)]).stream(), duplex: "half" } as RequestInit;
    const responses = [
      await call(undefined, { headers: {} }),
      await call(undefined, { headers: { authorization: "Bearer wrong" } }),
      await send("/tools", { headers: {} }),
      await send("/tool"),
      await send("/other"),
      await call(undefined, { body: padded(101) }),
      await call(undefined, { body: padded(4_000_000) }),
      await call(undefined, chunked),
      await call(undefined, { body: "{" }),
      await call(undefined, { body: Buffer.from('{"name":"\xff"}', "latin1") }),
      await call({ arguments: {} }),
    ];
    expect(responses.map(({ status }) => status)).toEqual([401, 401, 401, 405, 404, 413, 413, 413, 400, 400, 400]);
    expect(responses[3]!.headers.get("allow")).toBe("POST");
    expect(execute).not.toHaveBeenCalled();
    expect(await lines(await call(undefined, { body: padded(100) }))).toEqual([{ result: "" }]);
  });

  test.each(["cancelling the body", "aborting the request"])("%s aborts a silent tool", async (how) => {
    let signal: AbortSignal | undefined;
    const { call } = await start({ tools: [tool((_, context) => once((signal = context.signal), "abort"))] });
    const controller = new AbortController();
    const response = await call(undefined, { signal: controller.signal });
    expect(signal?.aborted).toBe(false);
    if (how === "cancelling the body") await response.body!.cancel();
    else controller.abort();
    await until(() => signal?.aborted);
  });

  test("a reader that is behind gets the newest progress, a count of the rest, and the result", async () => {
    const flood = tool((_, { progress }) => {
      for (let n = 0; n < 20_000; n++) progress(String(n).padEnd(1000));
      return "done";
    });
    const { call } = await start({ tools: [flood], maxProgressBytes: 10_000 });
    const all = await lines(await call());
    expect(all.length).toBeLessThan(200);
    expect(all.length - 2 + all.find((line) => line.dropped).dropped).toBe(20_000);
    expect(all.slice(-2)).toEqual([{ progress: "19999".padEnd(1000) }, { result: "done" }]);
  });

  test("held progress is sent once the reader catches up, before the tool ends", async () => {
    const gate = Promise.withResolvers<string>();
    const burst = tool((_, { progress }) => (progress("x".repeat(200_000)), progress("last"), gate.promise));
    const { call } = await start({ tools: [burst] });
    let text = "";
    for await (const chunk of (await call()).body!.pipeThrough(new TextDecoderStream())) {
      if ((text += chunk).includes("last")) gate.resolve("done");
    }
    expect(parse(text).slice(1)).toEqual([{ progress: "last" }, { result: "done" }]);
  });

  test("actions are neither listed nor callable as tools, and raise no events", async () => {
    const onEvent = vi.fn();
    const { call, send } = await start({ tools: [tool(() => "")], actions: [tool(() => "ok", "reset")], onEvent });
    expect((await lines(await send("/tools")))[0].tools.map(({ name }: Tool) => name)).toEqual(["t"]);
    expect(await lines(await send("/action", { method: "POST", body: '{"name":"reset"}' }))).toEqual([
      { result: "ok" },
    ]);
    expect(onEvent).not.toHaveBeenCalled();
    expect(await lines(await call({ name: "reset" }))).toEqual([failure("Unknown tool")]);
  });

  test("the host adds to the context and hears of each call", async () => {
    const onEvent = vi.fn();
    const whoami = tool((_, context) => `${(context as { user?: string }).user} ${context.callId}`);
    const { call } = await start({ tools: [whoami], context: () => ({ user: "u" }), onEvent });
    expect(await lines(await call({ name: "t", callId: "c7" }))).toEqual([{ result: "u c7" }]);
    expect(onEvent.mock.calls.flat()).toMatchObject([
      { type: "tool_call", callId: "c7" },
      { type: "tool_result", result: { content: "u c7" } },
    ]);
    const warnings = captureWarnings();
    onEvent.mockImplementation(() => {
      throw new Error("listener broke");
    });
    expect(await lines(await call({ name: "t", callId: "c8" }))).toEqual([{ result: "u c8" }]);
    expect(warnings).toHaveLength(2);
  });

  test("a context that throws refuses the call", async () => {
    const execute = vi.fn();
    const context = () => {
      throw new Error("journal full");
    };
    const { call } = await start({ tools: [tool(execute)], context });
    expect(await lines(await call())).toEqual([failure("journal full")]);
    expect(execute).not.toHaveBeenCalled();
  });

  test("calls beyond maxCalls get 503, and closing ends the running one in a result", async () => {
    const { call, close } = await start({ tools: [tool(() => new Promise(() => {}))], maxCalls: 1, abortGraceMs: 5 });
    const first = await call();
    expect((await call()).status).toBe(503);
    await Promise.all([close(), close()]);
    expect(await lines(first)).toEqual([failure("outcome is unknown")]);
  });

  test("a tool's signal stays quiet after its result", async () => {
    let signal: AbortSignal | undefined;
    const { call, close } = await start({ tools: [tool((_, context) => void (signal = context.signal))] });
    await lines(await call());
    await close();
    await sleep(5);
    expect(signal?.aborted).toBe(false);
  });
});

test.each([
  [{ tools: [tool(vi.fn()), tool(vi.fn())] }, 'Two tools are named "t"'],
  [{ tools: [], token: "" }, "token"],
  [{ tools: [], tickMs: 0 }, "tickMs"],
])("bad options are refused: %#", async (options, message) => {
  await expect(serveTools(options)).rejects.toThrow(message);
});

test("a port in use is an error", async () => {
  await using first = await serveTools({ tools: [] });
  const port = Number(new URL(first.url).port);
  await expect(serveTools({ tools: [], port })).rejects.toMatchObject({ code: "listen_failed" });
});

test("however the reader stalls, progress keeps its order and each piece is sent or counted", async () => {
  const step = fc.record({ size: fc.nat(80), blocks: fc.boolean(), drains: fc.boolean() });
  await fc.assert(
    fc.property(fc.array(step, { maxLength: 60 }), (steps) => {
      let text = "";
      let hasRoom = true;
      const sink = {
        open() {},
        write: (more: string) => ((text += more), hasRoom),
        end: (more: string) => void (text += more),
      };
      const writer = new LineWriter(sink, { tickMs: 1e6, maxProgressBytes: 90 });
      for (const [index, { size, blocks, drains }] of steps.entries()) {
        hasRoom = !blocks;
        writer.progress(String(index).padEnd(size));
        if (drains) writer.drained();
      }
      writer.end("");
      let next = 0;
      for (const line of parse(text)) {
        if (line.dropped) next += line.dropped;
        else expect(Number(line.progress)).toBe(next++);
      }
      expect(next).toBe(steps.length);
    }),
  );
});
