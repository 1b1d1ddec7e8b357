import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "@fairlead/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { createToolClient, type ToolClientOptions } from "../src/client.ts";
import { runTool, serveTools, type Tool, toolContent, type ToolHandlerOptions } from "../src/index.ts";

const tool = (execute: Tool["execute"], name = "t"): Tool => ({ name, description: "", inputSchema: {}, execute });

async function connect(options: ToolHandlerOptions, clientOptions: Partial<ToolClientOptions> = {}) {
  const server = await serveTools(options);
  const client = createToolClient({ ...server, ...clientOptions });
  onTestFinished(() => client.close().then(server.close));
  return client;
}

async function connectRaw(listener: RequestListener, options: Partial<ToolClientOptions> = {}) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/prefix/`;
  const client = createToolClient({ url, token: "t", ...options });
  onTestFinished(() => client.close().then(() => void server.close()));
  return client;
}

test.each([
  ["text", () => '"héllo"\n'],
  ["a JSON value", () => ({ a: [1, null] })],
  ["null", () => null],
  ["text with a value", () => toolContent("words", { value: { a: 1 } })],
  ["an image", () => toolContent([{ type: "image", mimeType: "image/png", data: "AAAA" }])],
  ["an error", () => Promise.reject(new Error("boom"))],
])("a remote tool that gives %s is the same as the local one", async (_, output) => {
  const local = { ...tool((_input, { progress, callId }) => (progress(callId), output())), idempotent: true };
  const [remote] = await (await connect({ tools: [local] })).tools();
  expect({ ...remote, execute: 0 }).toEqual({ ...local, execute: 0 });
  const context = { signal: new AbortController().signal, progress: vi.fn(), callId: "c1" };
  expect(await runTool(remote!, {}, context)).toEqual(await runTool(local, {}, context));
  expect(context.progress.mock.calls).toEqual([["c1"], ["c1"]]);
});

test("a listing keeps each tool's flags, and adds none", async () => {
  const flags = [{}, { parallel: true }, { readOnly: true }, { idempotent: true, parallel: false }];
  const tools = flags.map((given, n) => ({ ...tool(() => ""), name: `t${n}`, ...given }));
  const listed = await (await connect({ tools })).tools();
  expect(listed.map(({ idempotent, parallel, readOnly }) => ({ idempotent, parallel, readOnly }))).toEqual(flags);
});

test("iteration gives progress and then the result, and a slow consumer is no stall", async () => {
  const gate = Promise.withResolvers<void>();
  const slow = tool(async (_, { progress }) => (progress("a"), await gate.promise, progress("b"), "done"));
  const client = await connect({ tools: [slow], tickMs: 20 }, { stallTimeoutMs: 500 });
  const events = [];
  for await (const event of client.stream("t")) {
    if (events.push(event) === 1) await sleep(700);
    gate.resolve();
  }
  expect(events).toEqual([
    { type: "progress", text: "a" },
    { type: "progress", text: "b" },
    { type: "result", result: { content: "done", isError: false } },
  ]);
});

test.each(["signal", "break", "throw", "close"])("%s on the client aborts the tool", async (how) => {
  let signal: AbortSignal | undefined;
  const client = await connect({
    tools: [tool((_, context) => (context.progress("up"), once((signal = context.signal), "abort")))],
  });
  const reason = new Error("enough");
  const controller = new AbortController();
  const onProgress = () => {
    if (how === "throw") throw reason;
    if (how === "close") void client.close();
    else controller.abort(reason);
  };
  if (how === "break") for await (const _ of client.stream("t")) break;
  else {
    const call = client.call("t", {}, { signal: controller.signal, onProgress });
    await expect(call).rejects.toThrow(how === "close" ? "closed" : reason);
  }
  await until(() => signal?.aborted);
});

test("ticks keep a silent call alive, and without them it stalls", async () => {
  const tools = [tool(() => sleep(900, "done"))];
  const [ticking, silent] = await Promise.all(
    [20, 60_000].map((tickMs) => connect({ tools, tickMs }, { stallTimeoutMs: 500 })),
  );
  const kept = ticking!.call("t");
  await expect(silent!.call("t")).rejects.toMatchObject({ code: "stalled" });
  expect((await kept).content).toBe("done");
});

test.each<[string, RequestListener, string]>([
  ["ends early", (_, response) => response.end('{"progress":"a"}\n'), "no_result"],
  ["dies in mid-line", (_, response) => response.write('{"result":"a', () => response.destroy()), "no_result"],
  ["dies before its headers", (request) => request.socket.destroy(), "no_result"],
  ["is not JSON", (_, response) => response.end("<html>\n"), "invalid_response"],
  ["has a result that is no string", (_, response) => response.end('{"result":1}\n'), "invalid_response"],
  ["is over maxLineBytes", (_, response) => response.end(`{"result":"${"x".repeat(100)}"}\n`), "invalid_response"],
])("a response that %s is an error", async (_, listener, code) => {
  const client = await connectRaw(listener, { maxLineBytes: 100 });
  await expect(client.call("t")).rejects.toMatchObject({ code });
});

test("a prefix is kept, and lines of unknown kinds are skipped", async () => {
  const client = await connectRaw((request, response) => response.end(`{"new":1}\n{"result":"${request.url}"}`));
  expect((await client.call("t")).content).toBe("/prefix/tool");
});

test("a refusal and a closed port name their cause", async () => {
  const client = await connect({ tools: [] }, { token: "wrong" });
  await expect(client.tools()).rejects.toMatchObject({ status: 401, message: expect.stringContaining("bearer token") });
  const gone = await serveTools({ tools: [] });
  await gone.close();
  await expect(createToolClient(gone).call("t")).rejects.toMatchObject({ code: "unreachable" });
});

test("an action resolves with its value, or rejects", async () => {
  const client = await connect({ tools: [], actions: [tool((input) => input, "echo")] });
  expect(await client.action("echo", { a: 1 })).toEqual({ a: 1 });
  await expect(client.action("other")).rejects.toMatchObject({ code: "action_failed" });
});
