import type { AgentProfile, ProfilePart } from "../profile.ts";
import { FOREIGN_FRONT_MATTER, flags, inEach, kept, MAKERS, REROUTES, UNRESUMABLE } from "./shapes.ts";

/** `id` must be opencode's own name for a provider that it has special code for. */
function provider(id: string, npm: string): ProfilePart {
  const options = { baseURL: "{url}/v1", apiKey: "{token}", timeout: false };
  const config = {
    model: `${id}/{model}`,
    snapshot: false,
    share: "disabled",
    enabled_providers: [id],
    provider: { [id]: { npm, options, models: { "{model}": {} } } },
  };
  const refuses = {
    [flags("--attach")]: REROUTES,
    [`^(-m|--model)(?=[=\\n](?!${id}/))`]: "it reaches only the session's provider, so make that the session's model",
  };
  return { env: { OPENCODE_CONFIG_CONTENT: config }, refuses };
}

/** Without these in a folder of settings, it fetches its package for plugins from npm, at each start. It still does for a project's `.opencode`. */
const installedIn = (folder: string): ProfilePart["files"] => ({
  [`${folder}/node_modules/.keep`]: "",
  [`${folder}/package-lock.json`]: { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } },
});

/** Its database shows an interrupt too, but any page of that may be written again later. */
const NOTE_INTERRUPTS = `import { appendFileSync } from "node:fs";
export const Fairlead = async () => ({
  async event({ event }) {
    if (event.type === "session.error" && event.properties.error?.name === "MessageAbortedError")
      appendFileSync({state:json} + "/interrupts.jsonl", JSON.stringify({ wasInterrupted: true }) + "\\n");
  },
});
`;

const TOOLS = { "*": { extensions: true, command: "command" } } as const;
/** A plugin's own options may hold anything, so only its name is kept. */
const PLUGIN = kept(".");

const FILES = ["opencode.json", "opencode.jsonc"];
const OWN_FILES = ["config.json", ...FILES];
/** A project's settings rank between the two. */
const LAYERS = { "user.json": [".", "{file}"], "opencode.json": ["{more}", "{content}"] };
const gateway = (name: string) => ({
  files: OWN_FILES,
  elsewhere: [
    "{file}",
    "{content}",
    ...[".", ".opencode", "{more}"].flatMap((folder) => FILES.map((file) => `${folder}/${file}`)),
  ],
  keys: [`provider.${name}.options.baseURL`, `provider.${name}.api`],
  maker: MAKERS,
});

export const OPENCODE: AgentProfile = {
  name: "opencode",
  command: "opencode",
  install: "npm install -g opencode-ai",
  testedVersions: ["1.19.5"],
  headless: { start: ["run", "{options}"], resume: ["run", "--session", "{id}", "{options}"] },
  terminal: {
    start: ["{options}"],
    resume: ["--session", "{id}", "{options}"],
    files: { "config/plugins/fairlead-interrupts.js": NOTE_INTERRUPTS },
    interrupted: '"wasInterrupted":true',
  },
  always: {
    // It asks nothing, but what its settings deny stays denied.
    args: ["--auto"],
    env: {
      OPENCODE_DB: "{state}/opencode.db",
      OPENCODE_CONFIG: "{state}/config/user.json",
      OPENCODE_CONFIG_DIR: "{state}/config",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    },
    files: { ...installedIn("config"), ...installedIn("~/.config/opencode") },
    refuses: { [flags("-c --continue -s --session")]: UNRESUMABLE },
  },
  apis: {
    "anthropic-messages": provider("anthropic", "@ai-sdk/anthropic"),
    "openai-responses": provider("openai", "@ai-sdk/openai"),
    "openai-chat": provider("fairlead", "@ai-sdk/openai-compatible"),
  },
  model: {},
  conversation: ["opencode.db", "opencode.db-wal", "interrupts.jsonl"],
  idHeader: "x-opencode-session-id",
  threadHeader: "x-opencode-session-id",
  requests: [{ is: "subagent", header: "x-parent-session-id" }],
  readOnlyTools: ["read", "glob", "grep", "list", "todowrite", "skill"],
  delegatingTools: ["task"],
  user: {
    variable: "XDG_CONFIG_HOME",
    below: "opencode",
    folder: ".config/opencode",
    layers: { files: OWN_FILES, of: LAYERS },
    choices: {
      file: ["$OPENCODE_CONFIG"],
      content: ["$OPENCODE_CONFIG_CONTENT"],
      more: ["$OPENCODE_CONFIG_DIR"],
    },
    into: "config",
    shown: [
      "AGENTS.md",
      "agent",
      "agents",
      "command",
      "commands",
      "skill",
      "skills",
      "themes",
      "plugin",
      "plugins",
      "tool",
      "tools",
      "node_modules",
      "package.json",
      "package-lock.json",
    ],
    shownInHome: [".agents/skills", ".claude/skills", ".claude/CLAUDE.md", ".cache/opencode/packages"],
    scripts: ["scripts"],
    gateways: {
      "anthropic-messages": gateway("anthropic"),
      "openai-responses": gateway("openai"),
      "openai-chat": gateway("openai"),
    },
    settings: {
      ...inEach(Object.keys(LAYERS), {
        ...kept(
          "$schema theme keybinds tui username default_agent instructions command skills tools permission compaction watcher",
        ),
        agent: { "*": kept("description prompt mode model variant color tools permission") },
        experimental: {},
        plugin: PLUGIN,
        formatter: TOOLS,
        lsp: TOOLS,
      }),
      "tui.json": { ...kept("$schema theme keybinds diff_style scroll_acceleration"), plugin: PLUGIN },
    },
    imports: inEach(Object.keys(LAYERS), String.raw`"(?:prompt|template)"\s*:\s*"[^"]*?\{file:([^}"]+)`),
    frontMatter: { ...FOREIGN_FRONT_MATTER, options: false },
    servers: { files: Object.keys(LAYERS), key: "mcp", env: "environment" },
  },
};
