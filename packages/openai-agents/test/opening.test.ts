import { join } from "node:path";
import { Agent } from "@openai/agents";
import type { AgentFactory } from "@fairlead/live-session/runner";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { tempDir } from "@fairlead/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { openAiAgent, openAgentSession } from "../src/index.ts";

const agent = openAiAgent(new Agent({ name: "A" }));

async function setUp() {
  const model = await startScriptedModel({ script: () => "Lima", api: "openai-responses", apiKey: "dummy" });
  vi.stubEnv("OPENAI_BASE_URL", model.baseUrl).stubEnv("OPENAI_API_KEY", "dummy");
  onTestFinished(() => (vi.unstubAllEnvs(), model.close()));
  return { model, options: { name: "s", model: "m", path: join(tempDir(), "sessions.db") } };
}

test("another kind of agent's conversation is refused", async () => {
  const { options } = await setUp();
  const other: AgentFactory = () => ({
    prompt: async () => {},
    resume: async () => {},
    abort() {},
    restore() {},
    transcript: () => [{ role: "user" }],
  });
  {
    await using first = await openAgentSession(other, options);
    await first.prompt("hi");
  }
  await using session = await openAgentSession(agent, options);
  expect((await session.prompt("hi")).error).toContain("another kind of agent");
});
