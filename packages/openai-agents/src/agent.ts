import {
  applyChanges,
  type Change,
  type Connection,
  changesSince,
  FrameworkLink,
  snapshotOf,
  type ToolTraits,
  toJson,
  withinWindow,
} from "@fairlead/live-session/framework";
import {
  type AgentAdapter,
  type AgentFactory,
  type AgentMessage,
  type AgentSetup,
  SessionError,
} from "@fairlead/live-session/runner";
import {
  Agent,
  type AgentInputItem,
  InputGuardrailTripwireTriggered,
  OutputGuardrailTripwireTriggered,
  type RunConfig,
  RunContext,
  Runner,
  RunState,
  type StreamRunOptions,
  type Tool,
} from "@openai/agents";
import { checkModel, modelsOver } from "./models.ts";
import { type AnyAgent, mismatch, type RunScope, within } from "./scope.ts";
import { announced, hostTool, ownHandoff, ownTool } from "./tools.ts";

/** With the options of the SDK's `Runner`. Tracing, which would send the conversation to OpenAI, needs `tracingDisabled: false`. */
export interface OpenAiAgentOptions<Context = unknown>
  extends Partial<Omit<RunConfig, "modelProvider" | "sandbox" | "sessionInputCallback">>,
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

/** The last entry of a transcript. The others are the SDK's own items. */
interface Place {
  /** The turns that the run has had, and the agent whose turn is next. Both begin again at each message. */
  turns: number;
  agent?: string;
  /** The agents that have used a tool, which resets their `toolChoice`. */
  toolUsers?: string[];
  context?: Change[];
  /** For the next turn's prompt. */
  notices?: string[];
}

/** The private fields by which a run is put back where it was. */
const STATE_FIELDS = ["_currentTurn", "_currentAgent", "_initialInputGuardrailsCompleted", "_toolUseTracker"] as const;

const USAGE = "openAiAgent takes an Agent, or a function that makes one, from the same copy of @openai/agents";
const HOSTED = "which the provider runs: connect its server through mcpServers, or give it onApproval";

/**
 * A session's agent from an `Agent`, with its handoffs and the tools that it runs itself. Models that are given by name go
 * through the session. For a `Model` of your own, give a function, and make the model's client from `connection`.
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

interface Parts {
  root: AnyAgent;
  context: object;
  setup: AgentSetup;
  link: FrameworkLink;
}

function adapt({ root, context, setup, link }: Parts, options: OpenAiAgentOptions): AgentAdapter {
  const { tools: _tools, context: _context, maxTurns = 10, errorHandlers, onRunner, ...config } = options;
  const getModel = modelsOver(link.connection, setup.model);
  const runner = new Runner({
    model: setup.model.id,
    ...config,
    tracingDisabled: config.tracingDisabled ?? true,
    modelProvider: { getModel },
  });
  let isPrompted = false;
  const endTurn = (): void => {
    // No turn would be counted, and no step kept.
    if (!isPrompted) throw mismatch("Agent.prototype.getSystemPrompt, which was not called");
    link.endTurn();
  };
  runner.on("agent_handoff", endTurn);
  runner.on("agent_tool_start", (_run, _agent, tool) => {
    endTurn();
    if (!announced.has(tool)) throw new Error(`A session cannot journal the tool "${tool.name}", which no Agent lists`);
  });
  onRunner?.(runner);
  const hostTools = link.tools.map((spec) => hostTool(spec, setup));
  const initialContext = snapshotOf(context);
  let items: AgentInputItem[] = [];
  let place: Place = { turns: 0 };
  let answer: string | undefined;
  let running = new AbortController();

  async function run(): Promise<void> {
    const controller = (running = new AbortController());
    const { signal } = controller;
    const team = teamOf(root);
    // The SDK's own error would ask for the `sandbox` option.
    const boxed = [...team.values()].find((member) => "runtimeManifest" in member);
    if (boxed)
      throw new Error(`A session cannot run the SandboxAgent "${boxed.name}": use an Agent with the session's tools`);
    const agentNamed = (name: string): AnyAgent => {
      const found = team.get(name);
      if (!found) throw new Error(`The run was with the agent "${name}", to which no handoff leads now`);
      return found;
    };
    const state = new RunState(new RunContext(context), items, place.agent ? agentNamed(place.agent) : root, maxTurns);
    const missing = STATE_FIELDS.find((field) => !(field in state));
    if (missing) throw mismatch(`RunState's ${missing}, which is missing`);
    isPrompted = false;
    state._currentTurn = place.turns;
    // A second turn begins only once they have passed.
    state._initialInputGuardrailsCompleted = place.turns > 0;
    for (const name of place.toolUsers ?? [])
      state._toolUseTracker.addToolUse(agentNamed(name), [], { allowEmpty: true });

    const notices = new Map([[state._currentAgent as AnyAgent, place.notices]]);
    /** The SDK keeps a computer for as long as its tool stays the same object. */
    const computers = new Map<AnyAgent, Tool>();
    const equip = (agent: AnyAgent, tool: Tool): Tool => {
      const tell = (notice: string): unknown => notices.set(agent, [...(notices.get(agent) ?? []), notice]);
      if (tool.type !== "computer") return ownTool(tool, link, tell);
      const own = computers.get(agent) ?? ownTool(tool, link, tell);
      computers.set(agent, own);
      return own;
    };
    const keep = (turns: number): void => {
      const names = [...team].filter(([, member]) => state._toolUseTracker.hasUsedTools(member)).map(([name]) => name);
      const active = [...team].find(([, member]) => member === state._currentAgent)?.[0] ?? state._currentAgent.name;
      items = state.history;
      place = { turns, agent: active, toolUsers: names, context: changesSince(initialContext, context) };
    };
    const isMain = (agent: AnyAgent): boolean => agent === state._currentAgent && link.isInLoop;
    // The SDK would hide an inner agent's error in its tool's result.
    const check = (model: AnyAgent["model"] | undefined): Promise<void> =>
      checkModel(link, model).catch((error: unknown) => {
        controller.abort(error);
        throw error;
      });
    const scope: RunScope = {
      run: (by, start) => check(by.config.model).then(() => link.runAs(by === runner ? "loop" : "aside", start)),
      tools(agent, tools) {
        const own = tools.map((tool) => equip(agent, tool));
        if (!isMain(agent)) return own;
        link.checkNames(tools.map(({ name }) => name));
        return [...own, ...hostTools];
      },
      handoffs: (agent, handoffs) => {
        const filter = isMain(agent) ? config.handoffInputFilter : undefined;
        return handoffs.map((handoff) => ownHandoff(handoff, { from: agent, link, agentNamed, filter }));
      },
      async prompt(agent, prompt) {
        await check(agent.model);
        const told = notices.get(agent);
        notices.delete(agent);
        if (isMain(agent)) {
          isPrompted = true;
          keep(state._currentTurn - 1);
          if (told) place.notices = told;
          link.beginTurn();
        }
        return [prompt, isMain(agent) && setup.system, ...(told ?? [])].filter(Boolean).join("\n\n") || undefined;
      },
      model: getModel,
      isTraced: !runner.config.tracingDisabled,
    };

    try {
      await within(scope, async () => {
        const result = await runner.run(root, state as RunState<unknown, AnyAgent>, {
          stream: true,
          signal,
          maxTurns,
          errorHandlers,
        });
        // Events that no one reads would pile up.
        for await (const _event of result);
        await result.completed;
        signal.throwIfAborted();
        const [asked] = result.interruptions;
        if (asked) throw new Error(`A session cannot ask for the approval of "${asked.name}", ${HOSTED}`);
        if (result.rawResponses.length > 0) endTurn();
        keep(0);
        const output: unknown = result.finalOutput;
        answer = typeof output === "string" ? output : JSON.stringify(toJson(output));
      });
    } catch (error) {
      // The message would trip the guardrail again at every later run.
      if (error instanceof InputGuardrailTripwireTriggered) items = items.slice(0, -1);
      // The answer would otherwise be the last reply, which is the very text that was blocked.
      if (error instanceof InputGuardrailTripwireTriggered || error instanceof OutputGuardrailTripwireTriggered)
        answer = "";
      // The last turn is dropped, but its tools have run.
      place = { ...place, context: changesSince(initialContext, context) };
      throw error;
    }
  }

  const runs = withinWindow(setup, {
    messages: () => items as { role?: unknown }[],
    add(message) {
      items = [...items, userItem(message)];
      place = { turns: 0, context: place.context };
    },
    replace: (text) => void (items = [userItem({ text })]),
    run,
    async ask(prompt) {
      await checkModel(link, root.model || config.model);
      const writer = new Agent({ name: "Summary", model: root.model });
      const { model, modelProvider, tracingDisabled } = runner.config;
      return (await new Runner({ model, modelProvider, tracingDisabled }).run(writer, prompt)).finalOutput ?? "";
    },
  });
  return {
    ...runs,
    announcesCalls: true,
    namesModels: true,
    abort: () => running.abort(),
    answer() {
      // A run that is stopped before it begins must not give the last run's answer.
      const given = answer;
      answer = undefined;
      return given;
    },
    transcript: () => [...items, place],
    restore(entries) {
      place = (entries.at(-1) as Place | undefined) ?? { turns: 0 };
      if (typeof place.turns !== "number")
        throw new Error("This session's conversation is that of another kind of agent");
      items = entries.slice(0, -1) as AgentInputItem[];
      applyChanges(context, place.context ?? []);
    },
  };
}

/** The agents that handoffs lead to, by name. Of several with one name, the later ones get a mark each. */
function teamOf(root: AnyAgent): Map<string, AnyAgent> {
  const members = new Set([root]);
  const team = new Map<string, AnyAgent>();
  for (const member of members) {
    let { name } = member;
    while (team.has(name)) name += "'";
    team.set(name, member);
    for (const next of member.handoffs) members.add((next instanceof Agent ? next : next.agent) as AnyAgent);
  }
  return team;
}

function userItem({ text, parts }: AgentMessage): AgentInputItem {
  const content = parts?.map((part) =>
    part.type === "text"
      ? ({ type: "input_text", text: part.text } as const)
      : ({ type: "input_image", image: `data:${part.mimeType};base64,${part.data}` } as const),
  );
  return { role: "user", content: content ?? text };
}
