// The contenders of the session benchmarks: each is an agent with one tool, on a new SQLite database in `folder`.
import assert from "node:assert/strict";
import { join } from "node:path";
import { BACKGROUND_CONTEXT } from "@earendil-works/chord/context";
import { createRegistry, defineExtension, defineTool, Harness } from "@earendil-works/pi-durable";
import { openNodeSqliteStorage } from "@earendil-works/pi-durable/storage/sqlite/node";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { liveRunnerCommand } from "@fairlead/live-runner";
import { commandRunner, inProcessRunner, openSession, type Runner } from "@fairlead/live-session/host";
import { piAgent } from "@fairlead/live-session/pi";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { createModels, createProvider } from "pi-ai-of-pi-durable";
import { openAICompletionsApi } from "pi-ai-of-pi-durable/api/openai-completions.lazy";

export interface Setting {
  folder: string;
  baseUrl: string;
  /** What the tool `work` does. */
  work(): Promise<string>;
}

export interface Conversation {
  /** Resolves when the run has completed. */
  prompt(text: string): Promise<void>;
  close(): Promise<void>;
}

export type Opener = (setting: Setting) => Promise<Conversation>;

/** So large that neither side compacts. */
const CONTEXT_WINDOW = 1e8;
const SPEC = { name: "work", description: "Works" };
const NO_ARGUMENTS = { type: "object", properties: {} };

const fairlead =
  (runner: () => Runner): Opener =>
  async ({ folder, baseUrl, work }) => {
    const store = await openSqliteStore({ path: join(folder, "sessions.db") });
    const session = await openSession({
      name: "s",
      store,
      runner: runner(),
      upstream: httpUpstream({ api: "openai-chat", baseUrl }),
      model: { id: "m", contextWindow: CONTEXT_WINDOW },
      tools: [{ ...SPEC, inputSchema: NO_ARGUMENTS, parallel: true, execute: work }],
    });
    return {
      prompt: async (text) => assert.equal((await session.prompt(text)).reason, "completed"),
      close: () => session.close().then(() => store.close()),
    };
  };

export const sandboxed: Opener = fairlead(() => commandRunner({ ...liveRunnerCommand(), isolation: "required" }));
export const inProcess: Opener = fairlead(() => inProcessRunner(piAgent()));

/** With its defaults: in this process, tools in parallel, and commits that are not synced. */
export const piDurable: Opener = async ({ folder, baseUrl, work }) => {
  const models = createModels();
  models.setProvider(
    createProvider({
      id: "mock",
      auth: { apiKey: { name: "mock", resolve: () => Promise.resolve({ auth: { apiKey: "dummy" } }) } },
      api: openAICompletionsApi(),
      models: [
        {
          id: "m",
          name: "m",
          api: "openai-completions",
          provider: "mock",
          baseUrl,
          reasoning: false,
          input: ["text"],
          cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
          contextWindow: CONTEXT_WINDOW,
          maxTokens: 8192,
        },
      ],
    }),
  );
  const tool = defineTool({
    ...SPEC,
    parameters: NO_ARGUMENTS,
    execute: async () => ({ output: [{ type: "text", text: await work() }] }),
  });
  const registry = createRegistry();
  registry.install(defineExtension({ name: "work", tools: [tool] }));
  const storage = await openNodeSqliteStorage(join(folder, "sessions.db"));
  const harness = await Harness.open(storage, { models, registry }, BACKGROUND_CONTEXT);
  const root = await harness.root(BACKGROUND_CONTEXT, { agent: { model: { provider: "mock", modelId: "m" } } });
  return {
    async prompt(content) {
      const submission = await root.submit({ type: "input", content }, BACKGROUND_CONTEXT);
      assert.equal((await submission.wait(BACKGROUND_CONTEXT)).status, "done");
    },
    close: () => harness.close(BACKGROUND_CONTEXT),
  };
};
