import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createOpenAI } from "@ai-sdk/openai";
import { ToolLoopAgent } from "ai";
import type { AgentFactory } from "@fairlead/live-session/runner";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { tempDir } from "@fairlead/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { aiSdkAgent, openAgentSession } from "../src/index.ts";

const agent = aiSdkAgent(new ToolLoopAgent({ model: "openai/m" }), { provider: createOpenAI });

async function setUp() {
  const model = await startScriptedModel({ script: () => "Lima", api: "openai-responses", apiKey: "dummy" });
  vi.stubEnv("OPENAI_BASE_URL", model.baseUrl).stubEnv("OPENAI_API_KEY", "dummy");
  onTestFinished(() => (vi.unstubAllEnvs(), model.close()));
  return { model, options: { name: "s", model: "m", path: join(tempDir(), "sessions.db") } };
}

test("a program that runs again gets its answer from the journal, and leaves the store closed", async () => {
  const { model, options } = await setUp();
  for (const isResumed of [false, true]) {
    await using session = await openAgentSession(agent, options);
    expect([session.isResumed, (await session.prompt("Peru?", { id: "first" })).answer]).toEqual([isResumed, "Lima"]);
  }
  expect([model.requests.length, readdirSync(join(options.path, ".."))]).toEqual([
    1,
    expect.not.arrayContaining(["sessions.db-wal"]),
  ]);
});

test("it needs a name, and a key or an address", async () => {
  const { options } = await setUp();
  await expect(openAgentSession(agent, { ...options, name: undefined as never })).rejects.toThrow("needs a name");
  vi.stubEnv("OPENAI_BASE_URL", "").stubEnv("OPENAI_API_KEY", "");
  await expect(openAgentSession(agent, options)).rejects.toThrow("Set OPENAI_API_KEY");
});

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
