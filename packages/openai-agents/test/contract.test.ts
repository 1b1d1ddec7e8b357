import { adapterContract, type ContractTool } from "@fairlead/live-session/testing";
import { Agent, tool } from "@openai/agents";
import { describe, test } from "vitest";
import { z } from "zod";
import { openAiAgent } from "../src/index.ts";

/** The sweeps over every step are made with one API, since the steps are the same with each. */
const SHORT_CHECKS = adapterContract.filter(({ name }) => !/(every|any) step/.test(name));

describe.each(["openai-chat", "openai-responses"] as const)("with a tool of its own, over %s", (api) => {
  const withTool = ({ name, description, execute }: ContractTool) => {
    const tools = [tool({ name, description, parameters: z.object({ text: z.string() }), execute })];
    return openAiAgent(new Agent({ name: "Clerk", tools }));
  };
  test.for(api === "openai-responses" ? adapterContract : SHORT_CHECKS)("$name", ({ run }) =>
    run({ withTool }, { api }),
  );
});

test.for(adapterContract)("with the session's tool, it $name", ({ run }) =>
  run(openAiAgent(new Agent({ name: "Clerk" })), { api: "openai-responses" }),
);
