// The SDK has no hook that reaches an agent inside `asTool` or inside a guardrail, and a user's agents may be shared by
// many sessions. So the few methods by which it runs an agent and finds its tools, prompt, model and trace ask first whether they are
// called within a session's run. Outside one they do just what they did.
import { AsyncLocalStorage } from "node:async_hooks";
import {
  Agent,
  type Handoff,
  type Model,
  NoopTrace,
  OpenAIProvider,
  Runner,
  type Tool,
  TraceProvider,
} from "@openai/agents";

export type AnyAgent = Agent<unknown, Agent["outputType"]>;

export interface RunScope {
  /** Around each run, the outermost too. */
  run<Result>(runner: Runner, start: () => Promise<Result>): Promise<Result>;
  tools(agent: AnyAgent, tools: Tool[]): Tool[];
  handoffs(agent: AnyAgent, handoffs: Handoff[]): Handoff[];
  /** The last of these that is called before a turn's model call. */
  prompt(agent: AnyAgent, prompt: string | undefined): Promise<string | undefined>;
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

export function mismatch(need: string): Error {
  return new Error(`A session needs ${need}. Use the version of @openai/agents that @fairlead/openai-agents asks for`);
}

function install(): void {
  const agents = Agent.prototype as AnyAgent;
  const runners = Runner.prototype as { run(this: Runner, ...given: never[]): Promise<unknown> };
  const providers = OpenAIProvider.prototype;
  const tracers = TraceProvider.prototype;
  const present = (): RunScope | undefined => scopes.getStore()?.scope;
  // oxlint-disable typescript/unbound-method -- each is called below with its `this`
  const { getAllTools, getEnabledHandoffs, getSystemPrompt } = agents;
  const { run } = runners;
  const { getModel } = providers;
  const { createTrace } = tracers;
  // oxlint-enable typescript/unbound-method
  for (const [name, method] of Object.entries({
    getAllTools,
    getEnabledHandoffs,
    getSystemPrompt,
    run,
    getModel,
    createTrace,
  }))
    if (typeof method !== "function") throw mismatch(`the method ${name}, which is missing`);

  agents.getAllTools = async function (context, ...rest) {
    const tools = await getAllTools.call(this, context, ...rest);
    return present()?.tools(this, tools) ?? tools;
  };
  agents.getEnabledHandoffs = async function (context) {
    const handoffs = (await getEnabledHandoffs.call(this, context)) as Handoff[];
    return present()?.handoffs(this, handoffs) ?? handoffs;
  };
  agents.getSystemPrompt = async function (context) {
    const prompt = await getSystemPrompt.call(this, context);
    return (await present()?.prompt(this, prompt)) ?? prompt;
  };
  runners.run = function (...given) {
    const start = (): Promise<unknown> => run.apply(this, given);
    return present()?.run(this, start) ?? start();
  };
  providers.getModel = async function (name) {
    return present()?.model(name) ?? getModel.call(this, name);
  };
  tracers.createTrace = function (options) {
    return present()?.isTraced === false ? new NoopTrace() : createTrace.call(this, options);
  };
}
