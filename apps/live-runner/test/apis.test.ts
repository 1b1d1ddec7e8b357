import { commandRunner, openSession } from "@fairlead/live-session/host";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { expect, test } from "vitest";
import { liveRunnerCommand } from "../dist/index.js";

// The bundle has fetch classes of its own, so each client must be seen to read both streams and errors through them.
test.each([
  ["openai-chat", "This model's maximum context length is 4096 tokens"],
  ["openai-responses", "Your input exceeds the context window of this model"],
  ["anthropic-messages", "prompt is too long: 5000 tokens > 4096 maximum"],
] as const)("%s: the bundled client reads a stream, and an error's words", async (api, message) => {
  const long = "words ".repeat(2000);
  await using model = await startScriptedModel({
    api,
    script: [long, { error: { status: 400, message } }, "a summary", "done"],
  });
  await using session = await openSession({
    runner: commandRunner(liveRunnerCommand()),
    upstream: httpUpstream({ api, baseUrl: model.baseUrl }),
    model: "m",
  });
  expect((await session.prompt("one")).answer).toBe(long);
  expect(await session.prompt("two")).toMatchObject({ reason: "completed", answer: "done" });
  expect(model.requests[3]!.history.map(({ text }) => text)).toEqual([expect.stringContaining("a summary"), "two"]);
});
