import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "@fairlead/sandbox";
import { tempDir } from "@fairlead/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { resolveProfile } from "../src/index.ts";
import { type Access, Servers } from "../src/servers.ts";
import { UserFolder } from "../src/user-folder.ts";

const RANDOM = "x7Kq9ZpL2mNv8RtY4wBc6JdF";

async function read(entry: object, access: Partial<Access> = {}, home = tempDir()) {
  for (const [name, value] of Object.entries({ HOME: home, CLAUDE_CONFIG_DIR: "", MY_TOKEN: "hunter2", PLACE: "eu" }))
    vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  writeFileSync(join(home, ".claude.json"), JSON.stringify({ mcpServers: { s: entry } }));
  const warnings: string[] = [];
  const servers = new Servers({ workspace: tempDir(), allowHosts: ["a.test"], ...access }, (text) =>
    warnings.push(text),
  );
  await servers.read(new UserFolder(resolveProfile("claude").user!));
  const variables = Object.fromEntries(Object.keys(servers.env).map((name) => [name, "STAND-IN"]));
  const { settings } = servers.placeIn({ variables, binds: [], isolated: true } as unknown as Sandbox);
  const { env, secrets } = servers;
  return { env, secrets, said: warnings.join(), inside: settings.get(".claude.json")?.mcpServers?.s };
}

test.each([
  [{ url: "https://a.test/m", headers: { Authorization: "Bearer hunter2" } }, "hunter2"],
  [{ url: "https://a.test/m", headers: { "X-Who": "${MY_TOKEN}" } }, "hunter2"],
  [{ url: "https://a.test/${MY_TOKEN}/m" }, "hunter2"],
  [{ url: "https://a.test/m", headers: { "X-Who": "hunter2" } }, "hunter2"],
  [{ url: "https://a.test/m?page=2&who=hunter2" }, "hunter2"],
  [{ url: "https://a.test/m?who=hunter2+x" }, "hunter2 x"],
  [{ url: "https://a.test/m?hunter2" }, "hunter2"],
  [{ url: "https://a.test/hunter2/m" }, "hunter2"],
  [{ url: `https://a.test/s/${RANDOM}/mcp` }, RANDOM],
  [{ url: "https://me:hunter2@a.test/m" }, btoa("me:hunter2")],
])("the credential of %j becomes a secret for its host", async (entry, secret) => {
  const { inside, env, secrets, said } = await read(entry);
  expect([env, secrets, said]).toEqual([{ FAIRLEAD_MCP_1: secret }, ["FAIRLEAD_MCP_1=a.test:443"], ""]);
  expect(JSON.stringify(inside)).toContain("STAND-IN");
  expect(JSON.stringify(inside)).not.toContain(secret);
});

test.each([
  [{ command: "x", env: { A: "hunter2", B: "${MY_TOKEN}" } }, {}, /its A, B\. .*passEnv A.*secrets A=HOST/],
  [{ command: "x", args: ["hunter2"] }, {}, /its argument 1\. .*passEnv NAME/],
  [{ command: "x", args: ["--who", "hunter2"] }, {}, /its argument 2/],
  [{ command: "x", args: ["--who=hunter2"] }, {}, /its argument 1/],
  [{ command: "x", args: ["-phunter2"] }, {}, /its argument 1/],
  [{ command: "x", args: ["run", "hunter2"] }, {}, /its argument 2/],
  [{ command: "npx", args: ["-y", "server", "hunter2"] }, {}, /its argument 3/],
  [{ command: "npx", args: ["--token", "hunter2", "."] }, {}, /its argument 2/],
  [{ command: "npx", args: ["${MY_TOKEN}"] }, {}, /its argument 1/],
  [{ command: "uvx", args: ["git+https://hunter2@a.test/x"] }, {}, /its argument 1/],
  [{ command: "x hunter2" }, {}, /its command/],
  [{ command: 5 }, {}, /not understood/],
  [{ url: "https://a.test/", args: ["hunter2"] }, {}, /not understood/],
  [{ url: "https://b.test/?key=hunter2" }, {}, /allowHosts b.test:443$/],
  [{ url: "https://a.test:8443/" }, {}, /allowHosts a.test:8443$/],
  [{ url: "http://localhost:81/" }, { allowHosts: [] }, /allowHosts 127.0.0.1:81$/],
  [{ url: "https://a.test/?place=eu" }, {}, /too short/],
  [{ url: "https://a.test/marmalade/mcp" }, {}, /a word in its URL's path.*passEnv NAME/],
  [{ url: "https://a.test/?key=hunter2" }, { network: true, allowHosts: [] }, /only without the option network/],
  [{ url: "https://a.test/", headers: { Authorization: "${NOT_SET_HERE}" } }, {}, /NOT_SET_HERE is not set/],
  [{ url: "https://a.test/", headersHelper: "echo hunter2" }, {}, /from a program or a file/],
])("%j is left out, with the reason", async (entry, access, reason) => {
  const { inside, said, secrets, env } = await read(entry, access);
  expect([inside, secrets, env, said]).toEqual([undefined, [], {}, expect.stringMatching(reason)]);
  expect(said).not.toContain("hunter2");
});

test.each([
  [
    { command: "npx", args: ["-y", "@scope/server@2025.7.1", "--no-auth", "--port=80", "."], env: { MOST: "4096" } },
    {},
  ],
  [{ command: "uv", args: ["--directory", "/", "run", "server.py"], env: {} }, {}],
  [{ command: "python3", args: ["-m", "my_server", "eu"], env: { STYLE: "plain" } }, { passEnv: ["PLACE", "STYLE"] }],
  [{ command: "x", args: ["hunter2"], env: { KEY: "hunter2" } }, { isolation: "off" }],
  [{ url: "https://b.test/?key=hunter2", headers: {} }, { isolation: "off" }],
  [{ url: "https://a.test/v1/mcp?place=eu", headers: { Accept: "application/json" } }, { passEnv: ["PLACE"] }],
  [{ url: "https://x.b.test/", headers: {} }, { allowHosts: ["*.b.test"] }],
  [{ url: "https://b.test/", headers: {} }, { secrets: ["MY_TOKEN=b.test"] }],
  [
    { url: "https://b.test/", headers: {} },
    { network: true, allowHosts: [] },
  ],
] as [object, Partial<Access>][])("%j stays as it is with %j", async (entry, access) => {
  expect(await read(entry, access)).toEqual({ inside: entry, secrets: [], env: {}, said: "" });
});

test("a folder that a server cannot see is named, and settings that commands can change grant nothing", async () => {
  const home = tempDir();
  mkdirSync(join(home, "notes"));
  expect((await read({ command: "x", args: [join(home, "notes")] }, {}, home)).said).toMatch(/cannot see .*notes/);
  expect(await read({ url: "https://a.test/" }, { writable: [home] }, home)).toMatchObject({
    inside: undefined,
    said: expect.stringContaining("commands can change"),
  });
});
