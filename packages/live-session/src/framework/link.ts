import { AsyncLocalStorage } from "node:async_hooks";
import { isPlain, messageOf } from "@fairlead/internals";
import type { ModelRequest } from "@fairlead/llm-sse-bridge";
import { z } from "zod";
import { parseOptions } from "../errors.ts";
import type { AgentSetup, OwnCall, OwnCallContext, OwnResult } from "../runner/adapter.ts";
import { fetchOfAdditions } from "../runner/short-cut.ts";
import { type CallScope, callScopes } from "./current-call.ts";
import { catchingProbes, reaches } from "./probe.ts";
import { applyChanges, changesSince, snapshotOf, toJson } from "./state.ts";

/**
 * The way to the session's models, in the words of the providers' clients. It holds no real key or address. Every call
 * through it is paid from the session's budget, also one from a tool, a guardrail or a callback.
 *
 * To check that an agent's model object was made from it, each is called once with the prompt `.`. Middleware sees that
 * call, but it is aborted before it is sent. A client that your own code calls directly is not checked.
 */
export interface Connection {
  baseURL: string;
  apiKey: string;
  fetch: typeof fetch;
}

/** What a framework's tool cannot say of itself. Each means what it does in a session's `Tool`. */
export interface ToolTraits {
  readOnly?: boolean;
  /** It may run again after a crash, under the same `idempotencyKey`. A tool needs this, or `readOnly`, to `waitFor`. */
  idempotent?: boolean;
  /** The paths in the workspace that a call may change. An undo then takes them back without asking. */
  writes?(input: Record<string, unknown>): string[];
}

export interface FrameworkCall extends Pick<OwnCall, "name" | "id" | "readOnly" | "needsApproval" | "delegates"> {
  input: unknown;
  /** An object that the tool may change. A call that is not run again makes the same changes to it. */
  context?: unknown;
}

/** `told` is the session's word to the model on a call that was refused or cut off, or whose result was too large. */
export type Outcome = { output: unknown } | { told: string };

const FOREIGN_MODEL = "The agent's model does not go through this session: make it from the connection, with its fetch";

const HOSTED_APPROVED = "Approved. The provider makes this call only if the model is asked to go on";

const loops = new AsyncLocalStorage<object | undefined>();

const traitsSchema = z.record(
  z.string(),
  z.strictObject({ readOnly: z.boolean(), idempotent: z.boolean(), writes: z.function() }).partial(),
);

/** Stored beside a result's text, to say how that is read. */
const formSchema = z.object({
  form: z.enum(["text", "json", "nothing", "thrown"]),
  changes: z.array(z.object({ path: z.array(z.string()), value: z.unknown().optional() })).default([]),
});

/** Joins one agent of a framework to its session: the way to the model, and the running of the agent's own tools. */
export class FrameworkLink {
  readonly connection: Connection;
  /** The host's tools. The agent ends its runs in its own way, so it gets `submit` only if the session needs that. */
  readonly tools: AgentSetup["tools"];
  readonly #setup: AgentSetup;
  readonly #traits: Map<string, ToolTraits>;
  readonly #checked = new WeakSet<object>();
  #isInTurn = false;
  #hasAsked = true;

  constructor(setup: AgentSetup, traits: Record<string, ToolTraits> = {}) {
    parseOptions(traitsSchema, traits, "tools");
    this.#setup = setup;
    this.#traits = new Map(Object.entries(traits));
    this.tools = setup.tools.filter(({ endsRun, isRequired }) => !endsRun || isRequired);
    const { upstream, baseUrl, token } = setup.endpoint;
    const call: typeof upstream.call = (request, options) =>
      upstream.call({ ...request, purpose: this.#purpose() }, options);
    // The frameworks' clients take the version as part of the address, whichever the API.
    this.connection = {
      baseURL: new URL("/v1", baseUrl).href,
      apiKey: token,
      fetch: catchingProbes(this, fetchOfAdditions({ ...upstream, call })),
    };
  }

  /** Whether the code that asks is the agent's own loop, and not a tool, a guardrail or the like. */
  get isInLoop(): boolean {
    return loops.getStore() === this && !this.#call;
  }

  /** The session's id for the tool call that the asking code is in. */
  get callId(): string | undefined {
    return this.#call?.context.callId;
  }

  /** Runs `work` as the agent's own loop, or as something beside it. Only the loop's model calls can be turns. */
  runAs<Result>(role: "loop" | "aside", work: () => Result): Result {
    return loops.run(role === "loop" ? this : undefined, work);
  }

  /** The agent is about to ask for its next reply. A model call outside a turn is one on the side. */
  beginTurn(): void {
    [this.#isInTurn, this.#hasAsked] = [true, false];
  }

  /** Throws if the reply did not come through the session, which could then neither replay it nor count its cost. */
  endTurn(): void {
    this.#isInTurn = false;
    if (!this.#hasAsked) throw new Error(FOREIGN_MODEL);
  }

  /**
   * Rejects unless the model was made from this link's connection. `ask` must call it with the signal, and with nothing of
   * the conversation. That request is never sent.
   */
  async checkModel(model: object, ask: (signal: AbortSignal) => PromiseLike<unknown>): Promise<void> {
    if (!this.#checked.has(model) && !(await reaches(this, ask))) throw new Error(FOREIGN_MODEL);
    this.#checked.add(model);
  }

  /** Throws if the agent has a tool with the name of one of the host's. */
  checkNames(names: readonly string[]): void {
    const clash = this.tools.find(({ name }) => names.includes(name));
    if (clash) throw new Error(`The agent and the session both have a tool named "${clash.name}"`);
  }

  /** Runs a tool of the agent's once, and rejects if the tool did. After a restart its output comes back as JSON. */
  async run(call: FrameworkCall, execute: (context: OwnCallContext) => unknown): Promise<Outcome> {
    const { input, context: given, ...own } = call;
    const context = typeof given === "object" && given !== null ? given : {};
    const traits = this.#traits.get(call.name);
    const fields = fieldsOf(input);
    let ran: { output: unknown } | { error: unknown } | undefined;

    const work = async (reach: OwnCallContext): Promise<OwnResult> => {
      const scope: CallScope = { link: this, context: reach, delegates: call.delegates ?? false, isOver: false };
      const before = snapshotOf(context);
      try {
        ran = { output: await callScopes.run(scope, () => execute(reach)) };
      } catch (error) {
        ran = { error };
      }
      scope.isOver = true;
      const [form, content] = "error" in ran ? ["thrown", messageOf(ran.error)] : describe(ran.output);
      const changes = changesSince(before, context);
      return { content, isError: form === "thrown", value: { form, ...(changes.length > 0 && { changes }) } };
    };
    const { content, value } = await this.#setup.runTool(
      {
        ...own,
        arguments: fields,
        readOnly: traits?.readOnly ?? call.readOnly,
        // A sub-agent that is run again gets the first outcomes of its own calls.
        idempotent: traits?.idempotent ?? call.delegates,
        writes: traits?.writes?.(fields) ?? (call.delegates ? [] : undefined),
      },
      work,
    );

    const { form, changes = [] } = formSchema.safeParse(value).data ?? {};
    if (!form) return { told: content };
    if (!ran) applyChanges(context, changes);
    if (form === "thrown") throw ran && "error" in ran ? ran.error : new Error(content);
    if (ran && "output" in ran) return ran;
    return { output: form === "json" ? JSON.parse(content) : form === "text" ? content : undefined };
  }

  /**
   * For a call that the provider will make once it is approved. Gives the reason for a refusal, or undefined. With
   * `decide`, which answers likewise, no person is asked.
   */
  async approveHosted(
    { id, name, input }: FrameworkCall,
    decide?: () => Promise<string | undefined>,
  ): Promise<string | undefined> {
    const call = { id, name, arguments: fieldsOf(input), needsApproval: !decide, idempotent: true, writes: [] };
    const { content, isError } = await this.#setup.runTool(call, async () => {
      const refusal = await decide?.();
      return { content: refusal ?? HOSTED_APPROVED, isError: refusal !== undefined };
    });
    return isError ? content : undefined;
  }

  get #call(): CallScope | undefined {
    const scope = callScopes.getStore();
    return scope?.link === this && !scope.isOver ? scope : undefined;
  }

  #purpose(): ModelRequest["purpose"] {
    if (!this.#isInTurn || !this.isInLoop) return this.#call?.delegates ? "subagent" : "side";
    this.#hasAsked = true;
    return undefined;
  }
}

function fieldsOf(input: unknown): Record<string, unknown> {
  const json = toJson(input);
  return isPlain(json) ? json : { input: json };
}

function describe(output: unknown): [form: string, content: string] {
  if (typeof output === "string") return ["text", output];
  try {
    const json = toJson(output);
    return json === undefined ? ["nothing", ""] : ["json", JSON.stringify(json)];
  } catch (error) {
    return ["thrown", `The tool ran, but its result cannot be written as JSON: ${messageOf(error)}`];
  }
}
