import type { AgentProfile, ProfilePart } from "../profile.ts";

/** `id` must be opencode's own name for a provider that it has special code for. */
function provider(id: string, npm: string): ProfilePart {
  const options = { baseURL: "{url}/v1", apiKey: "{token}", timeout: false };
  const config = {
    model: `${id}/{model}`,
    permission: "allow",
    snapshot: false,
    share: "disabled",
    enabled_providers: [id],
    provider: { [id]: { npm, options, models: { "{model}": {} } } },
  };
  return { env: { OPENCODE_CONFIG_CONTENT: config } };
}

export const OPENCODE: AgentProfile = {
  name: "opencode",
  command: "opencode",
  install: "npm install -g opencode-ai",
  testedVersions: ["1.19.5"],
  headless: { start: ["run", "{options}"], resume: ["run", "--session", "{id}", "{options}"] },
  terminal: { start: ["{options}"], resume: ["--session", "{id}", "{options}"] },
  always: {
    env: {
      OPENCODE_DB: "{state}/opencode.db",
      OPENCODE_CONFIG_DIR: "{state}/config",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    },
  },
  apis: {
    "anthropic-messages": provider("anthropic", "@ai-sdk/anthropic"),
    "openai-responses": provider("openai", "@ai-sdk/openai"),
    "openai-chat": provider("fairlead", "@ai-sdk/openai-compatible"),
  },
  model: {},
  conversation: ["opencode.db", "opencode.db-wal"],
  idHeader: "x-opencode-session-id",
  threadHeader: "x-opencode-session-id",
  requests: [{ is: "subagent", header: "x-parent-session-id" }],
  readOnlyTools: ["read", "glob", "grep", "list", "todowrite", "skill"],
  delegatingTools: ["task"],
  user: {
    folder: ".config/opencode",
    into: "config",
    shown: ["AGENTS.md", "agent", "agents", "command", "commands", "skill", "skills", "themes"],
    shownInHome: [".agents/skills", ".claude/skills", ".claude/CLAUDE.md"],
    settings: ["opencode.json", "opencode.jsonc", "tui.json"],
    omitted: ["provider", "mcp", "plugin", "model", "small_model"],
  },
};
