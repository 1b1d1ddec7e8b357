import { isPlain } from "@fairlead/internals";
import { type Connection, FrameworkLink, type ToolTraits, withinWindow } from "@fairlead/live-session/framework";
import { type AgentFactory, type AgentMessage, SessionError } from "@fairlead/live-session/runner";
import { generateText, type ModelMessage } from "ai";
import { type Entry, progressOf, recordOf } from "./conversation.ts";
import { runPass, type Settings } from "./run.ts";

export interface AiSdkAgentOptions {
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

const USAGE =
  "aiSdkAgent takes a function that makes a ToolLoopAgent: aiSdkAgent((connection) => new ToolLoopAgent(…))";

/**
 * A session's agent from a `ToolLoopAgent`, whose tools it runs itself. `make` is called for each runner, and must make
 * the agent's models from `connection`, as in `createOpenAI(connection)`.
 */
export function aiSdkAgent(
  make: (connection: Connection) => AnyAgent | PromiseLike<AnyAgent>,
  { tools, options }: AiSdkAgentOptions = {},
): AgentFactory {
  if (typeof make !== "function") throw new SessionError("invalid_option", USAGE);
  return async (setup) => {
    const link = new FrameworkLink(setup, tools);
    const made = (await make(link.connection)) as AnyAgent | undefined;
    if (!isPlain(made?.settings)) throw new SessionError("invalid_option", USAGE);
    const settings = made.settings as Settings;
    let entries: Entry[] = [];
    let running = new AbortController();
    /** This run's steers, each with its entry once the model is to see it. */
    const steers = new Map<AgentMessage, Entry | undefined>();

    const takeSteers = (): ModelMessage[] =>
      [...steers].flatMap(([steer, taken]) => {
        if (taken) return [];
        const entry = { messages: [userMessage(steer)] };
        steers.set(steer, entry);
        entries.push(entry);
        setup.onSteerTaken(steer);
        return entry.messages;
      });

    const runs = withinWindow(setup, {
      messages: () => entries.flatMap(({ messages }) => messages),
      add: (message) => void entries.push({ opens: true, messages: [userMessage(message)] }),
      replace(text) {
        const { steps, carried } = progressOf(entries);
        const counted = steps.map((step) => ({ messages: [], step: recordOf(step, []), carried }));
        entries = [{ opens: true, messages: [userMessage({ text })] }, ...counted];
      },
      run() {
        const { signal } = (running = new AbortController());
        return runPass({ settings, options, setup, link, entries, takeSteers, signal });
      },
      async ask(prompt) {
        const { model, providerOptions } = settings;
        if (typeof model === "string") return "";
        return (await generateText({ model, providerOptions, prompt, maxRetries: 0, telemetry: settings.telemetry }))
          .text;
      },
    });

    return {
      ...runs,
      announcesCalls: true,
      namesModels: true,
      abort: () => running.abort(),
      steer: (steer) => void steers.set(steer, undefined),
      retract(unseen) {
        const unwanted = new Set(unseen.map((steer) => steers.get(steer)));
        entries = entries.filter((entry) => !unwanted.has(entry));
        steers.clear();
      },
      transcript: () => entries,
      restore: (restored) => void (entries = [...(restored as Entry[])]),
    };
  };
}

function userMessage({ text, parts }: AgentMessage): ModelMessage {
  const content = parts?.map((part) =>
    part.type === "text" ? part : ({ type: "file", data: part.data, mediaType: part.mimeType } as const),
  );
  return { role: "user", content: content ?? text };
}
