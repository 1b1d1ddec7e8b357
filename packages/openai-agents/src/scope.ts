// The SDK has no hook that reaches an agent inside `asTool` or inside a guardrail, and a user's agents may be shared by
// many sessions. So the four methods by which it starts a run, prepares a turn and finds a model and a trace ask first
// whether they are called within a session's run. Outside one they do just what they did.
import { AsyncLocalStorage } from "node:async_hooks";
import {
  type Agent,
  type AgentInputItem,
  type AgentOutputType,
  type Model,
  NoopTrace,
  OpenAIProvider,
  Runner,
  TraceProvider,
} from "@openai/agents";
import { SandboxRuntimeManager } from "@openai/agents/sandbox";

export type AnyAgent = Agent<unknown, AgentOutputType>;

/** Each run has one, and every turn begins with it, even in a run that has no sandbox. */
export type Manager = SandboxRuntimeManager<unknown>;

export interface Turn {
  currentAgent: AnyAgent;
  turnInput: AgentInputItem[];
}

/** The SDK takes the turn's tools, handoffs, prompt and model from `executionAgent`. */
export type Prepared = Awaited<ReturnType<Manager["prepareAgent"]>>;

export interface RunScope {
  /** Around each run, the outermost too. */
  run<Result>(runner: Runner, input: unknown, start: () => Promise<Result>): Promise<Result>;
  turn(manager: Manager, turn: Turn, prepare: (turn: Turn) => Promise<Prepared>): Promise<Prepared>;
  /** For a run that the user's code starts, as a guardrail does. */
  model(name: string | undefined): Model;
  /** Without it, such a run is not traced either. */
  isTraced: boolean;
}

const scopes = new AsyncLocalStorage<{ scope: RunScope | undefined }>();
let isInstalled = false;

export async function within<Result>(scope: RunScope, run: () => Promise<Result>): Promise<Result> {
  if (!isInstalled) install();
  isInstalled = true;
  // A timer or socket that was made during the run keeps this store, but is no part of the session.
  const store: { scope: RunScope | undefined } = { scope };
  try {
    return await scopes.run(store, run);
  } finally {
    store.scope = undefined;
  }
}

export function outside<Result>(run: () => Result): Result {
  return scopes.run({ scope: undefined }, run);
}

/** Throws if the SDK lacks one of these members, which are no part of its stable API. */
export function requireMembers(owner: object, ...names: string[]): void {
  const missing = names.find((name) => !(name in owner));
  const fix = "Use the version of @openai/agents that @fairlead/openai-agents asks for";
  if (missing) throw new Error(`A session needs ${owner.constructor.name}'s ${missing}, which is missing. ${fix}`);
}

function install(): void {
  const runners = Runner.prototype as { run(this: Runner, ...given: unknown[]): Promise<unknown> };
  const managers = SandboxRuntimeManager.prototype as Manager;
  const providers = OpenAIProvider.prototype;
  const tracers = TraceProvider.prototype;
  requireMembers(managers, "prepareAgent");
  requireMembers(tracers, "createTrace");
  // oxlint-disable-next-line typescript/unbound-method -- each is called below with its `this`
  const [{ run }, { prepareAgent }, { getModel }, { createTrace }] = [runners, managers, providers, tracers];
  const present = (): RunScope | undefined => scopes.getStore()?.scope;

  runners.run = function (...given) {
    const start = (): Promise<unknown> => run.apply(this, given);
    return present()?.run(this, given[1], start) ?? start();
  };
  managers.prepareAgent = function (turn) {
    return present()?.turn(this, turn, prepareAgent.bind(this)) ?? prepareAgent.call(this, turn);
  };
  providers.getModel = async function (name) {
    return present()?.model(name) ?? getModel.call(this, name);
  };
  tracers.createTrace = function (options) {
    return present()?.isTraced === false ? new NoopTrace() : createTrace.call(this, options);
  };
}
