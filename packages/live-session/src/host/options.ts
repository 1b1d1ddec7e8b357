import type { Store } from "@fairlead/durable-outbox";
import { describeUnknownLimit, fieldsBesideOptions } from "@fairlead/internals";
import type { Price, Upstream } from "@fairlead/llm-sse-bridge";
import type { Notes, Tool, ToolResult } from "@fairlead/tool-stream";
import { z } from "zod";
import { type Clock, systemClock } from "../clock.ts";
import { invalid, parseOptions } from "../errors.ts";
import type { SessionEvent } from "../journal/events.ts";
import { ownerSchema } from "../journal/owners.ts";
import type { RunResult } from "../journal/records.ts";
import { type Limits, limitsSchema, type SessionLimits } from "../limits.ts";
import { type ModelProfile, modelProfileSchema, quirksOfProfile, SUBMIT_TOOL } from "../protocol/model.ts";
import type { Workspace } from "../workspace.ts";
import type { Message } from "./message.ts";
import { type OfferedTool, offerTool } from "./offered-tools.ts";
import { type OwnerBudget, ownerBudgetSchema } from "./owner-budget.ts";
import type { Runner } from "./runner.ts";
import { submitTool } from "./submit.ts";
import { describeUnknownOptions } from "./unknown-options.ts";
import type { WaitOutcome, WaitRequest } from "./wait-request.ts";

/** What a session adds to a tool's context. */
export interface SessionToolContext {
  /**
   * 32 hexadecimal digits, for a service that takes such a key. The same when this call is run again after a restart,
   * and different in every other call, session and fork. `callId` is unique only within its session.
   */
  idempotencyKey: string;
  /**
   * Facts of your own, which are stored with this call's result, and follow rewinds and forks. Until then only this
   * call sees them, and a crash loses them. Of parallel calls that set the same key, the one that ends last counts. A
   * value that does not fit its schema throws `invalid_option`, also when it is read, so let a changed schema accept
   * the old values. A session's notes may hold 8 MiB, of which 1 KiB may be listed. A child session has its own.
   */
  notes: Notes;
  /**
   * Calls another tool on this one's behalf. The call passes `approve` and the limits, and is journalled.
   * If this tool is run again after a crash, a call that it made before gives its first result and is not repeated.
   * Calls are the same if their tool and arguments are, or else if their tool and `key` are.
   */
  callTool(
    tool: Tool<SessionToolContext>,
    input: unknown,
    options?: { key?: string; signal?: AbortSignal; progress?(text: string): void },
  ): Promise<ToolResult>;
  /**
   * Waits for an answer, which any process can give, or for a deadline. The host may exit meanwhile. The tool is then
   * run again from its start, and each earlier `waitFor` and `callTool` gives its first outcome. So the tool must be
   * `idempotent`. A call waits for one thing at a time.
   */
  waitFor(request: WaitRequest): Promise<WaitOutcome>;
  /**
   * Gives a task to a child session, and resolves with its result. The tool must be `idempotent`: when it is run again
   * after a restart, the same child goes on. A call has one child at most.
   */
  runChild(request: ChildRequest): Promise<ChildResult>;
}

/** The options that a child session overrides. It inherits all others from its parent, except `output`. */
export type ChildOptions = Partial<
  Pick<
    SessionOptions,
    "system" | "tools" | "model" | "upstream" | "output" | "maxTurns" | "maxToolCalls" | "maxRunMs" | "snapshots"
  >
>;

export interface ChildRequest extends ChildOptions {
  prompt: Message;
  /** Gives options that need opening, such as the tools of another sandbox. They are closed when the child is. */
  equip?(child: { name: string; store: Store; signal: AbortSignal }): Promise<ChildOptions & AsyncDisposable>;
}

export interface ChildResult extends RunResult {
  /** The child's name. */
  session: string;
}

export interface ApprovalRequest {
  /** As in the call's events and its tool's context. A call that is asked about again after a crash keeps it. */
  callId: string;
  name: string;
  arguments: Record<string, unknown>;
  /** Set for a call that another tool makes. */
  parentCallId?: string;
  /** Set for a call in a child session. */
  session?: string;
  /** Set if the tool is `readOnly`. */
  isReadOnly?: true;
  /** Set if the agent asks for a person's approval. Unless you refuse the call, it waits for one, also after `true`. */
  needsApproval?: true;
  /** Set when the call has waited, and someone has approved it. Refuse it only if your rules now forbid it. */
  isApproved?: true;
  /** Set beside `isApproved` if the answer was `{ always: true }`, which takes up the wait's `offer`. */
  isAlways?: true;
}

/**
 * `true` runs the call. `false`, or a string with the reason, refuses it; so does a throw. `{ wait: true }` leaves it to
 * `answer` or `answerWait`, and refuses it if a `deadline`, in milliseconds since the epoch, passes first.
 * A call that is approved there is asked about again, with `isApproved`. `{ wait: true }` then lets that answer stand.
 * `offer` names what you would allow for good. The wait then also takes the answer `{ always: true }`.
 */
export type Verdict = boolean | string | { wait: true; deadline?: number; offer?: string | undefined };

export type Approve = (call: ApprovalRequest, context: { signal: AbortSignal }) => Verdict | Promise<Verdict>;

export interface SessionModel extends Omit<ModelProfile, "api"> {
  /** Default 128,000. */
  contextWindow?: number;
  /** For one reply. Default 8,192. */
  maxOutputTokens?: number;
  price?: Price;
  /** The provider gives each reply's cost, so `maxCost` needs no price. */
  reportsCost?: boolean;
}

type FindModel = (id: string) => SessionModel | undefined | Promise<SessionModel | undefined>;

/**
 * An unknown option is ignored, with a warning. One that looks like a limit or like `approve` is refused instead, since
 * it would guard nothing.
 */
export interface SessionOptions<Output = unknown> extends SessionLimits {
  /** A session of this name in `store` is resumed. Default: a random name. */
  name?: string;
  /** Where the journal is kept. Default: in memory, which survives a runner but not the host. */
  store?: Store;
  /**
   * Whose session it is, in up to 200 characters. It is stored, and forks and children inherit it. Another owner's
   * session is refused with `name_taken`, and one that has no owner gets this one.
   */
  owner?: string | undefined;
  /** Limits on all of the owner's sessions together, in any number of processes that share the store. */
  ownerBudget?: OwnerBudget | undefined;
  /** With false, a session that has a live host is refused with `busy`. Default true: that host stops. */
  takeOver?: boolean;
  runner: Runner;
  upstream: Upstream;
  model: string | SessionModel;
  /**
   * Further models of the same upstream that the agent may name, under the same budget; or a function that finds one by
   * its id. Any other is then refused. Without this, every request goes to `model`, unless the agent's adapter says
   * `namesModels`: then any other is refused too.
   */
  models?: readonly (string | SessionModel)[] | FindModel;
  system?: string;
  /**
   * The calls of one reply run one at a time, in order. Only those of `parallel` or `readOnly` tools run side by side.
   * A call may hold 8 MiB. One whose arguments nest over 256 deep, or hold what JSON cannot, gets an error result.
   */
  tools?: readonly Tool<SessionToolContext>[];
  /** With false the model gets no `submit` tool, and its last text is the answer. Default true. */
  submit?: boolean;
  /**
   * The schema of `submit`'s answer. One that does not fit goes back to the model, and one that does is `value`. A
   * model that stops without an answer is reminded twice, and then the run ends as `error`. Refinements must be
   * synchronous. Events and `inspectSession` have the value as the model gave it, before any transform.
   */
  output?: z.ZodType<Output>;
  /** Decides on each tool call. Parallel calls are asked about at the same time. */
  approve?: Approve;
  /**
   * The tools' workspace, as `openSnapshots` gives it. What each call changes is then journalled, and can be undone.
   * The snapshots of a session and its children have the owner `session/NAME`. Release it when you delete the session.
   */
  snapshots?: Workspace;
  /** With `snapshots`: returns a label for state that they leave out, such as git's `HEAD`. A rewind gives it back. */
  readRevision?(this: void): Promise<string | undefined>;
  /** Source files for the runner, by relative path. The pi runner takes its `Agent` class from `src/agent.ts`. */
  files?: Record<string, string>;
  /** `turn` empties the transcript before each run. Default `session`. */
  conversationScope?: "session" | "turn";
  /** Whether a transcript that nears the model's window is summarised. Default true. */
  compaction?: boolean;
  /** JSON of your own, journalled and given back by `inspectSession`. Keep keys out of it. */
  metadata?: Record<string, unknown>;
  /** For tests: see `manualClock`. Default: the system's. Timeouts of the runner's connection keep real time. */
  clock?: Clock;
  /** What it takes to open the session again, as JSON. `inspectSession` gives it back. Unlike `metadata`, it is in no event. */
  storedSettings?: Record<string, unknown> | undefined;
  onEvent?(event: SessionEvent): void;
  /** Aborts the opening only. */
  signal?: AbortSignal;
}

export type ResolvedModel = ModelProfile & {
  contextWindow: number;
  maxOutputTokens: number;
  price?: Price;
  reportsCost?: boolean;
};

export interface Settings extends Omit<SessionOptions, "model" | "models" | "tools" | keyof SessionLimits> {
  model: ResolvedModel;
  /** Absent if every request goes to `model`. */
  findModel: ((id: string) => Promise<ResolvedModel | undefined>) | undefined;
  limits: Limits;
  clock: Clock;
  tools: ReadonlyMap<string, Tool<SessionToolContext>>;
  /** The tools as the model is shown them, by their own names. */
  offered: ReadonlyMap<string, OfferedTool>;
  /** Absent with `submit: false`. */
  submitTool: Tool | undefined;
  /** As they were given. A child session starts from these. */
  options: SessionOptions;
  /** About options that are ignored. */
  warnings: string[];
}

const modelSchema = modelProfileSchema.extend({
  contextWindow: z.int().min(1024).default(128_000),
  maxOutputTokens: z.int().positive().default(8192),
  reportsCost: z.boolean().optional(),
});

function withMethod(name: string, advice: string): z.ZodType {
  return z.custom((value) => typeof (value as Record<string, unknown> | undefined)?.[name] === "function", advice);
}

const partsSchema = z.object({
  runner: withMethod("start", "must be a Runner, such as commandRunner gives"),
  upstream: withMethod("call", "must be an Upstream, such as httpUpstream gives"),
  store: withMethod("openLog", "must be a Store; await the call that opens it").optional(),
  snapshots: withMethod("track", "must be what openSnapshots gives; await it").optional(),
  clock: withMethod("setTimer", "must be a Clock, such as manualClock gives").optional(),
  model: z.union([z.string(), z.looseObject({})], "must be an id, or an object with one"),
  models: z.union([z.array(z.unknown()), z.function()], "must be a list of models, or a function").optional(),
  takeOver: z.boolean().optional(),
  owner: ownerSchema.optional(),
  ownerBudget: ownerBudgetSchema.optional(),
  system: z.string().optional(),
  files: z.record(z.string(), z.string()).optional(),
  conversationScope: z.enum(["session", "turn"]).optional(),
  compaction: z.boolean().optional(),
  submit: z.boolean().optional(),
  output: withMethod("safeParse", "must be a zod schema").optional(),
});

const OPTION_NAMES = [
  ...Object.keys({ ...partsSchema.shape, ...limitsSchema.shape }),
  ...([
    "name",
    "tools",
    "approve",
    "readRevision",
    "metadata",
    "storedSettings",
    "onEvent",
    "signal",
  ] satisfies (keyof SessionOptions)[]),
];
const MODEL_FIELDS = [...Object.keys(modelSchema.shape), "price"];

export function resolveOptions(options: SessionOptions): Settings {
  parseOptions(partsSchema, options);
  const unknownLimit = describeUnknownLimit(options, Object.keys(limitsSchema.shape));
  if (unknownLimit) throw invalid(unknownLimit);
  const given = typeof options.model === "string" ? { id: options.model } : options.model;
  const limits = parseOptions(limitsSchema, options);
  const resolveModel = (one: string | SessionModel, label: string): ResolvedModel => {
    const { price, ...rest } = typeof one === "string" ? { id: one, price: undefined } : one;
    const parsed = parseOptions(modelSchema, { ...rest, api: options.upstream.api }, label);
    if ((limits.maxCost ?? options.ownerBudget?.maxCost) !== undefined && !price && !parsed.reportsCost)
      throw invalid(label === "model" ? "maxCost needs model.price" : `maxCost needs the price of "${parsed.id}"`);
    return { ...parsed, price };
  };
  const model = resolveModel(given, "model");
  const { models } = options;
  const listed = typeof models === "object" ? models.map((one) => resolveModel(one, "models")) : [];
  const findModel = async (id: string): Promise<ResolvedModel | undefined> => {
    const found = typeof models === "function" ? await models(id) : undefined;
    return found ? resolveModel(found, "models") : listed.find((one) => one.id === id);
  };
  const tools = new Map<string, Tool<SessionToolContext>>();
  for (const tool of options.tools ?? []) {
    if (tool.name === SUBMIT_TOOL.name && options.submit !== false)
      throw invalid('The tool name "submit" belongs to the session, unless submit is false');
    if (tools.has(tool.name)) throw invalid(`Two tools are named "${tool.name}"`);
    tools.set(tool.name, tool);
  }
  if (options.output && options.submit === false) throw invalid("output needs the submit tool, so leave submit out");
  const warnings = [
    ...describeUnknownOptions(options, [...OPTION_NAMES, ...fieldsBesideOptions(options)]),
    ...describeUnknownOptions(given, MODEL_FIELDS, "model."),
  ];
  const submit = options.submit === false ? undefined : submitTool(options.output);
  const toolCount = tools.size + (submit ? 1 : 0);
  const { maxTools, argumentName } = quirksOfProfile(model);
  if (toolCount > maxTools) {
    const problem = `Over ${model.api}, this model takes ${maxTools} tools at most, and the session has ${toolCount}`;
    throw invalid(`${problem}: give it fewer, or use another API, such as Responses`);
  }
  const offered = new Map(Array.from(tools, ([name, tool]) => [name, offerTool(tool, { argumentName })]));
  return {
    ...options,
    clock: options.clock ?? systemClock,
    model,
    findModel: models && findModel,
    limits,
    tools,
    offered,
    submitTool: submit,
    options,
    warnings,
  };
}
