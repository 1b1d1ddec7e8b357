import type { AgentProfile } from "../profile.ts";
import {
  FRONT_MATTER,
  HOOKS,
  kept,
  MANIFEST,
  PLUGIN_FILES,
  PLUGINS,
  SCRIPTS,
  MAKERS,
  flags,
  UNRESUMABLE,
} from "./shapes.ts";

const EVENTS = ["UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "StopFailure"];
/** An approval may take any time. This is the most that a timer holds. */
const FOREVER_MS = 2 ** 31 - 1;
/** Over HTTP, a hook costs no process. */
const hookFor = (event: string): object => ({
  type: "http",
  url: "{hook_url}",
  headers: { authorization: "$FAIRLEAD_HOOK_TOKEN" },
  allowedEnvVars: ["FAIRLEAD_HOOK_TOKEN"],
  timeout: Math.floor(FOREVER_MS / 1000),
  ...(/^(UserPromptSubmit|PreToolUse)$/.test(event) && { onFailure: "block" }),
});
const COMMAND = { type: true, command: "command" } as const;
const SOURCE = kept(". source url repo ref sha path package version");
const PLACES = {
  files: ["settings.json"],
  elsewhere: [
    ".claude/settings.json",
    ".claude/settings.local.json",
    "{settings}",
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
  ],
};
const denied = (keys: string, tool: string): Record<string, string> => ({
  [`^sandbox\t(?:${keys})\t(.+)`]: "$1",
  [`^permissions\tdeny\t${tool}\\((/[^/].*)\\)$`]: ".$1",
  [`^permissions\tdeny\t${tool}\\((.+)\\)$`]: "$1",
});
const CLASS = "x-claude-code-request-class";

export const CLAUDE: AgentProfile = {
  name: "claude",
  command: "claude",
  install: "npm install -g @anthropic-ai/claude-code",
  testedVersions: ["2.1.358"],
  headless: { start: ["-p", "{options}"], resume: ["-p", "--resume", "{id}", "{options}"] },
  terminal: {
    start: ["{options}"],
    resume: ["--resume", "{id}", "{options}"],
    prompt: ["--", "{prompt}"],
    // Its record of each later request has the same words.
    interrupted: '^(?=.*"type":"user").*"text":"\\[Request interrupted by user',
  },
  always: {
    args: ["--dangerously-skip-permissions"],
    refuses: {
      [flags("--no-session-persistence -c --continue -r --resume --session-id --from-pr --teleport")]: UNRESUMABLE,
    },
    env: {
      CLAUDE_CONFIG_DIR: "{state}",
      IS_SANDBOX: "1",
      DISABLE_AUTOUPDATER: "1",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    },
    files: {
      ".claude.json": { hasCompletedOnboarding: true, projects: { "{cwd}": { hasTrustDialogAccepted: true } } },
    },
  },
  apis: {
    "anthropic-messages": {
      env: {
        ANTHROPIC_BASE_URL: "{url}",
        ANTHROPIC_AUTH_TOKEN: "{token}",
        // Otherwise a server or a key in a project's settings would outrank these two.
        CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: "1",
        CLAUDE_CODE_GATEWAY_HINT_HEADERS: "1",
        // The session retries, and a held reply must not time out.
        CLAUDE_CODE_MAX_RETRIES: "2",
        API_TIMEOUT_MS: String(FOREVER_MS),
      },
    },
  },
  model: { args: ["--model", "{model}"] },
  choosesModel: true,
  instructions: { args: ["--append-system-prompt", "{instructions}"] },
  hooks: {
    hasStopFailure: true,
    env: { FAIRLEAD_HOOK_TOKEN: "{hook_token}", no_proxy: "{no_proxy}", NO_PROXY: "{no_proxy}" },
    lostWith: "^--(settings|bare|safe-mode)(=|$)",
    args: [
      "--settings",
      {
        // These outrank a project's settings. Its own sandbox cannot start inside another.
        disableAllHooks: false,
        allowedHttpHookUrls: ["*"],
        sandbox: { enabled: false },
        skipDangerousModePermissionPrompt: true,
        hooks: Object.fromEntries(EVENTS.map((event) => [event, [{ hooks: [hookFor(event)] }]])),
      },
    ],
  },
  login: {
    env: { CLAUDE_SECURESTORAGE_CONFIG_DIR: "{login}" },
    hosts: ["api.anthropic.com", "claude.ai", "claude.com", "platform.claude.com"],
  },
  conversation: ["projects", "plans", "tasks"],
  mainFile: "{id}.jsonl",
  replyLine: '"role":"assistant"',
  idHeader: "x-claude-code-session-id",
  threadHeader: "x-claude-code-agent-id",
  requests: [
    { is: "compaction", header: CLASS, matches: "^compaction$" },
    { is: "turn", header: CLASS, matches: "^main$" },
    { is: "subagent", header: CLASS, matches: "^(subagent|workflow)$" },
    { is: "side", header: CLASS },
  ],
  readOnlyTools: ["Read", "Glob", "Grep", "ToolSearch", "ListAgents"],
  delegatingTools: ["Agent", "Task", "Workflow"],
  user: {
    variable: "CLAUDE_CONFIG_DIR",
    folder: ".claude",
    choices: { settings: ["--settings"] },
    shown: [
      "CLAUDE.md",
      "rules",
      "skills",
      "commands",
      "agents",
      "output-styles",
      "keybindings.json",
      "plugins/cache",
      "plugins/marketplaces/*/.claude-plugin",
    ],
    scripts: SCRIPTS,
    commandEnv: { file: "settings.json", key: "env", except: "^(ANTHROPIC_|CLAUDE_CODE_OAUTH)" },
    gateways: {
      "anthropic-messages": {
        ...PLACES,
        models: "^(ANTHROPIC|CLAUDE_CODE)_(\\w+_)?MODEL$",
        keys: [
          "env.ANTHROPIC_BASE_URL",
          ...["BEDROCK", "VERTEX", "FOUNDRY"].map((cloud) => `env.CLAUDE_CODE_USE_${cloud}`),
        ],
        maker: `^(0|false)$|${MAKERS}`,
      },
    },
    denials: {
      ...PLACES,
      when: "^sandbox\tenabled\ttrue$",
      paths: denied("filesystem\tdenyRead|credentials\tfiles\tpath", "Read"),
      writes: denied("filesystem\tdenyWrite", "Edit"),
      own: [".claude/settings.json", ".claude/settings.local.json", ".claude/hooks", "./.mcp.json"],
    },
    settings: {
      "settings.json": {
        ...kept(`model fallbackModel advisorModel availableModels effortLevel agent outputStyle language attribution
          theme tui viewMode editorMode teammateMode defaultShell preferredNotifChannel spinnerVerbs spinnerTipsOverride
          plansDirectory claudeMdExcludes skillOverrides worktree voice enabledPlugins enabledMcpjsonServers
          disabledMcpjsonServers`),
        // What it has saved under `allow` are whole command lines, and Fairlead's approvals take their place.
        permissions: kept("deny ask additionalDirectories"),
        hooks: HOOKS,
        statusLine: COMMAND,
        subagentStatusLine: COMMAND,
        fileSuggestion: COMMAND,
      },
      "plugins/installed_plugins.json": {
        plugins: { "*": kept("scope projectPath installPath version installedAt lastUpdated gitCommitSha") },
      },
      "plugins/known_marketplaces.json": { "*": { ...kept("installLocation lastUpdated"), source: SOURCE } },
      "plugins/marketplaces/*/.claude-plugin/*.json": {
        ...MANIFEST,
        ...kept("owner metadata"),
        plugins: { ...MANIFEST, source: SOURCE },
      },
      ...PLUGIN_FILES,
    },
    imports: { "CLAUDE.md": "(?:^|\\s)@(\\S+\\.md)\\b" },
    frontMatter: FRONT_MATTER,
    plugins: PLUGINS,
    servers: {
      files: [".claude.json"],
      key: "mcpServers",
      isInHome: true,
      projects: "projects",
      disabled: "disabledMcpServers",
    },
  },
};
