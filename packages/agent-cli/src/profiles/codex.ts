import type { AgentProfile } from "../profile.ts";
import {
  FOREIGN_FRONT_MATTER,
  HOOKS,
  HOOKS_FILE,
  kept,
  PLUGIN_FILES,
  PLUGINS,
  SCRIPTS,
  MAKERS,
  flags,
  inEach,
  REROUTES,
  UNRESUMABLE,
} from "./shapes.ts";

const config = (...settings: string[]): string[] => settings.flatMap((setting) => ["-c", setting]);
/** A held reply must not time out, and an approval may take any time. */
const YEAR_S = 365 * 86_400;
const hook = (event: string, onFailure: string): string =>
  `hooks.${event}=[{hooks=[{type="command",command={hook:json},timeout=${YEAR_S},onFailure="${onFailure}"}]}]`;
/** Only where no request shows a run's bounds: the first hook waits for a snapshot of the shell, which a request does not. */
const RUN_HOOKS = config(hook("UserPromptSubmit", "block"), hook("Stop", "continue"));
const PROVIDER = `{name="fairlead",base_url="{url}/v1",env_key="FAIRLEAD_BRIDGE_TOKEN",wire_api="responses",request_max_retries=0,stream_max_retries=2,stream_idle_timeout_ms=${YEAR_S * 1000}}`;
const UPGRADES = [
  ["gpt-5.5", "gpt-6-sol"],
  ["gpt-5.6-sol", "gpt-6-sol"],
  ["gpt-5.6-terra", "gpt-6-sol"],
  ["gpt-5.6-luna", "gpt-6-luna"],
];
/**
 * No setting keeps it from fetching tips and a list of plugins. So it passes the sandbox's proxy by for those hosts, and
 * finds no network. Its commands get the usual variables back, and so are asked about.
 */
const bypassing = (hosts: string): Record<string, string> => ({
  no_proxy: `{no_proxy},${hosts}`,
  NO_PROXY: `{no_proxy},${hosts}`,
});
const GITHUB = "github.com,raw.githubusercontent.com";
const METADATA = "x-codex-turn-metadata";
const CONFIG = {
  ...kept(`model review_model model_reasoning_effort plan_mode_reasoning_effort model_reasoning_summary model_verbosity
    service_tier personality instructions developer_instructions compact_prompt model_instructions_file
    project_doc_fallback_filenames project_root_markers file_opener web_search tui features tools skills agents memories
    history notice plugins marketplaces`),
  notify: "command",
} as const;
const LAYERS = ["config.toml", "{profile}.config.toml"];
const entries = (access: string): Record<string, string> => ({
  [`^permissions\t.+\tfilesystem\t:.+\t(.+)\t(?:${access})$`]: "./$1",
  [`^permissions\t.+\tfilesystem\t([^:].*)\t(.+)\t(?:${access})$`]: "$1/$2",
  [`^permissions\t.+\tfilesystem\t([^:].*)\t(?:${access})$`]: "$1",
});

export const CODEX: AgentProfile = {
  name: "codex",
  command: "codex",
  install: "npm install -g @openai/codex",
  testedVersions: ["0.177.3"],
  headless: {
    start: ["exec", "--skip-git-repo-check", "{options}", "-"],
    // `resume` itself takes only some of the options, and not `--profile`.
    resume: ["exec", "{options}", "-C", "{cwd}", "resume", "--skip-git-repo-check", "{id}", "-"],
  },
  terminal: {
    start: ["--no-daemon", "{options}"],
    resume: ["resume", "{id}", "-C", "{cwd}", "--no-daemon", "{options}"],
    prompt: ["--", "{prompt}"],
    args: RUN_HOOKS,
    interrupted: '"type":"turn_aborted"',
    // Without one it ignores Ctrl-Z.
    needsOwn: true,
  },
  always: {
    args: [
      // Its own sandbox cannot start inside another.
      "--dangerously-bypass-approvals-and-sandbox",
      ...config("analytics.enabled=false", "feedback.enabled=false"),
      ...config("check_for_update_on_startup=false", "cli_auth_credentials_store=file"),
      // Its folder is new each time, so it would offer these upgrades at every start, and wait for an answer.
      ...config(`notice.model_migrations={${UPGRADES.map(([old, better]) => `"${old}"="${better}"`).join()}}`),
      ...config('projects={{cwd:json}={trust_level="trusted"}}'),
      ...config("shell_environment_policy.set={no_proxy={no_proxy:json},NO_PROXY={no_proxy:json}}"),
    ],
    env: { CODEX_HOME: "{state}", ...bypassing(GITHUB) },
    refuses: {
      [flags("--ephemeral")]: UNRESUMABLE,
      "(?<=^(-c=?|--config=)? *)permissions(?=(\\.\\S+)? *=)": "its rules for files hold only from a settings file",
    },
  },
  apis: {
    "openai-responses": {
      args: config("model_provider=fairlead", `model_providers.fairlead=${PROVIDER}`, "web_search=disabled"),
      env: { FAIRLEAD_BRIDGE_TOKEN: "{token}", ...bypassing(`${GITHUB},chatgpt.com`) },
      refuses: {
        [flags("--oss --local-provider --remote --cloud")]: REROUTES,
        "(?<=^(-c=?|--config=)? *)(model_provider|openai_base_url)(?= *=)": REROUTES,
      },
    },
  },
  model: { args: ["-m", "{model}"] },
  choosesModel: true,
  instructions: { args: config("developer_instructions={instructions:json}") },
  hooks: {
    args: ["--dangerously-bypass-hook-trust", ...config(hook("PreToolUse", "block"), hook("PostToolUse", "continue"))],
    lostWith: "^(-c|--config=|--disable=)?\\s*(features(\\.\\w*hooks)?\\s*=|\\w*hooks\\b)",
    tools: ["exec_command", "apply_patch"],
  },
  login: { args: RUN_HOOKS, hosts: ["chatgpt.com", "auth.openai.com", "api.openai.com"], links: ["auth.json"] },
  conversation: ["sessions"],
  mainFile: "{id}.jsonl",
  // An event has a reply's text before the reply is there.
  replyLine: '"type":"response_item"',
  leadingLine: '"type":"reasoning"',
  idHeader: "thread-id",
  threadHeader: "thread-id",
  requests: [
    { is: "compaction", header: METADATA, matches: '"request_kind":"compact' },
    { is: "subagent", header: "x-codex-parent-thread-id" },
    { is: "side", header: METADATA, matches: '"thread_source":"(?!user")' },
    { is: "turn", header: METADATA, matches: '"request_kind":"turn"' },
    { is: "side", header: METADATA },
  ],
  readOnlyTools: ["view_image", "list_agents", "list_agent_models", "update_plan", "sleep"],
  delegatingTools: ["wait_agent"],
  user: {
    variable: "CODEX_HOME",
    folder: ".codex",
    choices: { profile: ["--profile", "-p"] },
    shown: ["AGENTS.md", "AGENTS.override.md", "skills", "prompts", "rules", "agents", "plugins/cache"],
    shownInHome: [".agents/skills"],
    scripts: SCRIPTS,
    gateways: {
      "openai-responses": {
        files: LAYERS,
        elsewhere: ["/etc/codex/config.toml", "/etc/codex/managed_config.toml"],
        keys: ["model_provider", "openai_base_url"],
        maker: `^openai$|${MAKERS}`,
      },
    },
    denials: {
      files: LAYERS,
      elsewhere: [".codex/config.toml", "/etc/codex/config.toml", "/etc/codex/requirements.toml"],
      paths: { ...entries("deny|none"), "^permissions\tfilesystem\tdeny_read\t(.+)": "$1" },
      writes: entries("read"),
      own: ["./.codex"],
    },
    settings: {
      ...inEach(LAYERS, { ...CONFIG, hooks: { ...HOOKS, state: { "*": {} } } }),
      "hooks.json": HOOKS_FILE,
      "agents/**/*.toml": { ...CONFIG, ...kept("name description nickname_candidates") },
      ...PLUGIN_FILES,
    },
    imports: inEach(LAYERS, `^\\s*model_instructions_file\\s*=\\s*["']([^"']+)`),
    frontMatter: FOREIGN_FRONT_MATTER,
    // The approvals that it has saved are whole command lines, and Fairlead's take their place.
    omittedLines: { "rules/*.rules": '^prefix_rule\\(.*decision="allow"\\)' },
    plugins: PLUGINS,
    unless: { "plugins/cache": { args: config("features.plugins=false") } },
    servers: { files: LAYERS, key: "mcp_servers", headers: "http_headers" },
  },
};
