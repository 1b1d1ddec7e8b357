// A no-op tool call with one validated argument, one call after another over a kept-alive loopback connection to
// another process. The floor is a node:http client and server that echo the same JSON. The peer is the MCP SDK's
// client and server over Streamable HTTP. Figures are medians of batches, in which the contenders take turns.
// No collection is forced between batches, so the calls run on optimised code, as in a busy process.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { race, report } from "@fairlead/bench";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createToolClient } from "../dist/client.js";
import type { Addresses } from "./servers.ts";

const servers = fork(new URL("servers.ts", import.meta.url));
const [addresses] = (await once(servers, "message")) as [Addresses];
const call = { name: "noop", arguments: { text: "hello" } };

const agent = new Agent({ keepAlive: true });
const { port } = new URL(addresses.echo);
function echo(): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const headers = { "content-type": "application/json" };
    const outgoing = request({ agent, host: "127.0.0.1", port, method: "POST", headers }, (response) => {
      const chunks: Buffer[] = [];
      response.on("data", (chunk: Buffer) => chunks.push(chunk));
      response.on("end", () => resolve(JSON.parse(Buffer.concat(chunks).toString())));
    });
    outgoing.on("error", reject).end(JSON.stringify(call));
  });
}

const client = createToolClient(addresses);
const mcp = new Client({ name: "bench", version: "1" });
await mcp.connect(new StreamableHTTPClientTransport(new URL(addresses.mcp)));

assert.deepEqual(await echo(), call);
assert.equal((await client.call(call.name, call.arguments)).content, "ok");
assert.deepEqual((await mcp.callTool(call)).content, [{ type: "text", text: "ok" }]);

function perCall(count: number, run: () => Promise<unknown>): () => Promise<number> {
  return async () => {
    const start = performance.now();
    for (let done = 0; done < count; done++) await run();
    return (performance.now() - start) / count;
  };
}

const ms = await race(
  {
    "tool-stream": perCall(2000, () => client.call(call.name, call.arguments)),
    "node:http": perCall(2000, echo),
    "MCP SDK": perCall(200, () => mcp.callTool(call)),
  },
  { rounds: 11, warmups: 4, collects: false },
);
const ours = ms["tool-stream"];
report({ work: "No-op tool call ÷ bare JSON echo", value: ours / ms["node:http"], atMost: 1.3, detail: ms });
report({ work: "MCP SDK call ÷ no-op tool call", value: ms["MCP SDK"] / ours, atLeast: 1 });

await Promise.all([client.close(), mcp.close()]);
agent.destroy();
servers.disconnect();
