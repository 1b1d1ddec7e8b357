import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { adapterContract, type ContractTool } from "@fairlead/live-session/testing";
import { jsonSchema, type LanguageModel, ToolLoopAgent, tool } from "ai";
import { describe, test } from "vitest";
import { aiSdkAgent, type Connection } from "../src/index.ts";

const MODELS = {
  "openai-chat": (connection: Connection) => createOpenAI(connection).chat("m"),
  "openai-responses": (connection: Connection) => createOpenAI(connection).responses("m"),
  "anthropic-messages": (connection: Connection) => createAnthropic(connection)("claude-sonnet-4-5"),
} satisfies Record<string, (connection: Connection) => LanguageModel>;

/** The sweeps over every step are made with one API, since the steps are the same with each. */
const SHORT_CHECKS = adapterContract.filter(({ name }) => !/(every|any) step/.test(name));

describe.each(Object.keys(MODELS) as (keyof typeof MODELS)[])("with a tool of its own, over %s", (api) => {
  const withTool = ({ name, inputSchema, execute }: ContractTool) => {
    const tools = { [name]: tool({ inputSchema: jsonSchema<Record<string, unknown>>(inputSchema), execute }) };
    return aiSdkAgent((connection) => new ToolLoopAgent({ model: MODELS[api](connection), tools }));
  };
  test.for(api === "openai-chat" ? adapterContract : SHORT_CHECKS)("$name", ({ run }) => run({ withTool }, { api }));
});

test.for(adapterContract)("with the session's tool, it $name", ({ run }) =>
  run(aiSdkAgent((connection) => new ToolLoopAgent({ model: MODELS["openai-chat"](connection) }))),
);
