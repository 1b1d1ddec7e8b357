import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "@fairlead/sandbox";
import { tempDir } from "@fairlead/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { resolveProfile } from "../src/index.ts";
import { type Access, Servers } from "../src/servers.ts";

const RANDOM = "x7Kq9ZpL2mNv8RtY4wBc6JdF";

async function read(entry: object, access: Partial<Access> = {}, home = tempDir()) {
  for (const [name, value] of Object.entries({ HOME: home, CLAUDE_CONFIG_DIR: "", MY_TOKEN: "hunter2", PLACE: "eu" }))
    vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  writeFileSync(join(home, ".claude.json"), JSON.stringify({ mcpServers: { s: entry } }));
  const warnings: string[] = [];
  const servers = new Servers({ workspace: tempDir(), ...access }, (text) => warnings.push(text));
  await servers.read(resolveProfile("claude"));
  const variables = Object.fromEntries(Object.keys(servers.env).map((name) => [name, "STAND-IN"]));
  const { settings } = servers.placeIn({ variables, binds: [], isolated: true } as unknown as Sandbox);
  const { env, secrets, allowHosts } = servers;
  return { env, secrets, allowHosts, said: warnings.join(), inside: settings.get(".claude.json")?.mcpServers?.s };
}

test.each([
  [{ url: "https://a.test/m", headers: { Authorization: "Bearer hunter2" } }, "hunter2"],
  [{ url: "https://a.test/m", headers: { "X-Who": "${MY_TOKEN}" } }, "hunter2"],
  [{ url: "https://a.test/${MY_TOKEN}/m" }, "hunter2"],
  [{ url: "https://a.test/m?place=eu&key=hunter2" }, "hunter2"],
  [{ url: `https://a.test/s/${RANDOM}/mcp` }, RANDOM],
  [{ url: "https://me:hunter2@a.test/m" }, btoa("me:hunter2")],
])("the credential of %j becomes a secret for its host", async (entry, secret) => {
  const { inside, env, secrets, said } = await read(entry);
  expect([env, secrets, said]).toEqual([{ FAIRLEAD_MCP_1: secret }, ["FAIRLEAD_MCP_1=a.test:443"], ""]);
  expect(JSON.stringify(inside)).toContain("STAND-IN");
  expect(JSON.stringify(inside)).not.toContain(secret);
});

test.each([
  [{ command: "x", env: { API_KEY: "hunter2" } }, {}, /its API_KEY/],
  [{ command: "x", env: { WHO: "${MY_TOKEN}" } }, {}, /its WHO/],
  [{ command: "x", env: { DATABASE: "postgres://me:hunter2@db/x" } }, {}, /its DATABASE/],
  [{ command: "x", env: { SENT: '{"Authorization": "Bearer hunter2"}' } }, {}, /its SENT/],
  [{ command: "x", args: ["--api-key", "hunter2"] }, {}, /its arguments/],
  [{ command: "x", args: ["--token=hunter2"] }, {}, /its arguments/],
  [{ command: "x", args: ["--header", "Authorization: Bearer hunter2"] }, {}, /its arguments/],
  [{ command: "x", args: [RANDOM] }, {}, /its arguments/],
  [{ command: 5 }, {}, /not understood/],
  [{ url: "https://a.test/?key=hunter2" }, { network: true }, /only without the option network/],
  [{ url: "https://a.test/", headers: { Authorization: "${NOT_SET_HERE}" } }, {}, /NOT_SET_HERE is not set/],
  [{ url: "https://a.test/", headersHelper: "echo hunter2" }, {}, /from a program or a file/],
])("%j is left out, with the reason", async (entry, access, reason) => {
  const { inside, said, allowHosts, env } = await read(entry, access);
  expect([inside, allowHosts, env, said]).toEqual([undefined, [], {}, expect.stringMatching(reason)]);
  expect(said).not.toContain("hunter2");
});

test("what is no credential stays as it is", async () => {
  const args = ["-y", "@modelcontextprotocol/server-sequential-thinking@2025.7.1", "--no-auth", "--port", "80"];
  const local = await read({ command: "npx", args, env: { REGION: "${PLACE}", MAX_TOKENS: 4096 } });
  expect(local.inside).toEqual({ command: "npx", args, env: { REGION: "eu", MAX_TOKENS: "4096" } });
  const entry = { type: "http", url: "https://a.test:8443/v1/mcp?a=b%20c", headers: { Accept: "application/json" } };
  expect(await read(entry)).toMatchObject({ inside: entry, allowHosts: ["a.test:8443"], secrets: [] });
});

test("a folder that a server cannot see is named, and settings that commands can change grant nothing", async () => {
  const home = tempDir();
  mkdirSync(join(home, "notes"));
  expect((await read({ command: "x", args: [join(home, "notes")] }, {}, home)).said).toMatch(/cannot see .*notes/);
  expect(await read({ url: "https://a.test/" }, { writable: [home] }, home)).toMatchObject({
    allowHosts: [],
    said: expect.stringContaining("commands can change"),
  });
});
