import { PassThrough } from "node:stream";
import { until } from "@fairlead/testkit";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { copyingBody } from "../src/exact-copy.ts";
import { serveMcpStdio } from "../src/server.ts";
import { connected, odd, sampleOverHttp } from "./support/harness.ts";

const ID = "1234567890123456789";
const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };
const tool = (execute: () => unknown) => ({ name: "t", description: "", inputSchema: {}, execute });
const CALL = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"t","arguments":{"id":${ID}}}}`;

test("a long id in a server's result keeps its digits, over stdio and HTTP", async () => {
  const record = `{"id":${ID},"rate":0.1}`;
  const web = await sampleOverHttp({ tools: [tool(() => ({ id: rawJSON(ID), rate: 0.1 }))] });
  const mcp = await connected({ odd: odd(), web });
  const asText = `{"content":[{"type":"text","text":${JSON.stringify(record)}}],"structuredContent":${record}}`;
  const exact = { content: `{"id":"${ID}","rate":0.1}`, isError: false, value: { id: ID, rate: 0.1 } };
  expect([await mcp.call("odd__reply", { asText }), await mcp.call("web__t")]).toEqual([exact, exact]);
});

test("a client's long id stops its call, over stdio and HTTP", async () => {
  const execute = vi.fn();
  const [input, output] = [new PassThrough(), new PassThrough()];
  const server = serveMcpStdio({ name: "s", tools: [tool(execute)], input, output });
  onTestFinished(server.close);
  let heard = "";
  output.on("data", (chunk) => (heard += chunk));
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "c", version: "1" } };
  input.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n${CALL}\n`);
  await until(() => heard.includes('"id":2'));

  const { url, headers } = await sampleOverHttp({ tools: [tool(execute)] });
  const types = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const response = await fetch(url, { method: "POST", headers: { ...headers, ...types }, body: CALL });
  for (const text of [heard, await response.text()]) expect(text).toContain(`was not run: the number ${ID}`);
  expect(execute).not.toHaveBeenCalled();
});

test("events get their copy however they are cut, and all else stays as it is", async () => {
  await fc.assert(
    fc.asyncProperty(fc.constantFrom("\n", "\r\n", "\r"), fc.integer({ min: 1, max: 40 }), async (end, size) => {
      const other = `event: endpoint${end}data: /é?session=${ID}${end}${end}`;
      const bytes = Buffer.from(
        `${other}id: ${ID}${end}data: {"result":${end}data: {"structuredContent":[${ID}]}}${end}${end}${other}`,
      );
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );
      const text = await new Response(ReadableStream.from(chunks).pipeThrough(copyingBody("events", 1000))).text();
      expect(text).toContain(
        `{"structuredContent":[${ID}],"_meta":{"dev.fairlead/exact-json":"[${ID}]"}}}${end}${end}`,
      );
      expect([text.startsWith(`${other}id: ${ID}`), text.endsWith(other)]).toEqual([true, true]);
    }),
  );
});
