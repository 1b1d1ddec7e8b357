import type { Connection, FrameworkLink } from "@fairlead/live-session/framework";
import type { AgentSetup } from "@fairlead/live-session/runner";
import { type Model, OpenAIChatCompletionsModel, OpenAIResponsesModel } from "@openai/agents";
import OpenAI from "openai";

type Client = ConstructorParameters<typeof OpenAIResponsesModel>[0];

/** Gives a model by its name, in the API of the session's upstream. With no name it is the session's own. */
export function modelsOver(connection: Connection, { api, id }: AgentSetup["model"]): (name?: string) => Model {
  // The session retries, and counts the attempts. The SDK may have a copy of `openai` other than this one.
  const client = new OpenAI({ ...connection, organization: null, project: null, maxRetries: 0 }) as unknown as Client;
  return (name = id) => {
    if (api === "openai-responses") return new OpenAIResponsesModel(client, name);
    if (api === "openai-chat") return new OpenAIChatCompletionsModel(client, name);
    throw new Error(`The Agents SDK does not speak ${api}: give the agent a Model that is made from the connection`);
  };
}

/** Rejects if this is a `Model` that was not made from the connection. A name always goes through the session. */
export async function checkModel(link: FrameworkLink, model: string | Model | undefined): Promise<void> {
  if (typeof model !== "object") return;
  const request = { input: ".", modelSettings: {}, tools: [], handoffs: [] };
  await link.checkModel(model, async (signal) => {
    for await (const _event of model.getStreamedResponse({ ...request, outputType: "text", tracing: false, signal }));
  });
}
