// The one definition of each setting. The schemas, the commands' flags, help and config file, and what a session stores
// are all made from the table at the end.
import type { Price } from "@fairlead/llm-sse-bridge";
import type { Isolation } from "@fairlead/sandbox";
import { z } from "zod";

export interface EndpointSettings {
  /** `API/ID`, such as `openai-responses/gpt-5.6-sol`. */
  model: string;
  /** As that API's official SDK takes it. Default: the provider's own. */
  baseUrl?: string;
  /**
   * The environment variable that holds the key. Default: the provider's usual one, but only for its own address and
   * loopback. With another `baseUrl` the key is optional, unless this is given or the API is `tinker`.
   */
  apiKeyEnv?: string;
  headers?: Record<string, string>;
}

/** What is left out comes from pi's catalogue, or else is the session's default. */
export interface ModelSettings extends EndpointSettings {
  contextWindow?: number;
  maxOutputTokens?: number;
  /** Default `off`. */
  thinking?: "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";
  images?: boolean;
  price?: Price;
  /** A file to save each model call in. A resumed session adds to it. */
  record?: string;
  /** A recording to answer from, with no key and no network. */
  replay?: string;
  replayMatch?: "request" | "order";
}

export interface SandboxSettings {
  /** The folder that the agent's tools can read and change. */
  workspace: string;
  /** For the tools, and for a runner that is given as a command. Default `required`. */
  isolation?: Isolation;
  /** Grants the repository that the workspace is part of. */
  repo?: boolean;
  /** Lets commands change git's hooks, and the settings that name programs. */
  allowGitHooks?: boolean;
  network?: boolean;
  /** In place of `network`: `HOST`, `*.DOMAIN` or an address, with or without `:PORT`. */
  allowHosts?: readonly string[];
  /** `NAME=HOST[:PORT][,HOST…]`: commands get a stand-in as `$NAME`, and their requests to those hosts the real value. */
  secrets?: readonly string[];
  /** Ports of the sandbox that appear on this machine's loopback. */
  publish?: readonly number[];
  readable?: readonly string[];
  writable?: readonly string[];
  /** Paths in the workspace that commands cannot change. */
  readOnly?: readonly string[];
  /** Relative to the workspace. The state is always hidden. */
  hidden?: readonly string[];
  /**
   * Variables to hand to commands. Secrets among them are masked in every tool's output. None may hold the model's key
   * or the database's password.
   */
  passEnv?: readonly string[];
  maxMemoryBytes?: number;
  maxProcesses?: number;
}

/** Plain JSON, so it can come from a file or a queue. */
export interface HarnessSettings extends ModelSettings, SandboxSettings {
  /** A folder or a `postgres://` URL. Default: memory, which survives a runner but not the host. */
  state?: string;
  /** A session of this name goes on. Default: a random name. */
  name?: string;
  /** Another program's CLI in place of Fairlead's own agent and tools: `claude`, `codex`, `opencode` or a profile. */
  agent?: string | Record<string, unknown>;
  agentArgs?: readonly string[];
  /** That program signs in and reaches its maker by itself, so no budget applies, and commands can read its login. */
  agentLogin?: boolean;
  system?: string;
  /** A further paragraph of the system prompt. */
  appendSystem?: string;
  /**
   * Adds the project's `AGENTS.md`, the folder, the date and the sandbox's grants to the system prompt.
   *
   * - It reads `AGENTS.md`, or else `CLAUDE.md` or `.claude/CLAUDE.md`, of each folder from the repository's root down
   *   to the workspace. Those of a deeper folder are added to the result of a call that names a path there, but for
   *   those of dependencies.
   * - `@docs/style.md`, outside code, adds that file, up to 5 files deep.
   * - Each `skills/NAME/SKILL.md` in `.agents`, `.claude`, `.codex`, `.cursor`, `.github`, `.opencode` or `.pi`, or up
   *   to two folders deeper, is offered by name, description and path. Those above the workspace need `repo`.
   * - The files may total 64 KiB, or one byte for each token of the window if that is less, and the skills a quarter
   *   more. The nearest get the room first. One that is cut, or is neither UTF-8 nor marked as UTF-16, gives a warning.
   * - No link or import is followed out of the project or to a hidden path, nor out of the workspace without `repo`.
   * - The date is the day, in UTC, on which the session began, so a resume sends the same prompt. The files are read at
   *   each opening, so an edit costs one uncached request.
   * - This part of the prompt is ignored when requests are matched with a recording. In a replay in another folder, the
   *   sandbox shows that folder at the recorded path.
   */
  surroundings?: boolean;
  /** Takes snapshots of the workspace, so that what the session changes can be shown and undone. It needs `state`. */
  snapshots?: boolean;
  /** For the history of this workspace and its forks, in all sessions. The oldest gives way. Default 5 GiB. */
  maxSnapshotBytes?: number;
  /** Offers the tool `task`, which gives work to a child session. */
  subagents?: boolean;
  /** Each tool call needs approval: from `approve` if you give one, and else the session waits for an answer. */
  ask?: boolean | "later";
  /** With `ask`, read-only tools need none. */
  trustReads?: boolean;
  /** With `ask`, these shell commands need none. A `*` as the last word stands for any further arguments. */
  allowCommands?: readonly string[];
  /** With `ask`, these tools need none. */
  allowTools?: readonly string[];
  /** A JSON Schema that the answer must fit. */
  outputSchema?: Record<string, unknown> | false;
  /** This and the following limits are as in `SessionLimits`. */
  maxTurns?: number;
  maxToolCalls?: number;
  maxRunMs?: number;
  maxCost?: number;
  maxTotalTokens?: number;
  maxModelAttempts?: number;
}

export interface Setting {
  /** The part that takes it, and its heading in the help. */
  group:
    | "Agent"
    | "Endpoint"
    | "Model"
    | "Sandbox"
    | "Prompt"
    | "Tools"
    | "Limits"
    | "Approval"
    | "Task"
    | "Python"
    | "Session";
  schema: z.ZodType;
  /** Its name in camel case is also the key in the config file. Without a flag, only a program can set it. */
  flag?: string;
  help?: string;
  /** The flag counts in these, and the setting in milliseconds or bytes. */
  unit?: number;
  isPath?: true;
  /** `call`: no session stores it. `session`: a session does, but no config has it. Default: a config may have it too. */
  scope?: "call" | "session";
}

const [MIB, SECOND] = [2 ** 20, 1000];
const [text, flag, count] = [z.string(), z.boolean(), z.int().positive()];
const texts = z.array(text);
const rate = z.number().nonnegative();
const rates = z.strictObject({ input: rate, output: rate, cacheRead: rate.optional(), cacheWrite: rate.optional() });
const price = rates.extend({ tiers: z.array(rates.extend({ inputTokensAbove: rate })).optional() });
const folder = z.string("must be the path of a folder").min(1, "must be the path of a folder");
const thinking = z.enum(["off", "minimal", "low", "medium", "high", "xhigh", "max"]);

// biome-ignore format: a table
export const SETTINGS: Record<keyof HarnessSettings, Setting> = {
  agent:            { group: "Agent", schema: text.or(z.record(text, z.unknown())), scope: "session", flag: "--agent <name|file>", help: "run claude, codex, opencode or a profile's program as the agent; what follows -- goes to it" },
  agentArgs:        { group: "Agent", schema: texts, scope: "session", flag: "--agent-arg <arg>", help: "an argument for that program" },
  agentLogin:       { group: "Agent", schema: flag, scope: "session", flag: "--agent-login", help: "it signs in by itself, as with a subscription: no key, no budgets, and commands can read the login" },

  model:            { group: "Endpoint", schema: text, flag: "-m, --model <API/ID>", help: "the model; API is openai, openai-responses, anthropic" },
  baseUrl:          { group: "Endpoint", schema: text, flag: "--base-url <url>", help: "the endpoint, as that API's official SDK takes it" },
  apiKeyEnv:        { group: "Endpoint", schema: text, flag: "--api-key-env <name>", help: "the variable that holds the key (default OPENAI_API_KEY or ANTHROPIC_API_KEY)" },
  headers:          { group: "Endpoint", schema: z.record(text, text), flag: "--header <name: value>", help: "a header for the provider; may be repeated" },

  contextWindow:    { group: "Model", schema: z.int().min(1024, "must be 1024 or more"), flag: "--context-window <tokens>", help: "default: the catalogue's, or 128000" },
  maxOutputTokens:  { group: "Model", schema: count, flag: "--max-output-tokens <tokens>", help: "for one reply; default: the catalogue's up to 32000, or 8192" },
  thinking:         { group: "Model", schema: thinking, flag: "--thinking <level>", help: "how hard the model thinks" },
  images:           { group: "Model", schema: flag, flag: "--images", help: "the model takes images; the catalogue says so for known models" },
  price:            { group: "Model", schema: price, flag: "--price <in,out[,read[,write]]>", help: "dollars a million tokens: input, output, cache read, cache write; without READ the cost is an upper bound" },
  record:           { group: "Model", schema: text, scope: "call", flag: "--record <file>", help: "save each model call" },
  replay:           { group: "Model", schema: text, scope: "call", flag: "--replay <file>", help: "answer from a recording, with no key or network" },
  replayMatch:      { group: "Model", schema: z.enum(["request", "order"]), scope: "call", flag: "--replay-match <how>", help: "order: answer in turn, for tools whose output varies" },

  system:           { group: "Prompt", schema: text, scope: "session", flag: "--system <text>", help: "the whole system prompt, with no AGENTS.md" },
  appendSystem:     { group: "Prompt", schema: text, flag: "--append-system <text>", help: "add this to the system prompt" },
  surroundings:     { group: "Prompt", schema: flag },

  workspace:        { group: "Sandbox", schema: folder, isPath: true, scope: "session", flag: "--cwd <dir>", help: "the workspace (default: this folder)" },
  isolation:        { group: "Sandbox", schema: z.enum(["auto", "required", "off"]), flag: "--isolation <mode>", help: "default: required; auto goes on without where it must" },
  repo:             { group: "Sandbox", schema: flag, flag: "--repo", help: "grant the git repository that the folder is part of" },
  allowGitHooks:    { group: "Sandbox", schema: flag, flag: "--allow-git-hooks", help: "let commands change the hooks and settings that your own git runs" },
  network:          { group: "Sandbox", schema: flag, flag: "--network", help: "let commands use the network" },
  allowHosts:       { group: "Sandbox", schema: texts, flag: "--allow-host <host[:port]>", help: "let commands reach this host, or *.domain" },
  secrets:          { group: "Sandbox", schema: texts, flag: "--secret <NAME=host[,host]>", help: "let commands use $NAME at these hosts, but not read it" },
  publish:          { group: "Sandbox", schema: z.array(count.max(65_535)), flag: "--publish <port>", help: "make this port of the sandbox appear on your loopback" },
  readable:         { group: "Sandbox", schema: texts, isPath: true, flag: "--allow-read <path>", help: "let commands read this too" },
  writable:         { group: "Sandbox", schema: texts, isPath: true, flag: "--allow-write <path>", help: "let commands change this too" },
  readOnly:         { group: "Sandbox", schema: texts, isPath: true },
  hidden:           { group: "Sandbox", schema: texts },
  passEnv:          { group: "Sandbox", schema: texts, flag: "--pass-env <name>", help: "hand this variable to commands" },
  maxMemoryBytes:   { group: "Sandbox", schema: count, unit: MIB, flag: "--sandbox-memory <MiB>", help: "memory of all commands together" },
  maxProcesses:     { group: "Sandbox", schema: count, flag: "--sandbox-processes <n>", help: "processes and threads of all commands together" },

  subagents:        { group: "Tools", schema: flag, flag: "--subagents", help: "let the agent give tasks to sub-agents" },
  snapshots:        { group: "Tools", schema: flag, flag: "--snapshots", help: "keep what each call changes, for diff, undo and fork (the default)" },
  maxSnapshotBytes: { group: "Tools", schema: count, unit: MIB, flag: "--snapshot-limit <MiB>", help: "disk for the history of this folder (default 5120)" },

  ask:              { group: "Approval", schema: flag.or(z.literal("later")), flag: "--ask", help: "ask before each tool call" },
  trustReads:       { group: "Approval", schema: flag, flag: "--trust-reads", help: "when asking, let read-only tools through" },
  allowCommands:    { group: "Approval", schema: texts, flag: "--allow-command <command>", help: 'when asking, let this through: "npm test", or "npm test *" for any arguments' },
  allowTools:       { group: "Approval", schema: texts, flag: "--allow-tool <name>", help: "when asking, let this tool through" },

  maxTurns:         { group: "Limits", schema: count, flag: "--max-turns <n>", help: "model calls in one run (default 2500)" },
  maxToolCalls:     { group: "Limits", schema: z.int().nonnegative(), flag: "--max-tool-calls <n>", help: "tool calls in one run (default 25000)" },
  maxRunMs:         { group: "Limits", schema: z.number().positive(), unit: SECOND, flag: "--max-time <seconds>", help: "time for one run" },
  maxCost:          { group: "Limits", schema: z.number().positive(), flag: "--max-cost <dollars>", help: "cost of the whole session" },
  maxTotalTokens:   { group: "Limits", schema: count, flag: "--max-total-tokens <n>", help: "tokens of the whole session" },
  maxModelAttempts: { group: "Limits", schema: count, flag: "--max-attempts <n>", help: "attempts at one model call (default 6)" },

  outputSchema:     { group: "Task", schema: z.record(text, z.unknown()).or(z.literal(false)), scope: "session", flag: "--output-schema <file>", help: "the answer is JSON that fits this JSON Schema" },

  state:            { group: "Session", schema: text, scope: "call" },
  name:             { group: "Session", schema: text, scope: "call" },
};
