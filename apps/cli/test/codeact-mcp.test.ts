import { execFile } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { hasProgram, repoRoot, until } from "@fairlead/testkit";
import { protocolPeer } from "@fairlead/testkit/peers";
import { processesUsing } from "@fairlead/testkit/processes";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test } from "vitest";
import { CLI } from "./support/processes.ts";
import { KEY, newUser, submit } from "./support/user.ts";

const everything = protocolPeer("mcp-server-everything");
const inspector = protocolPeer("mcp-inspector");
const richPython = join(repoRoot, ".toolchain/python/bin/python");
const odd = { command: process.execPath, args: [join(repoRoot, "packages/mcp/test/support/odd-server.mjs")] };
const server = (...flags: string[]) => ({ command: process.execPath, args: [CLI, "codeact", "--mcp", ...flags] });

type User = Awaited<ReturnType<typeof newUser>>;

function configure(user: User, mcpServers: object) {
  const path = join(user.root, "mcp.json");
  writeFileSync(path, JSON.stringify({ mcpServers }));
  return path;
}

async function connect(user: User, ...flags: string[]) {
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport({ ...server(...flags), cwd: user.project, env: user.env }));
  const cell = (code: string, options = {}) => client.callTool({ name: "python", arguments: { code } }, options);
  const text = async (code: string) => JSON.stringify((await cell(code)).content);
  return { client, cell, text };
}

describe.skipIf(!hasProgram("python3"))("codeact and MCP", () => {
  test("a client gets a shell that persists, is interrupted, rolls back and calls other servers", async () => {
    const user = await newUser();
    const { client, cell, text } = await connect(user, "--mcp-config", configure(user, { odd }));
    expect((await client.listTools()).tools).toMatchObject([
      { name: "python", description: expect.stringContaining("odd__reply") },
    ]);
    expect(await text("import os, time\nx = 41\nos.system('echo noise')\ndict(os.environ)")).not.toContain(KEY);

    const abort = new AbortController();
    const sleeper = "x += 1\nprint('asleep', flush=True)\ntime.sleep(500)";
    await expect(cell(sleeper, { signal: abort.signal, onprogress: () => abort.abort() })).rejects.toThrow(/abort/i);
    expect(await text("x = 0\nos.abort()")).toContain("rolled back");
    expect(await text("f'x is {x}'")).toContain("x is 42");

    const large =
      "import fairlead\nf\"{len(await fairlead.call('odd__reply', {'content': [{'type': 'text', 'text': 'a' * 500_000}]}))} chars\"";
    expect(await text(large)).toContain("500000 chars");
    await client.close();
    if (process.platform === "linux") await until(() => processesUsing(user.root).length === 0);
  });

  test.skipIf(!existsSync(richPython))("a figure arrives as an image", async () => {
    const { cell } = await connect(await newUser(), "--interpreter", richPython);
    const { content } = await cell("import matplotlib.pyplot as plt\nplt.plot([1, 2]);");
    expect(content).toContainEqual(expect.objectContaining({ type: "image", mimeType: "image/png" }));
  });

  test.skipIf(!inspector || !everything)("the Inspector runs a cell that calls server-everything", async () => {
    const user = await newUser();
    const all = { command: process.execPath, args: [everything], env: { HOME: user.home } };
    const outer = join(user.root, "inspector.json");
    writeFileSync(outer, JSON.stringify({ mcpServers: { python: server("--mcp-config", configure(user, { all })) } }));
    const code = "code=from fairlead.tools import all__get_sum; await all__get_sum(a=2, b=3)";
    const args = [
      "--cli",
      "--config",
      outer,
      "--server",
      "python",
      "--method",
      "tools/call",
      "--tool-name",
      "python",
      "--tool-arg",
      code,
    ];
    const options = { cwd: user.project, env: { PATH: process.env.PATH, ...user.env } };
    expect((await promisify(execFile)(process.execPath, [inspector, ...args], options)).stdout).toContain(
      "2 and 3 is 5",
    );
  });

  test.skipIf(!everything)("a session's cell calls server-everything through a typed function", async () => {
    const code = "from fairlead.tools import all__echo\nawait all__echo(message='hi')";
    const user = await newUser([{ toolCalls: [{ name: "python", arguments: { code } }] }, submit("done")]);
    const config = configure(user, {
      all: { command: process.execPath, args: [everything], env: { HOME: user.home } },
    });
    const { status, events } = await user.cli(["codeact", "go", ...user.modelFlags, "--json", "--mcp-config", config])
      .done;
    expect(status).toBe(0);
    expect(user.model.requests[0]!.tools).toEqual(["python", "submit"]);
    expect(user.model.requests[0]!.rawBody).toMatch(/async def all__echo\(\*, message: str\)/);
    expect(events).toContainEqual(expect.objectContaining({ name: "all__echo", parentCallId: "call_1" }));
    expect(user.lastSaid().join()).toContain("Echo: hi");
  });

  test("a file that names this server with that same file does not recurse", async () => {
    const user = await newUser();
    const flags = ["--cwd", user.project, "--mcp-config", join(user.root, "mcp.json")];
    configure(user, { me: { ...server(...flags), env: { HOME: user.home, TMPDIR: user.tmp } } });
    const { client } = await connect(user, ...flags);
    const { description } = (await client.listTools()).tools[0]!;
    expect(description!.match(/async def me__python/g)).toHaveLength(1);
  });

  test("--mcp refuses a flag that it could not honour", async () => {
    const { done } = (await newUser()).cli(["codeact", "--mcp", "--ask"]);
    expect(await done).toMatchObject({ status: 2, stderr: expect.stringContaining("leave out --ask") });
  });
});

test.skipIf(!hasProgram("python3"))("the instructions of the servers inside are passed on to the client", async () => {
  const user = await newUser();
  const { client } = await connect(user, "--mcp-config", configure(user, { odd }));
  expect(client.getInstructions()).toContain("Call about first.");
});
