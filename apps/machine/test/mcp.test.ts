import { join } from "node:path";
import { repoRoot } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { minimal, project } from "./support.ts";

const odd = { command: process.execPath, args: [join(repoRoot, "packages/mcp/test/support/odd-server.mjs")] };
const reply = { name: "odd__reply", arguments: { content: [{ type: "text", text: "from the server" }] } };

test.each([
  ["a prompt", ["m.yaml", "-p", "go"]],
  ["a suite", ["eval", "m.yaml", "cases.yaml"]],
])("--mcp-config gives a machine tools in %s, and the run records them", async (_name, args) => {
  const app = await project(
    {
      "m.yaml": `${minimal()}rubric: [{name: any, command: "true"}]`,
      "cases.yaml": "- input: go",
      "mcp.json": JSON.stringify({ mcpServers: { odd } }),
    },
    ({ turn, history }) => (turn === 0 ? { toolCalls: [reply] } : `Got: ${history.at(-1)!.text}`),
  );
  expect(await app.cli([...args, "--mcp-config", "mcp.json", ...app.url])).toMatchObject({ status: 0 });
  const [run] = await app.runs();
  expect(run!.output).toBe("Got: from the server");
  expect(run!.tools.map(({ name }) => name)).toContain("odd__reply");
  expect(JSON.stringify(app.model.requests[0]!.body)).toContain("Call about first.");
});

test("a suite's copy of the workspace leaves out the MCP configuration, which may hold keys", async () => {
  const config = JSON.stringify({ mcpServers: { odd: { ...odd, env: { TOKEN: "dummy-secret" } } } });
  const app = await project(
    { "m.yaml": `${minimal()}tools: [bash]`, "c.yaml": "- {input: go, expected: x}", "conf/mcp.json": config },
    ({ turn, history }) =>
      turn === 0
        ? { toolCalls: [{ name: "bash", arguments: { command: "cat m.yaml conf/*" } }] }
        : history.at(-1)!.text,
  );
  await app.cli(["eval", "m.yaml", "c.yaml", "--workspace", ".", "--mcp-config", "conf/mcp.json", ...app.url]);
  const [run] = await app.runs();
  expect(run!.output).toContain("Be brief.");
  expect(run!.output).not.toContain("dummy-secret");
});

test("pi cannot call a tool with a number that it has rounded", async () => {
  const call = { name: "odd__reply", arguments: '{"content":[],"id":1234567890123456789}' };
  const app = await project(
    { "m.yaml": minimal(), "mcp.json": JSON.stringify({ mcpServers: { odd } }) },
    ({ turn, history }) => (turn === 0 ? { toolCalls: [call] } : history.at(-1)!.text),
  );
  await app.cli(["m.yaml", "-p", "go", "--mcp-config", "mcp.json", ...app.url]);
  expect((await app.runs())[0]!.output).toContain("was not run: the number 1234567890123456789");
});
