// An MCP server written from the wire up, with the habits of careless ones. Its argument picks a way to fail.
import { createInterface } from "node:readline";

const mode = process.argv[2];
if (mode === "crash") {
  console.error("no database");
  process.exit(3);
}
console.log('Listening!\n{"level":"info"}');
if (mode === "stubborn") process.on("SIGTERM", () => {});
if (mode === "stubborn" || mode === "mute") setInterval(() => {}, 1000);

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
const names = ["reply", "about", "die", "hang", "refuse", "get-it", "get_it"];
const cancelled = [];

createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (mode === "mute") return;
  if (method === "notifications/cancelled") cancelled.push(params.requestId);
  if (id === undefined) return;
  if (mode === "unlicensed") return send({ id, error: { code: -32603, message: `no licence for ${method}` } });
  if (method === "initialize") {
    const serverInfo = { name: "odd", version: "1" };
    const instructions = mode === "wordy" ? "word ".repeat(10_000) : "Call about first.";
    return send({
      id,
      result: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo, instructions },
    });
  }
  if (method === "tools/list") {
    const page = Number(params?.cursor ?? 0);
    const tools = [{ name: names[page], inputSchema: { type: "object" }, annotations: { readOnlyHint: page === 1 } }];
    if (page === 0 && mode === "sloppy") {
      tools.push({ name: "empty", inputSchema: {} }, { name: "bare" }, null);
      tools.push({ name: "nulls", description: null, outputSchema: null, inputSchema: { type: "object" } });
    }
    if (page === 0)
      tools.push({ name: "task", inputSchema: { type: "object" }, execution: { taskSupport: "required" } });
    return send({ id, result: { tools, nextCursor: page + 1 < names.length ? String(page + 1) : undefined } });
  }
  if (method !== "tools/call") process.exit(9);
  const { name, arguments: input, _meta } = params;
  send({ method: "notifications/progress", params: { progressToken: _meta.progressToken, progress: 1, total: 2 } });
  if (input.asText) return console.log(`{"jsonrpc":"2.0","id":${id},"result":${input.asText}}`);
  if (name === "reply") send({ id, result: input });
  if (name === "about") send({ id, result: text(JSON.stringify({ pid: process.pid, env: process.env, cancelled })) });
  if (name === "die") process.exit(7);
  if (name === "refuse") send({ id, error: { code: -32603, message: "not today" } });
  if (name.startsWith("get")) send({ id, result: text(name) });
});
