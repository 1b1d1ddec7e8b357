import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { connected } from "./support/harness.ts";

const EVENTS = { "content-type": "text/event-stream" };
const JSON_TYPE = { "content-type": "application/json" };
const answer = (id: number, result: object) => JSON.stringify({ jsonrpc: "2.0", id, result });
const done = (id: number) => answer(id, { content: [{ type: "text", text: "done" }] });

/** A Streamable HTTP server written from the wire up, whose one tool answers as the test says. */
async function server(onCall: (response: ServerResponse, id: number) => unknown, tool = {}) {
  async function handle(request: IncomingMessage, response: ServerResponse) {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const { id, method } = (await json(request)) as { id?: number; method: string };
    if (id === undefined) return void response.writeHead(202).end();
    if (method === "tools/call") return void onCall(response, id);
    const result = {
      initialize: {
        protocolVersion: "2025-06-18",
        capabilities: { tools: {} },
        serverInfo: { name: "w", version: "1" },
      },
      "tools/list": { tools: [{ name: "t", inputSchema: { type: "object" }, ...tool }] },
    }[method];
    if (result) response.writeHead(200, JSON_TYPE).end(answer(id, result));
    else response.writeHead(400).end();
  }
  const http = createServer((request, response) => void handle(request, response)).listen(0, "127.0.0.1");
  await once(http, "listening");
  onTestFinished(() => http.close().closeAllConnections());
  return { web: { url: `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp` } };
}

test.each([
  ["JSON", 200, JSON_TYPE, "x"],
  ["an error page", 500, {}, "x\n\n"],
  ["one line of an event", 200, EVENTS, "x"],
  ["the lines of one event", 200, EVENTS, "data: x\r\n"],
])("%s over the limit is cut off, and the call fails", async (_name, status, headers, piece) => {
  let closed: Promise<unknown> | undefined;
  const servers = await server((response) => {
    closed = once(response, "close");
    response.writeHead(status, headers).write(piece.repeat(200_000));
  });
  const mcp = await connected(servers, { maxMessageBytes: 100_000, callTimeoutMs: 10_000 });
  expect((await mcp.call("web__t")).content).toContain("more than 100000 bytes");
  await closed;
});

test.each(["\n", "\r\n", "\r"])("the limit is for one event, not for a stream whose lines end in %j", async (end) => {
  const servers = await server((response, id) => {
    const events = `: ${"x".repeat(900)}${end}${end}`.repeat(200);
    response.writeHead(200, EVENTS).end(`${events}data: ${done(id)}\n\n`);
  });
  expect((await (await connected(servers, { maxMessageBytes: 1000 })).call("web__t")).content).toBe("done");
});

test("a stream that ends with no result fails its call at once, and only that call", async () => {
  let calls = 0;
  const servers = await server((response, id) =>
    response.writeHead(200, EVENTS).end(++calls === 1 ? ": bye\n\n" : `data: ${done(id)}\n\n`),
  );
  const mcp = await connected(servers, { callTimeoutMs: 10_000 });
  expect((await mcp.call("web__t")).content).toContain("ended its reply with no result");
  expect((await mcp.call("web__t")).content).toBe("done");
  expect(mcp.events).toEqual([]);
});

test("a long error page is cut like any other text", async () => {
  const servers = await server((response) => response.writeHead(502).end("Bad gateway ".repeat(50_000)));
  const { content, isError } = await (await connected(servers, { maxTextBytes: 200 })).call("web__t");
  expect([isError, content.includes("Bad gateway"), content.length < 300]).toEqual([true, true, true]);
});

test("a silent server outlasts the timeouts of fetch", async () => {
  // Node's own dispatcher, with its five minutes made short.
  await fetch("data:,");
  const globals = globalThis as unknown as Record<symbol, object>;
  const key = Symbol.for(`undici.globalDispatcher.${Number.parseInt(process.versions.undici!) < 8 ? 1 : 2}`);
  const original = globals[key]!;
  const Agent = original.constructor as new (options: object) => object;
  globals[key] = new Agent({ headersTimeout: 1, bodyTimeout: 1 });
  onTestFinished(() => void (globals[key] = original));

  let calls = 0;
  const servers = await server((response, id) => {
    response.writeHead(200, EVENTS);
    if (++calls === 1) response.flushHeaders();
    setTimeout(() => response.end(`data: ${done(id)}\n\n`), 2500);
  });
  const mcp = await connected(servers);
  const results = await Promise.all([mcp.call("web__t"), mcp.call("web__t")]);
  expect(results.map(({ content }) => content)).toEqual(["done", "done"]);
});

test("a pattern in another language's syntax is left to the server", async () => {
  const properties = {
    slug: { type: "string", description: "A name", pattern: "^[\\w\\-\\_]+$" },
    default: { type: "array", items: { type: "string", pattern: "(?P<a>x)" } },
    digits: { type: "string", pattern: "^\\d+$" },
    search: { type: "object", default: { pattern: "(" } },
  };
  const schema = { type: "object", properties };
  const result = { content: [], structuredContent: { slug: "a_b" } };
  const servers = await server((response, id) => response.writeHead(200, JSON_TYPE).end(answer(id, result)), {
    inputSchema: schema,
    outputSchema: schema,
  });
  const mcp = await connected(servers);
  expect((await mcp.call("web__t", { slug: "a_b", default: ["x"] })).value).toEqual({ slug: "a_b" });
  expect((await mcp.call("web__t", { digits: "x" })).content).toContain("Invalid arguments");
  expect(mcp.tools[0]!.inputSchema.properties).toMatchObject({
    slug: { description: "A name (must match ^[\\w\\-\\_]+$)" },
    search: properties.search,
  });
});
