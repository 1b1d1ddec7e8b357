import { isPlain } from "@fairlead/internals";
import { adapterOf, type Connection, FrameworkLink, type ToolTraits } from "@fairlead/live-session/framework";
import { type AgentFactory, SessionError } from "@fairlead/live-session/runner";
import { generateText, type LanguageModel } from "ai";
import { type Entry, progressOf, recordOf, userMessage } from "./conversation.ts";
import { type Parts, runPass, type Settings } from "./run.ts";

export interface AiSdkAgentOptions {
  /** For models that are given by name, such as `createOpenAI`. The provider's own prefix, as in `openai/`, is left out. */
  provider?(this: void, connection: Connection): (id: string) => Exclude<LanguageModel, string>;
  /** What the SDK cannot say of your tools, by their names. */
  tools?: Record<string, ToolTraits>;
  /** The `options` of each call, for an agent that has a `callOptionsSchema`. */
  options?: unknown;
}

/** A `ToolLoopAgent`, whatever its tools and output. */
interface AnyAgent {
  readonly version: "agent-v1";
  readonly settings: object;
}

type Model = Exclude<LanguageModel, string>;

const USAGE =
  "aiSdkAgent takes a function that makes a ToolLoopAgent from the connection, or an agent with its model's name and { provider }";

/**
 * A session's agent from a `ToolLoopAgent`, whose tools it runs itself. A function is called for each runner, and must
 * make the agent's models from `connection`, as in `createOpenAI(connection)`. An agent that names them needs `provider`.
 *
 * - `stopWhen`, `prepareStep` and `onEnd` get all of a run's steps, also after a restart.
 * - The messages and instructions that `prepareStep` returns hold after a restart. So do its changes to `runtimeContext`
 *   and `toolsContext`, where they are JSON. The rest of those is never stored.
 * - `needsApproval` and `toolApproval` lead to the session's approval, also for one of the session's tools. A call that
 *   your rule denies does not reach the session.
 * - With `output`, the run's `answer` is its JSON. What a tool yields shows as `tool_output` events.
 */
export function aiSdkAgent(
  agent: AnyAgent | ((connection: Connection) => AnyAgent | PromiseLike<AnyAgent>),
  { provider, tools, options }: AiSdkAgentOptions = {},
): AgentFactory {
  const isNamed = provider && typeof (agent as { settings?: Settings } | undefined)?.settings?.model === "string";
  if (typeof agent !== "function" && !isNamed) throw new SessionError("invalid_option", USAGE);
  return async (setup) => {
    const link = new FrameworkLink(setup, tools);
    const made = (typeof agent === "function" ? await agent(link.connection) : agent) as AnyAgent | undefined;
    if (!isPlain(made?.settings)) throw new SessionError("invalid_option", USAGE);
    const settings = made.settings as Settings;
    const resolve = modelsOf(link, provider?.(link.connection));
    let entries: Entry[] = [];

    return adapterOf(setup, {
      messages: () => entries.flatMap(({ messages }) => messages),
      add: (message) => void entries.push(Object.freeze({ opens: true, messages: [userMessage(message)] })),
      replace(text) {
        const { steps, carried } = progressOf(entries);
        const counted = steps.map((step) => ({ messages: [], step: recordOf(step, []), carried }));
        entries = [{ opens: true, messages: [userMessage({ text })] }, ...counted];
      },
      run: (pass) => runPass({ settings, options, setup, link, entries, resolve }, pass),
      async ask(prompt) {
        const { model, providerOptions, telemetry } = settings;
        return (await generateText({ model: await resolve(model), providerOptions, telemetry, prompt, maxRetries: 0 }))
          .text;
      },
      end: (unseen) => void entries.splice(entries.length - unseen),
      transcript: () => entries,
      restore(restored) {
        entries = restored.map((entry) => Object.freeze(entry as Entry));
        return restored.every((entry) => isPlain(entry) && Array.isArray(entry.messages));
      },
    });
  };
}

/** Left alone, the SDK would send a model's name, and the conversation with it, to its own gateway. */
function modelsOf(link: FrameworkLink, provider: ((id: string) => Model) | undefined): Parts["resolve"] {
  const find = (model: LanguageModel): Model => {
    if (typeof model !== "string") return model;
    if (!provider)
      throw new Error(
        `The model "${model}" is only a name: make it from the connection, or give aiSdkAgent a provider`,
      );
    const named = provider(model);
    const prefix = `${named.provider.split(".")[0]}/`;
    return model.startsWith(prefix) ? provider(model.slice(prefix.length)) : named;
  };
  return async (given) => {
    const model = find(given);
    await link.checkModel(model, (abortSignal) =>
      model.doStream({ prompt: [{ role: "user", content: [{ type: "text", text: "." }] }], abortSignal }),
    );
    return model;
  };
}
