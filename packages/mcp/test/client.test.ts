import { join } from "node:path";
import { isAlive, until } from "@fairlead/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { connectMcpServers } from "../src/client.ts";
import { connected, odd, sampleOverHttp, serveSample } from "./support/harness.ts";
import { PIXEL } from "./support/tools.ts";

async function about(mcp: Awaited<ReturnType<typeof connected>>) {
  return JSON.parse((await mcp.call("odd__about")).content) as { pid: number; env: object; cancelled: number[] };
}

test("lists every page, and keeps clashing names apart", async () => {
  const mcp = await connected({ odd: { ...odd(), trust: true }, "2nd one": { ...odd(), trust: true } });
  expect(mcp.tools).toHaveLength(14);
  expect(mcp.tools.filter((tool) => tool.idempotent).map(({ name }) => name)).toEqual([
    "odd__about",
    "mcp_2nd_one__about",
  ]);
  expect(mcp.tools.filter((tool) => tool.readOnly).map(({ name }) => name)).toEqual([
    "odd__about",
    "mcp_2nd_one__about",
  ]);
  const clashing = mcp.tools.filter(({ name }) => name.startsWith("odd__get_it_"));
  const results = await Promise.all(clashing.map(({ name }) => mcp.call(name)));
  expect(results.map(({ content }) => content)).toEqual(["get-it", "get_it"]);
});

test("reaches a stdio server that speaks only the newest protocol", async () => {
  const args = [join(import.meta.dirname, "support/modern-server.mjs")];
  const mcp = await connected({ modern: { command: process.execPath, args } });
  expect(mcp.events).toEqual([]);
  expect((await mcp.call("modern__hello")).content).toBe("hello");
});

test.each(["-32601", "-32602"])("reaches such a server when it refuses the old handshake with %s", async (code) => {
  const args = [join(import.meta.dirname, "support/terse-server.mjs"), code];
  const mcp = await connected({ terse: { command: process.execPath, args }, other: odd("unlicensed") });
  expect(mcp.tools.map(({ name }) => name)).toEqual(["terse__hello"]);
  expect(mcp.events).toMatchObject([{ message: expect.stringContaining("no licence for initialize") }]);
});

test("leaves out a tool that can only be called as a task", async () => {
  const { tools, events } = await connected({ odd: odd() });
  expect(tools.map(({ name }) => name)).toContain("odd__about");
  expect(tools.map(({ name }) => name)).not.toContain("odd__task");
  expect(events).toEqual([]);
});

test("keeps the text beside a structured value, unless it is a copy", async () => {
  const mcp = await connected({ odd: odd() });
  const reply = (texts: string[], structuredContent: object, isError = false) =>
    mcp.call("odd__reply", { content: texts.map((text) => ({ type: "text", text })), structuredContent, isError });
  const value = { status: "ok" };
  expect(await reply(["The report", '{ "status": "ok" }'], value)).toEqual({
    content: 'The report\n{"status":"ok"}',
    isError: false,
    value,
  });
  expect((await reply(["ok"], value)).content).toBe('{"status":"ok"}');
  expect((await reply(["a", '{ "b": 1 }'], { result: ["a", { b: 1 }] })).content).toBe('{"result":["a",{"b":1}]}');
  expect(await reply(["Failed"], { code: 7 }, true)).toEqual({ content: 'Failed\n{"code":7}', isError: true });
});

test("gives a server its own variables and none of the host's secrets", async () => {
  vi.stubEnv("OPENAI_API_KEY", "dummy");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { env } = await about(await connected({ odd: { ...odd(), env: { MINE: "1" } } }));
  expect(env).toHaveProperty("MINE", "1");
  expect(env).not.toHaveProperty("OPENAI_API_KEY");
});

test("turns each kind of content into text, images or a value", async () => {
  const mcp = await connected({ odd: odd() }, { maxTextBytes: 200, maxImageBytes: 100 });
  const reply = (content: object[], rest = {}) => mcp.call("odd__reply", { content, ...rest });
  const image = { type: "image", mimeType: "image/png", data: PIXEL };
  expect((await reply([image])).parts).toEqual([image]);
  expect((await reply([{ ...image, mimeType: "image/jpeg" }])).parts).toEqual([image]);
  expect((await reply([{ ...image, data: btoa("Not found") }])).content).toBe("[image left out: image/png, 9 bytes]");
  expect(
    await reply([
      { ...image, mimeType: "image/svg+xml", data: btoa("<svg/>") },
      { ...image, data: btoa(atob(PIXEL).padEnd(150)) },
      { type: "resource", resource: { uri: "a:b", text: "body" } },
      { type: "resource_link", uri: "a:c", name: "c" },
    ]),
  ).toEqual({
    isError: false,
    content:
      "[image left out: image/svg+xml, 6 bytes]\n[image left out: image/png, 150 bytes]\n[resource a:b]\nbody\n[resource c: a:c]",
  });
  expect((await reply([], { structuredContent: { n: 1 } })).value).toEqual({ n: 1 });
  expect(await reply([{ type: "text", text: "no" }], { isError: true })).toEqual({ content: "no", isError: true });
  expect((await reply([{ type: "text", text: "€".repeat(100) }])).content).toMatch(/^€{66}\n\[100 more bytes/);
  expect(await mcp.call("odd__refuse")).toMatchObject({ isError: true, content: expect.stringContaining("not today") });
  expect((await mcp.call("odd__reply", { content: 5 })).isError).toBe(true);
});

test("delivers progress that comes in one chunk with the result", async () => {
  const mcp = await connected({ odd: odd() });
  const progress = vi.fn();
  for (let n = 0; n < 20; n++) await mcp.call("odd__about", {}, { progress });
  expect(progress.mock.calls).toEqual(Array.from({ length: 20 }, () => ["1/2\n"]));
});

test("an abort and a long silence each cancel the call at the server", async () => {
  const mcp = await connected({ odd: odd() }, { callTimeoutMs: 1500 });
  const abort = new AbortController();
  const aborted = await mcp.call(
    "odd__hang",
    {},
    { signal: abort.signal, progress: () => abort.abort(new Error("stop")) },
  );
  expect(aborted).toEqual({ isError: true, content: "stop" });
  expect((await mcp.call("odd__hang")).content).toContain("silent for 1500 ms");
  expect((await about(mcp)).cancelled).toHaveLength(2);
});

test("a server that dies fails its calls, and the next call starts it again", async () => {
  const mcp = await connected({ odd: odd() });
  for (const result of await Promise.all([mcp.call("odd__hang"), mcp.call("odd__die")])) {
    expect(result).toMatchObject({ isError: true, content: expect.stringMatching(/status 7\nThis call may have run/) });
  }
  process.kill((await about(mcp)).pid, "SIGKILL");
  await until(() => mcp.events.length === 2);
  expect((await mcp.call("odd__about")).content).toMatch(/SIGKILL\nThis call did not run/);
  expect(isAlive((await about(mcp)).pid)).toBe(true);
});

test("an oversized message ends the server, not the host", async () => {
  const mcp = await connected({ odd: odd() }, { maxMessageBytes: 100_000 });
  const { pid } = await about(mcp);
  const result = await mcp.call("odd__reply", { content: [{ type: "text", text: "x".repeat(200_000) }] });
  expect(result.content).toContain("more than 100000 bytes");
  await until(() => !isAlive(pid));
  expect((await about(mcp)).pid).not.toBe(pid);
});

test("an HTTP server that breaks in mid-call gives an error at once", async () => {
  const { http, server } = await serveSample();
  const mcp = await connected({ web: server });
  const result = await mcp.call("web__hang", {}, { progress: () => http.closeAllConnections() });
  expect(result.content).toContain("This call may have run");
  expect((await mcp.call("web__add", { a: 1, b: 2 })).value).toEqual({ sum: 3 });
});

test("servers that cannot start are reported with the cause, and the others work", async () => {
  const { url } = await sampleOverHttp();
  const mcp = await connected({
    odd: odd(),
    crash: odd("crash"),
    missing: { command: "no-such-program" },
    locked: { url },
  });
  expect(Object.fromEntries(mcp.events.map(({ server, message }) => [server, message]))).toEqual({
    crash: expect.stringContaining("status 3; its last output was: no database"),
    missing: expect.stringContaining("no-such-program"),
    locked: expect.stringContaining("401"),
  });
  expect(mcp.events).toHaveLength(3);
  expect(mcp.tools).toHaveLength(7);
});

test("a start that hangs times out, or can be aborted", async () => {
  const [mcp] = await Promise.all([
    connected({ mute: odd("mute") }, { startTimeoutMs: 200 }),
    expect(connectMcpServers({ servers: { mute: odd("mute") }, signal: AbortSignal.timeout(100) })).rejects.toThrow(
      "timeout",
    ),
  ]);
  expect(mcp.events).toMatchObject([{ type: "server_failed", message: expect.stringContaining("200 ms") }]);
});

test("close ends a server that ignores stdin and SIGTERM, and settles its calls", async () => {
  const mcp = await connected({ odd: odd("stubborn") });
  const { pid } = await about(mcp);
  const hanging = mcp.call("odd__hang");
  await mcp.close();
  expect(isAlive(pid)).toBe(false);
  expect((await hanging).isError).toBe(true);
  expect((await mcp.call("odd__about")).content).toContain("was closed");
  expect(mcp.events).toEqual([]);
});

test("a tool that is listed wrongly is named and left out, and the others stay", async () => {
  const { tools, events } = await connected({ odd: odd("sloppy") });
  expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(["odd__reply", "odd__nulls", "odd__refuse"]));
  expect(events).toMatchObject(
    [/"empty".*inputSchema\.type/, /"bare".*inputSchema/, /no name/].map((said) => ({
      type: "tool_skipped",
      message: expect.stringMatching(said),
    })),
  );
});

test("gives each server's instructions under its name, up to a limit", async () => {
  const { instructions } = await connected({ a: odd(), b: odd("wordy"), c: odd("crash") });
  expect(instructions).toMatch(/^[^\n]*"a".*\nCall about first\.\n\n.*"b".*\n[a-z ]{16384}\n\[The rest is cut\.\]$/);
});

test.skipIf(!process.allowedNodeEnvironmentFlags.has("--use-env-proxy"))(
  "HTTP_PROXY carries a server's calls",
  async () => {
    const {
      server: { url, headers },
      http,
    } = await serveSample();
    // The server is its own proxy, and the name is only ever told to it.
    const asked = new Set<string | undefined>();
    http.prependListener("request", (request) => {
      asked.add(request.url);
      request.url = "/mcp";
      request.headers.host = new URL(url).host;
    });
    vi.stubEnv("http_proxy", new URL(url).origin);
    onTestFinished(() => void vi.unstubAllEnvs());
    const { tools, events } = await connected({ far: { url: "http://tools.invalid/mcp", headers } });
    expect([events, tools.length > 0, [...asked]]).toEqual([[], true, ["http://tools.invalid/mcp"]]);
  },
);
