import { type Command, InvalidArgumentError, Option } from "commander";
import { z } from "zod";
import { addEndpointFlags, priceOption } from "../endpoint-flags.ts";
import { positiveInteger, positiveNumber } from "../flag-values.ts";
import { addMcpFlag } from "../mcp.ts";
import { addSandboxFlags, ISOLATION } from "../sandbox-flags.ts";
import { addStateFlag } from "./state.ts";

const THINKING = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
const TRANSPORTS = ["stdio", "socket"] as const;
const LONGEST_TIMER_SECONDS = 2_147_483;

/** The flags that a session remembers, so that `resume` needs none of them again. This is a stored format. */
export const lastingFlagsSchema = z
  .object({
    model: z.string(),
    baseUrl: z.string(),
    apiKeyEnv: z.string(),
    header: z.array(z.string()),
    cwd: z.string(),
    system: z.string(),
    appendSystem: z.string(),
    contextWindow: z.number(),
    maxOutputTokens: z.number(),
    thinking: z.enum(THINKING),
    images: z.boolean(),
    price: z.object({
      input: z.number(),
      output: z.number(),
      cacheRead: z.number().optional(),
      cacheWrite: z.number().optional(),
    }),
    maxTurns: z.number(),
    maxToolCalls: z.number(),
    maxTime: z.number(),
    maxCost: z.number(),
    maxTotalTokens: z.number(),
    maxAttempts: z.number(),
    ask: z.boolean(),
    askLater: z.boolean(),
    trustReads: z.boolean(),
    subagents: z.boolean(),
    snapshots: z.boolean(),
    snapshotLimit: z.number(),
    mcpConfig: z.string().or(z.literal(false)),
    isolation: z.enum(ISOLATION),
    repo: z.boolean(),
    allowGitHooks: z.boolean(),
    network: z.boolean(),
    allowHost: z.array(z.string()).or(z.literal(false)),
    sandboxMemory: z.number(),
    sandboxProcesses: z.number(),
    allowRead: z.array(z.string()),
    allowWrite: z.array(z.string()),
    passEnv: z.array(z.string()),
    runner: z.string(),
    transport: z.enum(TRANSPORTS),
    check: z.string().or(z.literal(false)),
    checkRetries: z.number(),
    checkTimeout: z.number(),
    /** The schema itself, so that a resume needs no file. */
    outputSchema: z.record(z.string(), z.unknown()).or(z.literal(false)),
  })
  .partial();

export type LastingFlags = z.infer<typeof lastingFlagsSchema>;

export interface SessionFlags extends LastingFlags {
  state?: string;
  session?: string;
  continue?: boolean;
  takeOver?: boolean;
  /** Set by `resume`, which may continue a session of another project. */
  isFromAnywhere?: boolean;
  /** Set by `demo`, which must go the same way for everyone. */
  ignoresConfig?: boolean;
  attach?: string[];
  systemFile?: string;
  appendSystemFile?: string;
  record?: string;
  replay?: string;
  replayMatch?: "request" | "order";
  json?: boolean;
}

/** None has a default here: a flag that is absent must leave a resumed session's own value in force. */
export function addSessionFlags(command: Command): Command {
  addEndpointFlags(command.optionsGroup("Model:"))
    .option("--system <text>", "the whole system prompt, with no AGENTS.md")
    .addOption(new Option("--system-file <file>", "the system prompt, from a file").conflicts("system"))
    .option("--append-system <text>", "add this to the system prompt")
    .addOption(new Option("--append-system-file <file>", "the same, from a file").conflicts("appendSystem"))
    .option("--context-window <tokens>", "default: the catalogue's, or 128000", positiveInteger)
    .option(
      "--max-output-tokens <tokens>",
      "for one reply; default: the catalogue's up to 32000, or 8192",
      positiveInteger,
    )
    .addOption(new Option("--thinking <level>", "how hard the model thinks").choices(THINKING))
    .option("--images", "the model takes images; the catalogue says so for known models")
    .addOption(priceOption())
    .option("--record <file>", "save each model call")
    .addOption(new Option("--replay <file>", "answer from a recording, with no key or network").conflicts("record"))
    .addOption(
      new Option(
        "--replay-match <how>",
        "order: answer in turn, for tools whose output varies (default request)",
      ).choices(["request", "order"]),
    );
  addMcpFlag(command.optionsGroup("Tools:"))
    .option("--no-mcp-config", "drop them, in a resumed session")
    .option("--subagents", "let the agent give tasks to sub-agents")
    .option("--no-subagents", "take that back, in a resumed session")
    .option("--snapshots", "keep what each call changes, for diff, undo and fork (the default)")
    .option("--no-snapshots", "take no snapshots of the folder")
    .option("--snapshot-limit <MiB>", "disk for the history of this folder (default 5120)", positiveInteger);
  command
    .optionsGroup("Limits:")
    .option("--max-turns <n>", "model calls in one run (default 2500)", positiveInteger)
    .option("--max-tool-calls <n>", "tool calls in one run (default 25000)", positiveInteger)
    .option("--max-time <seconds>", "time for one run", parseSeconds)
    .option("--max-cost <dollars>", "cost of the whole session", positiveNumber)
    .option("--max-total-tokens <n>", "tokens of the whole session", positiveInteger)
    .option("--max-attempts <n>", "attempts at one model call (default 6)", positiveInteger)
    .option("--ask", "ask before each tool call")
    .option("--no-ask", "stop asking, in a resumed session")
    .option("--trust-reads", "when asking, let read-only tools through")
    .option("--no-trust-reads", "take that back, in a resumed session");
  command.optionsGroup("Sandbox:").option("--cwd <dir>", "the workspace (default: this folder)");
  addSandboxFlags(command, { canResume: true })
    .option("--runner <command>", 'a shell command that starts the runner, such as "ssh box fairlead-live-runner"')
    .addOption(
      new Option("--transport <kind>", "to the built-in runner; a socket can be reattached")
        .choices(TRANSPORTS)
        .conflicts("runner"),
    );
  return addStateFlag(command.optionsGroup("Options:"));
}

export function addOutputFlags(command: Command): Command {
  return command.option("--json", "print one JSON event a line");
}

export function parseSeconds(text: string): number {
  const seconds = positiveNumber(text);
  if (seconds > LONGEST_TIMER_SECONDS)
    throw new InvalidArgumentError(`Give at most ${LONGEST_TIMER_SECONDS}, or leave it out`);
  return seconds;
}
