import assert from "node:assert/strict";
import { join } from "node:path";
import { BACKGROUND_CONTEXT } from "@earendil-works/chord/context";
import { createRegistry, defineExtension, defineTool, Harness } from "@earendil-works/pi-durable";
import { openNodeSqliteStorage } from "@earendil-works/pi-durable/storage/sqlite/node";
import { createModels, createProvider } from "pi-ai-of-pi-durable";
import { openAICompletionsApi } from "pi-ai-of-pi-durable/api/openai-completions.lazy";
import { CONTEXT_WINDOW, type Contender, type Conversation, NO_ARGUMENTS, SPEC, type Work } from "./contender.ts";

/** With its defaults: in this process, tools in parallel, a database for each session, and commits that are not synced. */
export const contender: Contender = (folder, work) =>
  Promise.resolve({ open: (name, baseUrl) => open(join(folder, `${name}.db`), baseUrl, work) });

async function open(path: string, baseUrl: string, work: Work): Promise<Conversation> {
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
  const storage = await openNodeSqliteStorage(path);
  const harness = await Harness.open(storage, { models, registry }, BACKGROUND_CONTEXT);
  const root = await harness.root(BACKGROUND_CONTEXT, { agent: { model: { provider: "mock", modelId: "m" } } });
  return {
    async prompt(content) {
      const submission = await root.submit({ type: "input", content }, BACKGROUND_CONTEXT);
      assert.equal((await submission.wait(BACKGROUND_CONTEXT)).status, "done");
    },
    close: () => harness.close(BACKGROUND_CONTEXT),
  };
}
