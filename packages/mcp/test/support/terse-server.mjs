// Speaks only 2026-07-28, and refuses all else with the code that is its argument.
import { createInterface } from "node:readline";

const results = {
  "server/discover": {
    supportedVersions: ["2026-07-28"],
    capabilities: { tools: {} },
    serverInfo: { name: "terse", version: "1" },
  },
  "tools/list": { tools: [{ name: "hello", inputSchema: { type: "object" } }] },
};

createInterface(process.stdin).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  if (id === undefined) return;
  const reply = results[method]
    ? { result: { resultType: "complete", ttlMs: 0, cacheScope: "private", ...results[method] } }
    : { error: { code: Number(process.argv[2]), message: "no" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
});
