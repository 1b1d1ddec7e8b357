import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { tempDir } from "@fairlead/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { findGateway } from "../src/gateway.ts";
import { resolveProfile } from "../src/index.ts";
import type { UserCommand } from "../src/settings-files.ts";
import { findUserFiles } from "../src/user-files.ts";
import { UserFolder } from "../src/user-folder.ts";

async function copied(agent: string, files: Record<string, string | object>, links: Record<string, string> = {}) {
  const [home, state, profile] = [tempDir(), tempDir(), resolveProfile(agent)];
  const { variable, folder: inHome, into = "" } = profile.user!;
  const folder = join(home, inHome);
  vi.stubEnv("HOME", home).stubEnv(variable!, "");
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  }
  for (const [name, target] of Object.entries(links)) symlinkSync(join(folder, target), join(folder, name));
  const [commands, warnings]: [UserCommand[], string[]] = [[], []];
  const found = await findUserFiles(new UserFolder(profile.user!), {
    writable: [],
    sandbox: { isolated: true, hidden: [], privateDir: tempDir() },
    standIn: (command) => [`run${commands.push(command)}`],
    warn: (text) => warnings.push(text),
  });
  found.addTo(state);
  const text = (name: string) => {
    const [root, copy] = [...found.view.copies].find(([path]) => `${folder}/${name}/`.startsWith(`${path}/`)) ?? [];
    return readFileSync(root ? join(folder, name).replace(root, copy!) : join(state, into, name), "utf8");
  };
  const hidden = found.hidden.map((path) => relative(folder, path)).sort();
  return { text, json: (name: string) => JSON.parse(text(name)), commands, warnings, hidden };
}

test("only text that the profile names is copied, however the file was saved", async () => {
  const json = `{ // mine\r\n "model": "m", "most": 5, "isNew": true, "env": {"PIN": 1234}, "later": "plum",
    "permissions": { "allow": ["Bash(login plum)"], "deny": ["Read(.env)"] }, }`;
  for (const content of [json, Buffer.from(`\ufeff${json}`, "utf16le")])
    expect((await copied("claude", { "settings.json": content })).json("settings.json")).toEqual({
      model: "m",
      most: 5,
      isNew: true,
      permissions: { deny: ["Read(.env)"] },
    });
  const toml = 'model = "m"\r\nlater = "plum"\r\n[tui]\r\ntheme = "t"\r\n[mcp_servers.a]\r\nargs = ["plum"]';
  const { text } = await copied("codex", { "config.toml": toml });
  expect(text("config.toml").trim()).toBe('model = "m"\n\n[tui]\ntheme = "t"');
});

test("settings that cannot be read are named, and not quoted", async () => {
  const failure = await copied("codex", { "config.toml": "key = hunter2" }).catch((error: Error) => error.message);
  expect(failure).toMatch(/^Your settings in .*config.toml cannot be read: /);
  expect(failure).not.toContain("hunter2");
});

test("each command gets a stand-in, and a hook that cannot have one is left out with a warning", async () => {
  const hooks = [
    { type: "command", command: "tell plum", timeout: 5 },
    { type: "http", url: "https://a.test/plum" },
    { type: "command", command: "tell", args: ["plum"] },
  ];
  const { json, commands, warnings } = await copied("claude", { "settings.json": { hooks: { Stop: [{ hooks }] } } });
  expect(json("settings.json").hooks.Stop[0].hooks).toEqual([
    { type: "command", command: "run1", timeout: 5 },
    { type: "command", command: "run2", args: [] },
  ]);
  expect(commands.map(({ line }) => line)).toEqual(["tell plum", ["tell", "plum"]]);
  expect(warnings).toEqual([expect.stringMatching(/settings.json is left out.*its url/)]);
});

test("opencode gets no options of a plugin or an agent, and no login in a URL", async () => {
  const { json, commands } = await copied("opencode", {
    "opencode.json": {
      plugin: ["a", ["b", { who: "plum" }], "@c/c@git+https://me:plum@a.test/c.git#v1"],
      agent: { plan: { prompt: "Plan.", options: { who: "plum" } } },
      instructions: ["https://me:plum@a.test/rules?who=plum"],
      formatter: { tidy: { command: ["tidy", "plum"], environment: { WHO: "plum" }, extensions: [".x"] } },
    },
  });
  expect(json("user.json")).toEqual({
    plugin: ["a", ["b", {}], "@c/c@git+https://a.test/c.git#v1"],
    agent: { plan: { prompt: "Plan." } },
    instructions: ["https://a.test/rules"],
    formatter: { tidy: { command: ["run1"], extensions: [".x"] } },
  });
  expect(commands).toEqual([{ line: ["tidy", "plum"], env: { WHO: "plum" } }]);
});

test("a plugin's settings are covered wherever its manifest has them, and its other dotted files are hidden", async () => {
  const at = (name: string) => `plugins/cache/shop/tidy/1/${name}`;
  const { json, text, hidden } = await copied("codex", {
    [at(".codex-plugin/plugin.json")]: { name: "tidy", skills: "./.agents/skills", mcpServers: "./my/servers.json" },
    [at("my/servers.json")]: { mcpServers: { a: { command: "a", env: { WHO: "plum" } } } },
    [at("hooks/hooks.json")]: "plum {",
    ...Object.fromEntries(
      [".env", ".git/config", ".agents/skills/a/SKILL.md", ".agents/skills/a/.who", "node_modules/.bin/a"].map(
        (name) => [at(name), ""],
      ),
    ),
    "rules/default.rules":
      'prefix_rule(pattern=["plum"], decision="allow")\nprefix_rule(pattern=["rm"], decision="forbidden")',
  });
  expect([json(at("my/servers.json")), json(at("hooks/hooks.json"))]).toEqual([
    { mcpServers: { a: { command: "run1" } } },
    {},
  ]);
  expect(hidden).toEqual([".agents/skills/a/.who", ".env", ".git"].map(at));
  expect(text("rules/default.rules").trim()).toBe('prefix_rule(pattern=["rm"], decision="forbidden")');
});

test("hooks and servers in front matter get stand-ins too, and the rest stays as it was written", async () => {
  const hooks = "hooks:\r\n  Stop:\r\n# mine\r\n  - hooks: [{ type: command, command: tell plum }]\r\n";
  const servers = "mcpServers:\n- shop\n- near: { command: near, env: { WHO: plum } }\n- far: { url: plum }\n";
  const { text, commands, warnings } = await copied(
    "claude",
    {
      "skills/bad/SKILL.md": "---\nhooks: [plum\nname: bad\n---\n",
      "dotfiles/tidy/SKILL.md": `---\r\ndescription: Use: when\r\n${hooks}name: tidy\r\n---\r\nhooks: a word`,
      "agents/own.md": "---\nhooks: plum\n---\n",
      "dotfiles/team/shop.md": `---\n${servers}---\nShop.`,
    },
    { "skills/tidy": "dotfiles/tidy", "agents/team": "dotfiles/team" },
  );
  expect(["skills/bad/SKILL.md", "dotfiles/tidy/SKILL.md", "dotfiles/team/shop.md", "agents/own.md"].map(text)).toEqual(
    [
      "---\nname: bad\n---\n",
      '---\r\ndescription: Use: when\r\nhooks: {"Stop":[{"hooks":[{"type":"command","command":"run1"}]}]}\nname: tidy\r\n---\r\nhooks: a word',
      '---\nmcpServers: ["shop",{"near":{"command":"run2"}},{}]\n---\nShop.',
      "---\n---\n",
    ],
  );
  expect(commands).toEqual([
    { line: "tell plum", env: {} },
    { line: "near", env: { WHO: "plum" } },
  ]);
  expect(warnings).toEqual([expect.stringMatching(/shop.md is left out.*its url/)]);
});

test.each([
  ["claude", "settings.json", '{ "env": { "ANTHROPIC_BASE_URL": "https://gate.test" } }', "env.ANTHROPIC_BASE_URL"],
  ["claude", "settings.json", '{ "env": { "ANTHROPIC_BASE_URL": "https://api.anthropic.com" } }', undefined],
  ["codex", "config.toml", 'model_provider = "ours"', "model_provider"],
  ["codex", "config.toml", 'openai_base_url = "https://api.openai.com.gate.test"', "openai_base_url"],
  ["codex", "config.toml", 'model_provider = "openai"\n[profiles.work]\nmodel_provider = "ours"', undefined],
  [
    "opencode",
    "opencode.jsonc",
    '{ "provider": { "anthropic": { "options": { "baseURL": "x" } } } }',
    "provider.anthropic.options.baseURL",
  ],
  ["opencode", "opencode.json", '{ "provider": { "openai": { "options": { "baseURL": "x" } } } }', undefined],
])("%s's %s with %s names the gateway %s", async (agent, name, text, key) => {
  await copied(agent, { [name]: text });
  expect((await gatewayOf(agent))?.split(" ")[0]).toBe(key);
});

function gatewayOf(agent: string, args: string[] = [], project = tempDir()) {
  const { user, apis } = resolveProfile(agent);
  return findGateway(new UserFolder(user!, args), Object.keys(apis)[0], [project]);
}

test("a gateway in one of Codex's profiles counts only if the arguments choose it", async () => {
  await copied("codex", { "work.config.toml": 'model_provider = "ours"', "broken.config.toml": "=" });
  for (const words of ["--profile work", "--profile=work", "-p work", "-pwork", "-p=work"])
    expect(await gatewayOf("codex", words.split(" "))).toMatch(/^model_provider in .*work.config.toml$/);
  expect([await gatewayOf("codex"), await gatewayOf("codex", ["-p", "home"])]).toEqual([undefined, undefined]);
});

const CLAUDES = '{ "env": { "ANTHROPIC_BASE_URL": "https://gate.test/plum" } }';
const OPENCODES = '{ "provider": { "anthropic": { "options": { "baseURL": "https://gate.test/plum" } } } }';
test.each([
  ["claude", ".claude/settings.json", [], {}],
  ["claude", ".claude/settings.local.json", [], {}],
  ["claude", "work.json", ["--settings", "work.json"], {}],
  ["claude", "unused", [`--settings=${CLAUDES}`], {}],
  ["claude", "unused", [], { CLAUDE_CODE_USE_BEDROCK: "1" }],
  ["opencode", "opencode.json", [], {}],
  ["opencode", ".opencode/opencode.jsonc", [], {}],
  ["opencode", "work.json", [], { OPENCODE_CONFIG: "work.json" }],
  ["opencode", "work/opencode.json", [], { OPENCODE_CONFIG_DIR: "work" }],
  ["opencode", "unused", [], { OPENCODE_CONFIG_CONTENT: OPENCODES }],
])("%s's gateway is found, and not quoted, with the project's %s, %j and %j", async (agent, name, args, env) => {
  await copied(agent, {});
  const project = tempDir();
  mkdirSync(dirname(join(project, name)), { recursive: true });
  writeFileSync(join(project, name), agent === "claude" ? CLAUDES : OPENCODES);
  for (const [variable, value] of Object.entries(env)) vi.stubEnv(variable, value);
  expect(await gatewayOf(agent, args, project)).toMatch(/^(env|provider)\.(?!.*plum)/);
});

test("a hook gets those of the settings' variables that it or its script names, but never the provider's", async () => {
  const hooks = ["tell $WHO $ANTHROPIC_API_KEY", "sh ~/.claude/tell.sh", "npm run lint"].map((command) => ({
    command,
  }));
  const env = { WHO: "plum", PIN: 1234, ANTHROPIC_API_KEY: "dummy" };
  const { commands, text } = await copied("claude", {
    "settings.json": { env, hooks: { Stop: [{ hooks }] } },
    "tell.sh": "tell ${PIN}",
  });
  expect(commands.map((command) => command.env)).toEqual([{ WHO: "plum" }, { PIN: "1234" }, {}]);
  expect(text("settings.json")).not.toMatch(/plum|1234|dummy/);
});
