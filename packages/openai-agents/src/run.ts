// One pass of the SDK's own loop, from where the transcript ends.
import { type Change, changesSince, type FrameworkLink, type Pass } from "@fairlead/live-session/framework";
import type { AgentMessage, AgentSetup } from "@fairlead/live-session/runner";
import {
  Agent,
  type AgentInputItem,
  InputGuardrailTripwireTriggered,
  OutputGuardrailTripwireTriggered,
  RunContext,
  RunInputItem,
  type Runner,
  RunState,
  type StreamRunOptions,
  type Tool,
} from "@openai/agents";
import { checkModel } from "./models.ts";
import type { Sandboxes } from "./sandboxes.ts";
import { type AnyAgent, type Manager, type RunScope, requireMembers, within } from "./scope.ts";
import { ownHandoff, ownTool } from "./tools.ts";

/** The last entry of a transcript. The others are the SDK's own items. */
export interface Place {
  /** The turns that the run has had, and the agent whose turn is next. Both begin again at each message. */
  turns: number;
  agent?: string;
  /** The agents that have used a tool, which resets their `toolChoice`. */
  toolUsers?: string[];
  context?: Change[];
  /** For the next turn's prompt. */
  notices?: string[];
}

export interface Parts extends Pick<StreamRunOptions<unknown>, "errorHandlers"> {
  root: AnyAgent;
  runner: Runner;
  maxTurns: number | null;
  context: object;
  initialContext: Record<string, unknown>;
  setup: AgentSetup;
  link: FrameworkLink;
  hostTools: Tool[];
  sandboxes: Sandboxes;
  model: RunScope["model"];
  /** Changed in place, and only when nothing but a model call can follow. */
  kept: { items: AgentInputItem[]; place: Place };
}

type State = RunState<unknown, AnyAgent>;

export async function runPass(parts: Parts, pass: Pass): Promise<void> {
  const { root, runner, maxTurns, errorHandlers, context, initialContext, setup, link, kept } = parts;
  const stop = new AbortController();
  const signal = AbortSignal.any([pass.signal, stop.signal]);
  const team = teamOf(root);
  const agentNamed = (name: string): AnyAgent => {
    const found = team.get(name);
    if (!found) throw new Error(`The run was with the agent "${name}", to which no handoff leads now`);
    return found;
  };
  const state = stateAt(parts, agentNamed);
  const notices = new Map([[state._currentAgent, kept.place.notices]]);
  /** The SDK keeps a computer for as long as its tool stays the same object. */
  const computers = new Map<AnyAgent, Tool>();
  /** The SDK's runs within this one, by the tool call that made them. */
  const inner = new Map<Manager, string | undefined>();
  let isSteerable = true;

  const keep = (items: AgentInputItem[], turns: number): void => {
    const { _currentAgent: active, _toolUseTracker: tracker } = state;
    const namesOf = (fits: (member: AnyAgent) => boolean): string[] =>
      [...team].flatMap(([name, member]) => (fits(member) ? name : []));
    const [agent = active.name] = namesOf((member) => member === active);
    const toolUsers = namesOf((member) => tracker.hasUsedTools(member));
    kept.items = items;
    kept.place = {
      turns,
      agent,
      toolUsers,
      notices: notices.get(active),
      context: changesSince(initialContext, context),
    };
  };

  /** A steer that would trip a guardrail is left to start the next run, and to fail only that. */
  async function steersToTake(): Promise<AgentInputItem[]> {
    // In the first turn the opening message may yet be taken back.
    if (!isSteerable || pass.steers.length === 0 || state._currentTurn === 1) return [];
    const input = pass.steers.map(userItem);
    const asked = { agent: root as Agent, input: [...state.history, ...input], context: state._context };
    const guardrails = [...(runner.config.inputGuardrails ?? []), ...root.inputGuardrails];
    const settled = await link.runAs("aside", () =>
      Promise.allSettled(guardrails.map(async (one) => one.execute(asked))),
    );
    isSteerable = settled.every((one) => one.status === "fulfilled" && !one.value.tripwireTriggered);
    return isSteerable ? input : [];
  }

  const equip = (agent: AnyAgent, tool: Tool): Tool => {
    const tell = (notice: string): unknown => notices.set(agent, [...(notices.get(agent) ?? []), notice]);
    if (tool.type !== "computer") return ownTool(tool, link, tell);
    const own = computers.get(agent) ?? ownTool(tool, link, tell);
    computers.set(agent, own);
    return own;
  };

  const ownerOf = (manager: Manager): string | undefined => {
    if (link.isInLoop) return "run";
    if (!inner.has(manager)) inner.set(manager, link.callId);
    const callId = inner.get(manager);
    const siblings = [...inner.keys()].filter((other) => inner.get(other) === callId);
    return callId && `${callId}/${siblings.indexOf(manager)}`;
  };

  // The SDK would hide an inner agent's error in its tool's result.
  const check = (model: AnyAgent["model"] | undefined): Promise<void> =>
    checkModel(link, model).catch((error: unknown) => {
      stop.abort(error);
      throw error;
    });

  const scope: RunScope = {
    run: (by, input, start) => check(by.config.model).then(() => link.runAs(input === state ? "loop" : "aside", start)),
    async turn(manager, turn, prepareTurn) {
      const [{ currentAgent: agent }, isMain, owner] = [turn, link.isInLoop, ownerOf(manager)];
      await check(agent.model);
      const steers = isMain ? await steersToTake() : [];
      const turnInput = [...turn.turnInput, ...steers];
      const prepare = (): ReturnType<typeof prepareTurn> => prepareTurn({ ...turn, turnInput });
      const prepared = await (owner ? parts.sandboxes.prepare({ manager, agent, owner, signal, prepare }) : prepare());
      const { executionAgent: given } = prepared;
      if (isMain) {
        signal.throwIfAborted();
        for (const steer of steers) state._generatedItems.push(new RunInputItem(steer, agent));
        keep(turnInput, state._currentTurn - 1);
        pass.take(steers.length);
      }
      const executionAgent = overriding(given, {
        async getAllTools(...rest) {
          const own = (await given.getAllTools(...rest)).map((tool) => equip(agent, tool));
          if (!isMain) return own;
          link.checkNames(own.map(({ name }) => name));
          return [...own, ...parts.hostTools];
        },
        async getEnabledHandoffs(runContext) {
          const filter = isMain ? runner.config.handoffInputFilter : undefined;
          const handoffs = await given.getEnabledHandoffs(runContext);
          return handoffs.map((handoff) => ownHandoff(handoff, { from: agent, link, agentNamed, filter }));
        },
        // The last of these that is called before the model.
        async getSystemPrompt(runContext) {
          const texts = [await given.getSystemPrompt(runContext), isMain && setup.system, notices.get(agent)];
          notices.delete(agent);
          if (isMain) link.beginTurn();
          return texts.flat().filter(Boolean).join("\n\n") || undefined;
        },
      });
      return { ...prepared, executionAgent };
    },
    model: parts.model,
    isTraced: !runner.config.tracingDisabled,
  };

  try {
    await within(scope, async () => {
      const result = await runner.run(root, state, { stream: true, signal, maxTurns, errorHandlers });
      // Events that no one reads would pile up.
      for await (const _event of result);
      await result.completed;
      signal.throwIfAborted();
      if (result.rawResponses.length > 0) link.endTurn();
      keep(state.history, 0);
      pass.answer(result.finalOutput);
    });
  } catch (error) {
    // The message would trip the guardrail again at every later run.
    if (error instanceof InputGuardrailTripwireTriggered) kept.items = kept.items.slice(0, -1);
    // The answer would otherwise be the last reply, which is the very text that was blocked.
    if (error instanceof InputGuardrailTripwireTriggered || error instanceof OutputGuardrailTripwireTriggered)
      pass.answer("");
    // The last turn is dropped, but its tools have run.
    kept.place = { ...kept.place, context: changesSince(initialContext, context) };
    throw error;
  }
}

export function userItem({ text, parts }: AgentMessage): AgentInputItem {
  const content = parts?.map((part) =>
    part.type === "text"
      ? ({ type: "input_text", text: part.text } as const)
      : ({ type: "input_image", image: `data:${part.mimeType};base64,${part.data}` } as const),
  );
  return { role: "user", content: content ?? text };
}

/** Puts a run back where it was. */
function stateAt({ root, context, maxTurns, kept }: Parts, agentNamed: (name: string) => AnyAgent): State {
  const { agent, turns, toolUsers = [] } = kept.place;
  const state: State = new RunState(
    new RunContext<unknown>(context),
    kept.items,
    agent ? agentNamed(agent) : root,
    maxTurns,
  );
  requireMembers(state, "_currentTurn", "_currentAgent", "_initialInputGuardrailsCompleted", "_toolUseTracker");
  state._currentTurn = turns;
  // A second turn begins only once they have passed.
  state._initialInputGuardrailsCompleted = turns > 0;
  for (const name of toolUsers) state._toolUseTracker.addToolUse(agentNamed(name), [], { allowEmpty: true });
  return state;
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

/** A view of the agent. Its other methods get the agent itself as `this`, since a subclass may have private fields. */
function overriding(agent: AnyAgent, methods: Partial<AnyAgent>): AnyAgent {
  return new Proxy(agent, {
    get(_agent, key: keyof AnyAgent): unknown {
      const value: unknown = methods[key] ?? agent[key];
      return typeof value === "function" ? value.bind(agent) : value;
    },
  });
}
