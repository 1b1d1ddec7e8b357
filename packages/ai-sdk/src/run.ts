// One pass of the agent's own loop, from where its transcript ends.
import { isPlain, isSameJson } from "@fairlead/internals";
import {
  applyChanges,
  changesSince,
  type FrameworkLink,
  type Pass,
  snapshotOf,
  toJson,
} from "@fairlead/live-session/framework";
import type { AgentSetup } from "@fairlead/live-session/runner";
import {
  type Instructions,
  isStepCount,
  type LanguageModel,
  type LanguageModelMiddleware,
  type LanguageModelUsage,
  type Output,
  type PrepareStepFunction,
  ToolLoopAgent,
  type ToolLoopAgentSettings,
  type ToolSet,
  wrapLanguageModel,
} from "ai";
import { withFailuresInForm } from "./built-in-tools.ts";
import {
  type Carried,
  type Entry,
  editOf,
  messagesOf,
  progressOf,
  recordOf,
  type Step,
  userMessage,
} from "./conversation.ts";
import { answerHosted, hostedRequestsOf, NEEDS_STORE } from "./hosted-tools.ts";
import { equip } from "./tools.ts";

type Context = Record<string, unknown>;
export type Settings = ToolLoopAgentSettings<unknown, ToolSet, Context, Output.Output>;

type Prepared = Awaited<ReturnType<NonNullable<Settings["prepareCall"]>>>;

export interface Parts {
  settings: Settings;
  options: unknown;
  setup: AgentSetup;
  link: FrameworkLink;
  /** Added to in place, and only when nothing but a model call can follow. */
  entries: Entry[];
  resolve(this: void, model: LanguageModel): Promise<Exclude<LanguageModel, string>>;
}

/** The default of a `ToolLoopAgent`. */
const MAX_STEPS = 20;

/** Rejects if the loop failed, and leaves that step out of `entries`. */
export async function runPass(parts: Parts, pass: Pass): Promise<void> {
  const { settings, options, setup, link, entries, resolve } = parts;
  const { signal } = pass;
  const earlier = progressOf(entries);
  const stop = new AbortController();
  const marked = new Set<string>();
  let failure: { error: unknown } | undefined;
  let [edit, finished]: [Entry["edit"]?, Entry?] = [];
  let [carried, recorded]: [Carried, Carried] = [{ ...earlier.carried }, earlier.carried];
  let [initialContexts, stepNumber]: [Context, number] = [{}, 0];
  let isUnstored = false;
  const fail = (error: unknown): void => stop.abort((failure ??= { error }).error);
  let [stopWhen, goesOn]: [Settings["stopWhen"], boolean] = [undefined, false];
  /** If the model is to be asked again, the step's entry gets the answers that the provider waits for. Gives those. */
  const commit = async (isAskedAgain: boolean): Promise<Entry["messages"]> => {
    if (!finished) return [];
    const answers = isAskedAgain && finished.step ? await answerHosted(finished.step, link) : [];
    entries.push(Object.freeze({ ...finished, messages: [...finished.messages, ...answers] }));
    finished = undefined;
    return answers;
  };

  const asTurn: LanguageModelMiddleware = {
    transformParams: ({ params }) => Promise.resolve(withFailuresInForm(params)),
    wrapStream({ doStream, params: { providerOptions: { openai, azure } = {} } }) {
      isUnstored = (azure ?? openai)?.store === false;
      link.beginTurn();
      return link.runAs("loop", doStream);
    },
  };

  const prepareWith =
    (prepare: PrepareStepFunction<ToolSet, Context> | undefined): PrepareStepFunction<ToolSet, Context> =>
    async (given) => {
      const answers = await commit(true);
      // Providers reuse their ids.
      marked.clear();
      let { runtimeContext, toolsContext } = given;
      if (given.stepNumber === 0) {
        initialContexts = snapshotOf({ runtimeContext, toolsContext });
        if (carried.contexts) {
          const restored = snapshotOf(initialContexts);
          applyChanges(restored, carried.contexts);
          ({ runtimeContext, toolsContext } = restored as typeof given);
        }
        // This is the loop's own list, so its stop conditions, step numbers and callbacks all count these steps.
        given.steps.push(...earlier.steps.map((step) => ({ ...step, runtimeContext, toolsContext })));
      }
      const { steps, initialInstructions } = given;
      const steers = pass.steers.map(userMessage);
      for (const steer of steers) entries.push({ messages: [steer] });
      pass.take(steers.length);
      const messages = [...given.messages, ...answers, ...steers];
      const instructions = carried.instructions ?? initialInstructions;
      const state = { messages, instructions, runtimeContext, toolsContext };
      stepNumber = steps.length;
      const result = await prepare?.({
        ...given,
        ...state,
        // It may edit its list in place.
        messages: [...messages],
        stepNumber,
        initialMessages: earlier.initialMessages,
        responseMessages: steps.flatMap(({ response }) => response.messages),
      });
      edit = editOf(messages, result?.messages);
      carried.instructions = result?.instructions ?? result?.system ?? carried.instructions;
      return {
        ...result,
        model: wrapLanguageModel({ model: await resolve(result?.model ?? given.model), middleware: asTurn }),
        messages: result?.messages ?? messages,
        instructions: withSystem(carried.instructions ?? initialInstructions, setup.system),
        runtimeContext: result?.runtimeContext ?? runtimeContext,
        toolsContext: result?.toolsContext ?? toolsContext,
        activeTools: withHostTools(result?.activeTools, link),
      };
    };

  const onStepEnd = (step: Step): void => {
    if (step.stepNumber !== stepNumber) fail(new Error("This version of the AI SDK cannot go on from earlier steps"));
    if (isUnstored && hostedRequestsOf(step).length > 0) fail(new Error(NEEDS_STORE));
    if (failure) return;
    const { runtimeContext, toolsContext } = step;
    const contexts = changesSince(initialContexts, { runtimeContext, toolsContext });
    carried = toJson({
      instructions: carried.instructions,
      contexts: contexts.length > 0 ? contexts : undefined,
    }) as Carried;
    const messages = messagesOf(step);
    finished = { messages, edit, step: recordOf(step, messages), ...(!isSameJson(recorded, carried) && { carried }) };
    [recorded, carried] = [carried, { ...carried }];
  };

  const onEnd = settings.onEnd ?? settings.onFinish;
  const agent = new ToolLoopAgent<unknown, ToolSet, Context, Output.Output>({
    ...settings,
    async prepareCall(given) {
      const call = ((await settings.prepareCall?.(given)) ?? given) as unknown as Settings;
      ({ stopWhen } = call);
      return {
        ...call,
        model: await resolve(call.model),
        ...equip(call, { link, setup, marked }),
        activeTools: withHostTools(call.activeTools, link),
        prepareStep: prepareWith(call.prepareStep),
        // The session retries, and counts the attempts.
        maxRetries: 0,
        onLanguageModelCallEnd(event) {
          try {
            link.endTurn();
          } catch (error) {
            fail(error);
          }
          return call.onLanguageModelCallEnd?.(event);
        },
      } satisfies Settings as unknown as Prepared;
    },
    async onError(event) {
      failure ??= event;
      if (!signal.aborted) await settings.onError?.(event);
    },
    async onEnd(event) {
      if (failure) return;
      // The SDK ends its loop for the approval of a provider's tool, so a second pass has to go on from there.
      if (event.stoppedBy === "approval" && finished?.step && hostedRequestsOf(finished.step).length > 0) {
        const conditions = [stopWhen ?? isStepCount(MAX_STEPS)].flat();
        goesOn = !(await Promise.all(conditions.map(async (isMet) => isMet({ steps: event.steps })))).includes(true);
        if (goesOn) return;
      }
      const usage = earlier.steps.reduce((sum, step) => add(sum, step.usage) as LanguageModelUsage, event.totalUsage);
      await onEnd?.({ ...event, usage, totalUsage: usage });
    },
  });

  const abortSignal = AbortSignal.any([signal, stop.signal]);
  const result = await agent.stream({ messages: earlier.messages, options, abortSignal, onStepEnd });
  for await (const part of result.fullStream) {
    if (part.type === "abort") failure ??= { error: new Error(part.reason ?? "The agent was aborted") };
  }
  await commit(goesOn);
  if (failure) throw failure.error;
  if (goesOn) return runPass(parts, pass);
  // One that does not fit the agent's `output` fails the run. Some providers give it as a tool call, and not as text.
  if (settings.output && (await result.finishReason) === "stop") pass.answer(await result.output);
}

function withSystem(instructions: Instructions | undefined, system: string): Instructions | undefined {
  if (!system || !instructions) return instructions || system || undefined;
  if (typeof instructions === "string") return `${instructions}\n\n${system}`;
  return [instructions, { role: "system", content: system } as const].flat();
}

/** An agent's list cannot name the session's tools. An empty one still means none. */
function withHostTools(active: readonly string[] | undefined, link: FrameworkLink): string[] | undefined {
  return active && (active.length > 0 ? [...active, ...link.tools.map(({ name }) => name)] : []);
}

/** Adds up counts, at any depth. */
function add(left: unknown, right: unknown): unknown {
  if (typeof left === "number" && typeof right === "number") return left + right;
  if (!isPlain(left) || !isPlain(right)) return left ?? right;
  return Object.fromEntries(Object.keys({ ...left, ...right }).map((key) => [key, add(left[key], right[key])]));
}
