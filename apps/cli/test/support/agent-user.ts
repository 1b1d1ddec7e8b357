import { type Script, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { onTestFinished } from "vitest";
import { type AgentKind, agentPath, apiOf, planner } from "./agents.ts";
import { KEY, newUser } from "./user.ts";

/** A user who has that agent on their PATH, and a provider that is as strict as the real one. */
export async function newAgentUser(kind: AgentKind, script: Script = planner(kind), { apiKey = KEY } = {}) {
  const api = apiOf(kind);
  const model = await startScriptedModel({
    script,
    api,
    apiKey,
    profile: api === "anthropic-messages" ? "anthropic" : "openai",
  });
  onTestFinished(() => model.close());
  const user = await newUser();
  const env = Object.assign(user.env, { PATH: agentPath() });
  const flags = ["--agent", kind.agent, "--model", kind.model, "--base-url", model.baseUrl];
  return {
    ...user,
    env,
    model,
    flags,
    run: (task: string, ...more: string[]) => user.cli(["run", task, "--session", "s", "--json", ...flags, ...more]),
    do: (...args: string[]) => user.cli(args).done,
    ran: () => user.file("ran")?.trim().split("\n") ?? [],
    refusals: () => model.requests.flatMap(({ refusal }) => refusal ?? []),
  };
}
