import type { Store } from "@fairlead/durable-outbox";
import { describeUnknownLimit } from "@fairlead/internals";
import type { Price, Upstream } from "@fairlead/llm-sse-bridge";
import type { Tool, ToolResult } from "@fairlead/tool-stream";
import { z } from "zod";
import { parseOptions, SessionError } from "../errors.ts";
import type { SessionEvent } from "../journal/events.ts";
import { type ModelProfile, modelProfileSchema, SUBMIT_TOOL } from "../protocol/model.ts";
import type { Runner } from "./runner.ts";

/** What a session adds to a tool's context. */
export interface SessionToolContext {
  /** Calls another tool on this one's behalf. The call passes `approve` and the limits, and is journalled. */
  callTool(
    tool: Tool<SessionToolContext>,
    input: unknown,
    options?: { signal?: AbortSignal; progress?(text: string): void },
  ): Promise<ToolResult>;
}

export interface ApprovalRequest {
  name: string;
  arguments: Record<string, unknown>;
  /** Set for a call that another tool makes. */
  parentCallId?: string;
}

/** `true` runs the call. `false`, or a string with the reason, refuses it; so does a throw. */
export type Approve = (
  call: ApprovalRequest,
  context: { signal: AbortSignal },
) => boolean | string | Promise<boolean | string>;

export interface SessionModel extends Omit<ModelProfile, "api"> {
  /** Default 128,000. */
  contextWindow?: number;
  /** For one reply. Default 8,192. */
  maxOutputTokens?: number;
  price?: Price;
}

const count = z.int().positive();
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const duration = z.number().positive().max(LONGEST_TIMER_MS);

const limitsSchema = z.object({
  /** Model calls in one run. */
  maxTurns: count.default(2500),
  /** Tool calls in one run, `submit` aside. */
  maxToolCalls: z.int().nonnegative().default(25_000),
  /** Time for one run, counted anew when a host resumes it. */
  maxRunMs: duration.optional(),
  /** For the whole session. Needs `model.price`. */
  maxCost: z.number().nonnegative().optional(),
  /** Input and output tokens, for the whole session. */
  maxTotalTokens: count.optional(),
  /** Attempts at one model call. */
  maxModelAttempts: count.default(6),
  /** The wait before the second attempt. It doubles each time, up to a minute. */
  retryDelayMs: duration.default(1000),
  /** A provider that asks for a longer wait than this fails the run instead. */
  maxRetryAfterMs: duration.default(600_000),
  /** Runners that may be lost in a row, with no progress between them. */
  maxRunnerLosses: count.default(5),
  /** From the start of a runner until its agent is ready. */
  startTimeoutMs: duration.default(60_000),
  /** A runner that is silent for this long is replaced. It sends a keepalive every 30 s. */
  runnerSilenceMs: duration.default(120_000),
  maxQueuedMessages: count.max(4096).default(1000),
  maxMessageBytes: count.max(32 * 2 ** 20).default(8 * 2 ** 20),
  maxToolResultBytes: count.max(32 * 2 ** 20).default(16 * 2 ** 20),
  /** The agent's transcript as JSON, which the host holds in memory. */
  maxTranscriptBytes: count.default(256 * 2 ** 20),
  /** Checkpoints and tool calls that runners send in one run, counted anew when a host resumes it. */
  maxRunnerBytes: count.default(4 * 2 ** 30),
});

export type SessionLimits = z.input<typeof limitsSchema>;

export interface SessionOptions extends SessionLimits {
  /** A session of this name in `store` is resumed. Default: a random name. */
  name?: string;
  /** Where the journal is kept. Default: in memory, which survives a runner but not the host. */
  store?: Store;
  runner: Runner;
  upstream: Upstream;
  model: string | SessionModel;
  system?: string;
  tools?: readonly Tool<SessionToolContext>[];
  /** With false the model gets no `submit` tool, and its last text is the answer. Default true. */
  submit?: boolean;
  approve?: Approve;
  /** Source files for the runner, by relative path. The pi runner takes its `Agent` class from `src/agent.ts`. */
  files?: Record<string, string>;
  /** `turn` empties the transcript before each run. Default `session`. */
  conversationScope?: "session" | "turn";
  /** Whether a transcript that nears the model's window is summarised. Default true. */
  compaction?: boolean;
  /** JSON of your own, journalled and given back by `inspectSession`. Keep keys out of it. */
  metadata?: Record<string, unknown>;
  onEvent?(event: SessionEvent): void;
  /** Aborts the opening only. */
  signal?: AbortSignal;
}

export interface Settings extends Omit<SessionOptions, "model" | "tools" | keyof SessionLimits> {
  model: ModelProfile & { contextWindow: number; maxOutputTokens: number; price?: Price };
  limits: z.output<typeof limitsSchema>;
  tools: ReadonlyMap<string, Tool<SessionToolContext>>;
}

const modelSchema = modelProfileSchema.extend({
  contextWindow: z.int().min(1024).default(128_000),
  maxOutputTokens: count.default(8192),
});

function withMethod(name: string, advice: string): z.ZodType {
  return z.custom((value) => typeof (value as Record<string, unknown> | undefined)?.[name] === "function", advice);
}

const partsSchema = z.object({
  runner: withMethod("start", "must be a Runner, such as commandRunner gives"),
  upstream: withMethod("call", "must be an Upstream, such as httpUpstream gives"),
  store: withMethod("openLog", "must be a Store; await the call that opens it").optional(),
  model: z.union([z.string(), z.looseObject({})], "must be an id, or an object with one"),
  system: z.string().optional(),
  files: z.record(z.string(), z.string()).optional(),
  conversationScope: z.enum(["session", "turn"]).optional(),
  compaction: z.boolean().optional(),
  submit: z.boolean().optional(),
});

export function resolveOptions(options: SessionOptions): Settings {
  parseOptions(partsSchema, options);
  const unknownLimit = describeUnknownLimit(options, Object.keys(limitsSchema.shape));
  if (unknownLimit) throw invalid(unknownLimit);
  const given = typeof options.model === "string" ? { id: options.model } : options.model;
  const model = { ...parseOptions(modelSchema, { ...given, api: options.upstream.api }, "model"), price: given.price };
  const limits = parseOptions(limitsSchema, options);
  if (limits.maxCost !== undefined && !model.price) throw invalid("maxCost needs model.price");
  const tools = new Map<string, Tool<SessionToolContext>>();
  for (const tool of options.tools ?? []) {
    if (tool.name === SUBMIT_TOOL.name) throw invalid('The tool name "submit" belongs to the session');
    if (tools.has(tool.name)) throw invalid(`Two tools are named "${tool.name}"`);
    tools.set(tool.name, tool);
  }
  return { ...options, model, limits, tools };
}

function invalid(message: string): SessionError {
  return new SessionError("invalid_option", message);
}
