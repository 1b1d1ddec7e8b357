import {
  adapterOf,
  applyChanges,
  type Connection,
  FrameworkLink,
  snapshotOf,
  type ToolTraits,
} from "@fairlead/live-session/framework";
import { type AgentAdapter, type AgentFactory, SessionError } from "@fairlead/live-session/runner";
import { Agent, type AgentInputItem, type RunConfig, Runner, type StreamRunOptions } from "@openai/agents";
import { checkModel, modelsOver } from "./models.ts";
import { type Parts, type Place, runPass, userItem } from "./run.ts";
import { Sandboxes } from "./sandboxes.ts";
import type { AnyAgent } from "./scope.ts";
import { announced, hostTool } from "./tools.ts";

/** With the options of the SDK's `Runner`. Tracing, which would send the conversation to OpenAI, needs `tracingDisabled: false`. */
export interface OpenAiAgentOptions<Context = unknown>
  extends Partial<Omit<RunConfig, "modelProvider" | "sessionInputCallback">>,
    Pick<StreamRunOptions<Context>, "errorHandlers"> {
  /** What the SDK cannot say of your tools and handoffs, by their names. */
  tools?: Record<string, ToolTraits>;
  /** Makes the context, once for each runner. What is changed in it is journalled, if it is JSON, and changed again after a restart. */
  context?(this: void): Context | PromiseLike<Context>;
  /** For one run, across restarts. Default 10, as in the SDK. `null` leaves only the session's limit. */
  maxTurns?: number | null;
  /** Gets each `Runner`, for its `on`. */
  onRunner?(this: void, runner: Runner): void;
}

/** An `Agent`, whatever its context and output. */
type GivenAgent = Pick<Agent, "name" | "handoffDescription" | "resetToolChoice">;

const USAGE = "openAiAgent takes an Agent, or a function that makes one, from the same copy of @openai/agents";

/**
 * A session's agent from an `Agent`, with its handoffs and the tools that it runs itself. Models that are given by name go
 * through the session. For a `Model` of your own, give a function, and make the model's client from `connection`.
 *
 * - A handoff is journalled as a tool call, and passes `approve`. One that is refused or cut off does not take place.
 * - The calls of an `asTool` agent are journalled and approved one by one. A `run()` in a tool or guardrail uses the
 *   session's models, whichever `OpenAIProvider` it has.
 * - A message that trips an input guardrail fails its run, and is left out from then on. One that comes during a run joins
 *   it only if it passes them, and otherwise starts the next.
 * - A shell, patch or hosted MCP tool that has `onApproval` is decided by that, and no person is asked.
 * - A computer call's actions are one journalled call. If it is refused, fails or is cut off, the model gets a blank image
 *   and the reason. A computer from `create` is made anew after a restart or a wait.
 * - Making a `SandboxAgent`'s sandbox is a call named `create_sandbox`, which passes `approve`. If the client cannot go
 *   back to the sandbox after a restart or a wait, the run fails.
 */
export function openAiAgent<Context = unknown>(
  agent: GivenAgent | ((connection: Connection) => GivenAgent | PromiseLike<GivenAgent>),
  options: OpenAiAgentOptions<Context> = {},
): AgentFactory {
  if (typeof agent !== "function" && !(agent instanceof Agent)) throw new SessionError("invalid_option", USAGE);
  if (options.context !== undefined && typeof options.context !== "function")
    throw new SessionError(
      "invalid_option",
      "context must be a function that makes one, so that no two sessions share it",
    );
  return async (setup) => {
    const link = new FrameworkLink(setup, options.tools);
    const root = typeof agent === "function" ? await agent(link.connection) : agent;
    if (!(root instanceof Agent)) throw new SessionError("invalid_option", USAGE);
    const context = (await options.context?.()) ?? {};
    return adapt({ root: root as AnyAgent, context, setup, link }, options as OpenAiAgentOptions);
  };
}

function adapt(given: Pick<Parts, "root" | "context" | "setup" | "link">, options: OpenAiAgentOptions): AgentAdapter {
  const { root, context, setup, link } = given;
  const { tools: _tools, context: _context, maxTurns = 10, errorHandlers, onRunner, ...config } = options;
  const model = modelsOver(link.connection, setup.model);
  const shared = {
    model: config.model ?? setup.model.id,
    modelProvider: { getModel: model },
    tracingDisabled: config.tracingDisabled ?? true,
  };
  const runner = new Runner({ ...config, ...shared });
  runner.on("agent_handoff", () => link.endTurn());
  runner.on("agent_tool_start", (_run, _agent, tool) => {
    link.endTurn();
    if (!announced.has(tool)) throw new Error(`A session cannot journal the tool "${tool.name}", which no Agent lists`);
  });
  onRunner?.(runner);
  const kept: Parts["kept"] = { items: [], place: { turns: 0 } };
  const sandboxes = new Sandboxes(setup, config.sandbox?.client);
  const hostTools = link.tools.map((spec) => hostTool(spec, setup));
  const initialContext = snapshotOf(context);
  const parts: Parts = { ...given, runner, maxTurns, errorHandlers, initialContext, hostTools, sandboxes, model, kept };

  return adapterOf(setup, {
    messages: () => kept.items as { role?: unknown }[],
    add(message) {
      kept.items = [...kept.items, userItem(message)];
      kept.place = { turns: 0, context: kept.place.context };
    },
    replace: (text) => void (kept.items = [userItem({ text })]),
    run: (pass) => runPass(parts, pass),
    async ask(prompt) {
      await checkModel(link, root.model || config.model);
      return (
        (await new Runner(shared).run(new Agent({ name: "Summary", model: root.model }), prompt)).finalOutput ?? ""
      );
    },
    end(unseen) {
      kept.items = kept.items.slice(0, kept.items.length - unseen);
      sandboxes.end();
    },
    release: (values) => sandboxes.release(values),
    close: () => sandboxes.close(),
    transcript: () => [...kept.items, kept.place],
    restore(entries) {
      kept.items = entries.slice(0, -1) as AgentInputItem[];
      kept.place = (entries.at(-1) as Place | undefined) ?? { turns: 0 };
      applyChanges(context, kept.place.context ?? []);
      return typeof kept.place.turns === "number";
    },
  });
}
