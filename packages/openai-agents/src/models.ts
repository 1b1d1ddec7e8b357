import type { Connection } from "@fairlead/live-session/framework";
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
