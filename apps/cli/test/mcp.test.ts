import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isAlive, repoRoot, until } from "@fairlead/testkit";
import { protocolPeer } from "@fairlead/testkit/peers";
import { expect, test } from "vitest";
import { bash, canIsolate, KEY, newUser, submit } from "./support/user.ts";

const everything = protocolPeer("mcp-server-everything");
const odd = {
  command: process.execPath,
  args: [join(repoRoot, "packages/mcp/test/support/odd-server.mjs"), "stubborn"],
};
const call = (name: string, input = {}) => ({ toolCalls: [{ name, arguments: input }] });

function configure(folder: string, mcpServers: object) {
  writeFileSync(join(folder, "mcp.json"), JSON.stringify({ mcpServers }));
}

test.skipIf(!everything)("a session calls server-everything, and the model sees its image", async () => {
  const user = await newUser([call("all__echo", { message: "hi" }), call("all__get_tiny_image"), submit("done")]);
  configure(user.project, { all: { command: process.execPath, args: [everything], env: { HOME: user.home } } });
  expect((await user.run("--mcp-config", "mcp.json", "--images").done).status).toBe(0);
  expect(user.lastSaid()).toContain("Echo: hi");
  expect(JSON.stringify(user.model.requests.at(-1)!.body)).toContain("data:image/png;base64,");
});

test("a session outlives its server, the server does not outlive a killed host, and resume starts it again", async () => {
  const user = await newUser([
    call("odd__die"),
    call("odd__about"),
    call("odd__hang"),
    call("odd__reply", { content: [{ type: "text", text: "back" }] }),
    submit("done"),
  ]);
  configure(user.project, {
    odd: { ...odd, args: [...odd.args, "stored-nowhere"] },
    gone: { command: "no-such-program" },
  });
  const first = user.run("--mcp-config", "mcp.json", "--session", "s", "--state", join(user.root, "state"));
  await until(() => first.find("tool_call")?.name === "odd__hang");
  const about = String(first.find("tool_result")!.content);
  expect(about).not.toContain(KEY);
  first.child.kill("SIGKILL");
  await until(() => !isAlive((JSON.parse(about) as { pid: number }).pid));
  expect(first.seen.stderr).toMatch(/"gone" did not start[^]*"odd" was lost/);

  const resumed = await user.cli(["resume", "s", "--json", "--state", join(user.root, "state")], { cwd: user.tmp })
    .done;
  const mentions = user.model.requests.map(({ body }) => JSON.stringify(body).match(/Call about first/g)?.length);
  expect(mentions).toEqual([1, 1, 1, 1, 1]);
  expect(resumed.result).toMatchObject({ reason: "completed" });
  expect(user.lastSaid()).toEqual(expect.arrayContaining([expect.stringContaining("status 7"), "back"]));
  const state = join(user.root, "state");
  const files = readdirSync(state, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.map(({ name }) => name)).toContain("sessions.db");
  for (const file of files)
    expect(readFileSync(join(file.parentPath, file.name), "latin1")).not.toContain("stored-nowhere");
});

test.skipIf(!canIsolate)("commands can neither read nor change the configuration", async () => {
  const user = await newUser([bash("cat mcp.json; echo x > mcp.json; rm -f mcp.json"), submit("done")]);
  configure(user.project, { off: { disabled: true, command: "a-secret" } });
  expect((await user.run("--mcp-config", "mcp.json").done).status).toBe(0);
  expect(user.lastSaid().join()).not.toContain("a-secret");
  expect(user.file("mcp.json")).toContain("a-secret");
});

test("a configuration that is missing or wrong is refused before any model call", async () => {
  const user = await newUser();
  const missing = await user.run("--mcp-config", "mcp.json").done;
  expect(missing).toMatchObject({ status: 2, stderr: expect.stringContaining("--mcp-config needs a text file") });
  writeFileSync(join(user.project, "mcp.json"), "{");
  const wrong = await user.run("--mcp-config", "mcp.json").done;
  expect(wrong).toMatchObject({ status: 2, stderr: expect.stringContaining("is not JSON, at line 1") });
  expect(user.model.requests).toEqual([]);
});

test.skipIf(!canIsolate)(
  "an editor's file loads with its envFile, but for a bad entry and a variable that steers a runtime",
  async () => {
    const user = await newUser([call("odd__about"), submit("done")]);
    mkdirSync(join(user.project, ".vscode"));
    writeFileSync(join(user.project, ".env"), '\uFEFFexport GREETING="from the file"\r\n');
    writeFileSync(join(user.project, "steers.env"), "NODE_OPTIONS=--no-warnings\n");
    writeFileSync(join(user.project, "sends.env"), "GITHUB_HOST=other.test\n");
    const servers = {
      sent: { ...odd, envFile: "sends.env", env: { GITHUB_TOKEN: "dummy-token" } },
      odd: { ...odd, envFile: "${workspaceFolder}/.env" },
      steered: { ...odd, envFile: "steers.env" },
      unset: { ...odd, env: { A: "${env:NOT_SET}" } },
    };
    writeFileSync(join(user.project, ".vscode/mcp.json"), `// Ours\n${JSON.stringify({ servers })}`);
    const { status, stderr } = await user.run("--mcp-config", ".vscode/mcp.json").done;
    expect(status).toBe(0);
    expect(stderr).toMatch(/"unset" is left out.*NOT_SET is not set/);
    expect(stderr).toMatch(/"sent".*GITHUB_HOST in .*could get its GITHUB_TOKEN/);
    expect(stderr).toMatch(/"steered".*takes code from NODE_OPTIONS in/);
    expect(JSON.parse(user.lastSaid().at(-1)!)).toMatchObject({
      env: { GREETING: "from the file" },
    });
  },
);

test("a chat has the servers' tools, warns of one that is missing, and ends them when it ends", async () => {
  const user = await newUser([call("odd__about"), "an answer"]);
  configure(user.project, { odd, gone: { command: "no-such-program" } });
  const { child, done } = user.cli(["chat", ...user.modelFlags, "--mcp-config", "mcp.json"]);
  child.stdin.end("a question\n");
  expect(await done).toMatchObject({ status: 0, stdout: expect.stringMatching(/"gone" did not start[^]*an answer/) });
  expect(JSON.stringify(user.model.requests[0]!.body)).toContain("Call about first.");
  const about = user.lastSaid().at(-1)!;
  expect(about).not.toContain(KEY);
  expect(JSON.parse(about)).toMatchObject({ pid: expect.any(Number) });
  expect(isAlive((JSON.parse(about) as { pid: number }).pid)).toBe(false);
});

test.each([
  [false, 3],
  [true, 0],
])("--trust-reads with a server whose trust is %s ends with status %i", async (trust, status) => {
  const user = await newUser([call("odd__about"), submit("done")]);
  configure(user.project, { odd: { ...odd, trust, disabledTools: ["die"] } });
  expect((await user.run("--mcp-config", "mcp.json", "--ask-later", "--trust-reads").done).status).toBe(status);
  expect(JSON.stringify(user.model.requests[0]!.body)).not.toContain("odd__die");
});
