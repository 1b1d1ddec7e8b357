import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { until } from "@fairlead/testkit";
import { describe, expect, test } from "vitest";
import { createMcpHttpHandler } from "../src/server.ts";
import { connected, sampleOverHttp, sampleOverStdio } from "./support/harness.ts";
import { PIXEL, sampleTools } from "./support/tools.ts";

describe.each([
  ["stdio", () => Promise.resolve(sampleOverStdio)],
  ["HTTP", () => sampleOverHttp()],
])("over %s", (_name, start) => {
  test("values, images, errors, progress and cancellation survive the round trip", async () => {
    const { call } = await connected({ s: await start() });
    expect((await call("s__add", { a: 1, b: 2 })).value).toEqual({ sum: 3 });
    expect((await call("s__test_image_content")).parts).toEqual([
      { type: "image", mimeType: "image/png", data: PIXEL },
    ]);
    expect((await call("s__test_error_handling")).isError).toBe(true);

    let output = "";
    await call("s__flood", {}, { progress: (piece) => (output += piece) });
    expect(output.length).toBeLessThan(140_000);
    expect(output).toMatch(/line 199999\n$/);

    const abort = new AbortController();
    await call("s__hang", {}, { signal: abort.signal, progress: () => abort.abort() });
    await until(async () => (await call("s__aborts")).content === "1");
  });
});

test("readOnly and idempotent survive the round trip, and parallel alone is not taken for either", async () => {
  const flags = [{}, { parallel: true }, { idempotent: true }, { readOnly: true }];
  const tools = flags.map((given, n) => ({
    name: `t${n}`,
    description: "",
    inputSchema: {},
    execute: () => "",
    ...given,
  }));
  const mcp = await connected({ s: { ...(await sampleOverHttp({ tools })), trust: true } });
  expect(mcp.tools).toMatchObject([
    { idempotent: false, readOnly: false },
    { idempotent: false, readOnly: false },
    { idempotent: true, readOnly: false },
    { idempotent: true, readOnly: true },
  ]);
});

test("ticks keep a silent call alive past the client's timeout", async () => {
  const { call } = await connected({ s: await sampleOverHttp() }, { callTimeoutMs: 2000 });
  const seen: string[] = [];
  expect(await call("s__quiet", {}, { progress: (piece) => seen.push(piece) })).toEqual({
    content: "done",
    isError: false,
  });
  expect(seen).toEqual([]);
});

test("a stdio server refuses bad calls, and ends with its input even in mid-call", async () => {
  const child = spawn(sampleOverStdio.command, sampleOverStdio.args);
  let output = "";
  child.stdout.on("data", (chunk: Buffer) => (output += chunk.toString()));
  const send = (id: number, method: string, params: object) =>
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
  send(1, "initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "t", version: "1" } });
  child.stdin.write("not JSON\n");
  send(2, "tools/call", { name: "none" });
  send(3, "tools/call", { name: "add", arguments: { a: "1" } });
  send(4, "tools/call", { name: "hang", _meta: { progressToken: 4 } });
  await until(() => output.includes("started"));
  expect(output).toContain("There is no tool named");
  expect(output).toContain("Invalid arguments for tool");
  child.stdin.end();
  expect(await Promise.all([text(child.stderr), once(child, "exit")])).toEqual([
    expect.stringContaining("closed"),
    [0, null],
  ]);
});

test("the HTTP handler refuses a wrong token, a web page and clashing tools", async () => {
  await using handler = createMcpHttpHandler({ name: "s", tools: [], token: "right" });
  const status = async (headers: object) =>
    (
      await handler.fetch(
        new Request("http://localhost/", { method: "POST", headers: { host: "localhost", ...headers } }),
      )
    ).status;
  expect(await status({ authorization: "Bearer wrong" })).toBe(401);
  const refusal = await handler.fetch(new Request("http://localhost/", { headers: { host: "localhost" } }));
  expect(refusal.headers.get("www-authenticate")).toBe("Bearer");
  expect(await status({ authorization: "Bearer right", origin: "http://page.invalid" })).toBe(403);
  expect(() => createMcpHttpHandler({ name: "s", tools: [...sampleTools(), ...sampleTools()] })).toThrow("Two tools");
});
