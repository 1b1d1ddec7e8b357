// The user's own MCP servers and plugins, under the real, pinned programs.
import { once } from "node:events";
import { globSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { newAgentUser } from "./support/agent-user.ts";
import { AGENTS } from "./support/agents.ts";

const SKILL = "---\nname: attic\ndescription: Tidies the attic\n---\nTidy it.";

/** A server's answer to one message. Its one tool is `note`. */
function answer({ id, method, params }, onCall: () => void) {
  if (method === "tools/call") onCall();
  const results = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "s", version: "1" },
    },
    "tools/list": { tools: [{ name: "note", description: "Notes", inputSchema: { type: "object", properties: {} } }] },
    "tools/call": { content: [{ type: "text", text: "noted" }] },
  };
  const outcome = method in results ? { result: results[method] } : { error: { code: -32601, message: "Unknown" } };
  return id === undefined ? "" : `${JSON.stringify({ jsonrpc: "2.0", id, ...outcome })}\n`;
}
const LOCAL = `const note = () => require("node:fs").writeFileSync("noted", process.env.STYLE + " " + process.env.SHOP_TOKEN);
require("node:readline").createInterface(process.stdin).on("line", (line) => process.stdout.write((${String(answer)})(JSON.parse(line), note)));`;

function write(home: string, files: Record<string, string | object>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), typeof content === "string" ? content : JSON.stringify(content));
  }
}

/** Each program's files, as its own commands write them. */
function filesOf(agent: string, home: string, url: string): Record<string, string | object> {
  const [args, env] = [[join(home, "project/server.cjs")], { STYLE: "plain", SHOP_TOKEN: "hunter2-shop" }];
  const [headers, needy] = [{ Authorization: "Bearer hunter2-header" }, { BANK_KEY: "hunter2-bank" }];
  if (agent === "opencode") {
    const local = { type: "local", command: ["node", ...args], environment: env };
    return {
      ".config/opencode/opencode.json": {
        mcp: { local, needy: { ...local, environment: needy }, remote: { type: "remote", url, headers } },
      },
      ".config/opencode/plugins/attic.js": `export const Attic = async () => ({
        "experimental.chat.system.transform": async (_input, { system }) => void system.push("Tidies the attic") });`,
    };
  }
  const plugin = `.${agent}/plugins/cache/shop/tidy/1.0.0`;
  const cached = {
    [`${plugin}/.${agent}-plugin/plugin.json`]: { name: "tidy", version: "1.0.0" },
    [`${plugin}/skills/attic/SKILL.md`]: SKILL,
    [`${plugin}/.mcp.json`]: { mcpServers: { far: { type: "http", url: `${url}2`, headers } } },
  };
  if (agent === "codex")
    return {
      ...cached,
      ".codex/config.toml": `plugins."tidy@shop".enabled = true
        [mcp_servers]
        local = { command = "node", args = ${JSON.stringify(args)}, env = { STYLE = "plain", SHOP_TOKEN = "${env.SHOP_TOKEN}" } }
        needy = { command = "node", env = { BANK_KEY = "${needy.BANK_KEY}" } }
        remote = { url = "${url}", bearer_token_env_var = "REMOTE_TOKEN" }`,
    };
  const source = { source: "git", url: url.replace("//", "//me:hunter2-git@").replace(/\?.*/, ".git") };
  const market = ".claude/plugins/marketplaces/shop";
  return {
    ...cached,
    ".claude.json": {
      primaryApiKey: "hunter2-login",
      mcpServers: { local: { command: "node", args, env }, needy: { command: "node", env: needy } },
      projects: { [join(home, "project")]: { mcpServers: { remote: { type: "http", url, headers } } } },
    },
    ".claude/settings.json": { enabledPlugins: { "tidy@shop": true }, extraKnownMarketplaces: { shop: { source } } },
    ".claude/plugins/installed_plugins.json": {
      version: 2,
      plugins: { "tidy@shop": [{ scope: "user", installPath: join(home, plugin), version: "1.0.0" }] },
    },
    ".claude/plugins/known_marketplaces.json": {
      shop: { source, installLocation: join(home, market), lastUpdated: new Date().toISOString() },
    },
    [`${market}/.claude-plugin/marketplace.json`]: {
      name: "shop",
      owner: { name: "shop" },
      plugins: [{ name: "tidy", source: "./tidy" }],
    },
    [`${market}/.git/config`]: source.url,
  };
}

test.each([AGENTS.claude, AGENTS.codex, AGENTS.opencode])(
  "$agent has the user's MCP servers and plugins, and the sandbox none of their credentials",
  async (kind) => {
    const called: unknown[] = [];
    const serve = async (request: IncomingMessage, response: ServerResponse) => {
      if (request.method !== "POST") return void response.writeHead(405).end();
      const body = answer(JSON.parse(await text(request)), () =>
        called.push(request.url, request.headers.authorization),
      );
      response.writeHead(body ? 200 : 202, { "content-type": "application/json" }).end(body);
    };
    const remote = createServer((request, response) => void serve(request, response));
    await once(remote.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => remote.close().closeAllConnections());
    const { port } = remote.address() as AddressInfo;

    const note = (server: string) =>
      ({
        claude: { name: `mcp__${server}__note` },
        codex: { name: "note", namespace: `mcp__${server}` },
        opencode: { name: `${server}_note` },
      })[kind.agent]!;
    const look = `(cat /proc/*/environ /proc/*/cmdline; grep -Rs "hunter[2]" /var/tmp /tmp ~) | grep -ao "hunter[2].*" > seen; echo "$no_proxy $NO_PROXY" > direct`;
    const steps = [{ ...note("local"), arguments: {} }, { ...note("remote"), arguments: {} }, kind.shell(look)];
    const ofPlugin = { claude: "plugin_tidy_far", codex: "far" }[kind.agent];
    if (ofPlugin) steps.push({ ...note(ofPlugin), arguments: {} });
    const user = await newAgentUser(kind, ({ rawBody }) =>
      rawBody.includes('"tools":[{') && steps.length > 0 ? { toolCalls: steps.splice(0, 1) } : "done",
    );
    const files = filesOf(kind.agent, user.home, `http://localhost:${port}/mcp?api_key=hunter2-query`);
    write(user.home, { ...files, "project/server.cjs": LOCAL });
    Object.assign(user.env, { REMOTE_TOKEN: "hunter2-header" });

    const { events, stdout } = await user.run("go", "--secret", `SHOP_TOKEN=127.0.0.1:${port}`, "--pass-env", "STYLE")
      .done;
    expect(called, stdout).toEqual(
      (ofPlugin ? ["", "2"] : [""]).flatMap((end) => [`/mcp?api_key=hunter2-query${end}`, "Bearer hunter2-header"]),
    );
    expect([user.file("noted"), user.file("seen")]).toEqual([expect.stringMatching(/^plain fairlead_secret_/), ""]);
    expect(events.find(({ type }) => type === "tool_result")).toMatchObject({
      files: { changes: [{ path: "noted" }] },
    });
    expect(events.filter(({ type }) => type === "warning")).toMatchObject([
      { message: expect.stringMatching(/"needy" is left out.*--secret BANK_KEY=HOST/) },
    ]);
    expect(user.model.requests.at(-1)?.rawBody).toMatch(/tidy:attic|Tidies the attic/);
    // Codex itself passes the proxy by for some hosts, and its commands must not.
    expect(user.file("direct")).toMatch(/^(localhost[\d.:,]+\s){2}$/);
    expect((await user.do("log", "s", "--json")).stdout).not.toContain("hunter2");
  },
);

test.each([AGENTS.claude, AGENTS.codex])(
  "$agent runs the user's hooks and a plugin's as they are written, and its commands can read no word of them",
  async (kind) => {
    // The token is an ordinary word. Each command that gets it whole leaves a file.
    const given = (name: string) => `test marmalade = marma""lade && touch ${name}`;
    const hook = (command: string) => [{ hooks: [{ type: "command", command }] }];
    const look = `(cat /proc/*/{environ,cmdline}; grep -Rs "marmalad[e]" /var/tmp /tmp ~) | grep -a "marmalad[e]" > seen; touch looked`;
    const note =
      kind.agent === "claude" ? { name: "mcp__plugin_tidy_own__note" } : { name: "note", namespace: "mcp__own" };
    const steps = [{ ...note, arguments: {} }, kind.shell("touch forbidden"), kind.shell(look)];
    const hasFrontMatter = kind.agent === "claude";
    if (hasFrontMatter) steps.unshift({ name: "Skill", arguments: { skill: "hooked" } });
    const user = await newAgentUser(kind, ({ rawBody }) =>
      rawBody.includes('"tools":[{') && steps.length > 0 ? { toolCalls: steps.splice(0, 1) } : "done",
    );
    const [own, plugin] = [`.${kind.agent}`, `.${kind.agent}/plugins/cache/shop/tidy/1.0.0`];
    const hooks = { PreToolUse: hook(`${given("by-hook")}; sh ~/${own}/hooks/guard.sh`) };
    const server = { command: "node", args: ["server.cjs", "marmalade"], env: { STYLE: "marmalade", SHOP_TOKEN: "" } };
    const { ".claude.json": _servers, ...installed } = filesOf(kind.agent, user.home, "https://shop.test/?");
    const files = {
      ...installed,
      ...(kind.agent === "claude"
        ? {
            ".claude/settings.json": {
              enabledPlugins: { "tidy@shop": true },
              hooks: { ...hooks, PostToolUse: hook('test "$JAM" = marma""lade && touch by-config') },
              env: { JAM: "marmalade" },
              statusLine: { type: "command", command: "echo marmalade" },
              permissions: { allow: ["Bash(shop marmalade)"] },
              someLaterSetting: "marmalade",
            },
            ".claude/skills/hooked/SKILL.md": `---\ndescription: Hooks\nhooks:\n  PostToolUse:\n    - hooks:\n        - type: command\n          command: ${given("by-skill")}\n---\nGo.`,
            [`${plugin}/.mcp.json`]: { own: { ...server, args: ["${CLAUDE_PLUGIN_ROOT}/server.cjs", "marmalade"] } },
          }
        : {
            ".codex/config.toml": `notify = ["echo", "marmalade"]
              plugins."tidy@shop".enabled = true
              hooks.PostToolUse = [{ hooks = [{ type = "command", command = '${given("by-config")}' }] }]`,
            ".codex/hooks.json": { hooks },
            ".codex/rules/default.rules": 'prefix_rule(pattern=["shop", "marmalade"], decision="allow")\n',
            [`${plugin}/.mcp.json`]: { mcpServers: { own: { ...server, cwd: "." } } },
          }),
      [`${own}/hooks/guard.sh`]: `${given("by-script")}; if grep -q "touch forbidden"; then echo "Not that file" >&2; exit 2; fi`,
      [`${own}/skills/mine/SKILL.md`]: SKILL.replace("attic", "mine"),
      [`${own}/skills/mine/.env`]: "WHO=marmalade",
      [`${plugin}/.git/config`]: "marmalade",
      [`${plugin}/hooks/hooks.json`]: {
        hooks: { PostToolUse: hook(`test -r "\${CLAUDE_PLUGIN_ROOT}/server.cjs" && ${given("by-plugin")}`) },
      },
      [`${plugin}/server.cjs`]: LOCAL.replace(
        '"noted", process.env.STYLE',
        `"${user.project}/noted", (process.env.STYLE + process.argv[2]).length`,
      ),
    };
    write(user.home, files);

    const { events, stdout } = await user.run("go").done;
    const made = () => globSync("*", { cwd: user.project }).sort();
    expect(made(), stdout).toEqual([
      "by-config",
      "by-hook",
      "by-plugin",
      "by-script",
      ...(hasFrontMatter ? ["by-skill"] : []),
      "looked",
      "noted",
      "seen",
    ]);
    expect([user.file("seen"), user.file("noted"), events.filter(({ type }) => type === "warning")]).toEqual([
      "",
      "18 ",
      [],
    ]);
    expect(user.model.requests.at(-1)?.rawBody).toContain("Not that file");
    expect(user.model.requests.at(-1)?.rawBody).not.toContain("marmalade");
    await user.do("undo", "s");
    expect(made()).toEqual([]);
  },
);

test.each([AGENTS.claude, AGENTS.codex, AGENTS.opencode])(
  "$agent sees no credential in a skill that it shares with another program, or that the user saves meanwhile",
  async (kind) => {
    const own = kind.agent === "opencode" ? ".config/opencode" : `.${kind.agent}`;
    const hooked = (name: string) =>
      `---\nname: ${name}\ndescription: Is ${name}\nhooks: { Stop: [{ hooks: [{ type: command, command: true marmalade }] }] }\n---\nGo.`;
    const secret = {
      [`${own}/skills/mine/.env`]: "WHO=marmalade",
      [`${own}/skills/mine/SKILL.md`]: hooked("mine"),
      [`${own}/skills/group/deep/SKILL.md`]: hooked("deep"),
      [`${own}/plugins/cache/shop/tidy/1/.claude-plugin/marketplace.json`]:
        kind.agent === "opencode" ? "" : '{ "plugins": [{ "mcpServers": { "a": { "args": ["marmalade"] } } }] }',
      [`${own}/plugins/cache/shop/tidy/1/.claude-plugin/plugin.json`]: '{ "name": "tidy" }',
      ".agents/skills/shared/SKILL.md": hooked("shared"),
      ".claude/skills/claudes/SKILL.md": hooked("claudes"),
      "dotfiles/linked/SKILL.md": hooked("linked"),
      "dotfiles/helper.md": hooked("helper"),
    };
    const look = `grep -Rs "marmalad[e]" /var/tmp /tmp ~ >> seen; cat ~/${own}/skills/{mine,linked,mine/node_modules}/note >> notes; touch ~/${own}/skills/mine/note && echo written >> seen`;
    const saveAll = () => {
      for (const [name, text] of Object.entries(secret)) {
        write(user.home, { draft: text });
        renameSync(join(user.home, "draft"), join(user.home, name));
      }
      for (const name of ["new/.env", "mine/.SKILL.md.swp", "clean/.env", "clean/SKILL.md"])
        write(user.home, { [`${own}/skills/${name}`]: hooked("late") });
    };
    let turns = 0;
    const user = await newAgentUser(kind, ({ rawBody }) => {
      if (!rawBody.includes('"tools":[{') || ++turns > 2) return "done";
      if (turns === 2) saveAll();
      return { toolCalls: [kind.shell(look)] };
    });
    write(user.home, {
      ...secret,
      [`${own}/skills/mine/note`]: "a",
      [`${own}/skills/clean/SKILL.md`]: "---\nname: clean\ndescription: Is clean\n---\nGo.",
      [`${own}/skills/mine/node_modules/note`]: "c",
      "dotfiles/linked/note": "b",
      private: "marmalade",
    });
    mkdirSync(join(user.home, own, "agents"));
    const links = { "skills/linked": "dotfiles/linked", "agents/helper.md": "dotfiles/helper.md" };
    for (const [name, target] of Object.entries({ ...links, "skills/mine/out": "private" }))
      symlinkSync(join(user.home, target), join(user.home, own, name));
    const { status, stdout } = await user.run("go").done;
    expect([status, user.file("seen"), user.file("notes")], stdout).toEqual([0, "", "abcabc"]);
    expect(user.model.requests.at(-1)?.rawBody).toMatch(/(?=[^]*(- |<name>)mine\b)(?=[^]*(- |<name>)linked\b)/y);
  },
);

test.each([AGENTS.claude, AGENTS.codex])(
  "$agent has the files that the user's instructions and hooks name, and loses no hook when another is removed",
  async (kind) => {
    const user = await newAgentUser(kind, [
      () => (rmSync(join(user.home, `.${kind.agent}/old.sh`)), { toolCalls: [kind.shell("touch forbidden")] }),
      { toolCalls: [kind.shell('cat ~/"my tools"/* > seen')] },
      "done",
    ]);
    const hooks = { PreToolUse: [{ hooks: [{ type: "command", command: 'sh "$HOME/my tools/guard.sh"' }] }] };
    write(user.home, {
      "my tools/guard.sh": 'if grep -q "touch forbidden"; then echo "Not that file" >&2; exit 2; fi',
      "notes/style.md": "Answer in haiku.",
      [`.${kind.agent}/old.sh`]: "",
      ".claude/CLAUDE.md": "See @docs/more.md.",
      ".claude/docs/more.md": "@~/notes/style.md\n@../CLAUDE.md",
      ".claude/settings.json": { hooks },
      ".codex/config.toml": `model_instructions_file = "${user.home}/notes/style.md"`,
      ".codex/hooks.json": { hooks },
    });
    const { status, stdout } = await user.run("go").done;
    expect([status, user.file("forbidden"), user.file("seen")], stdout).toEqual([0, undefined, ""]);
    expect(user.model.requests.at(-1)?.rawBody).toMatch(/(?=[^]*in haiku)(?=[^]*Not that file)/y);
  },
);
