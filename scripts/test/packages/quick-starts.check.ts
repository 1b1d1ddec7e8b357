// A program in the shape of each framework's quick start, and the same with the changes that its package's README asks for.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startScriptedModel } from "../../../packages/llm-sse-bridge/dist/testing.js";
import { packagesFor } from "../../api/install-commands.ts";
import { Project } from "./project.ts";
import { attempt } from "./stranger.ts";

const BOOK = `function book({ city }: { city: string }): string {
  appendFileSync("bookings", city + "\\n");
  if (city === process.env.KILL_AT) process.kill(process.pid, "SIGKILL");
  return "Booked";
}`;

const AI_SDK = `import { appendFileSync } from "node:fs";
import { ToolLoopAgent, tool } from "ai";
import { z } from "zod";

${BOOK}

const agent = new ToolLoopAgent({
  model: "openai/gpt-5.6-sol",
  tools: {
    book: tool({
      description: "Books a room",
      inputSchema: z.object({ city: z.string() }),
      execute: async (input) => book(input),
    }),
  },
});

const result = await agent.generate({ prompt: "Book Lima and Cusco" });
console.log(result.text);
`;

const OPENAI_AGENTS = `import { appendFileSync } from "node:fs";
import { Agent, run, tool } from "@openai/agents";
import { z } from "zod";

${BOOK}

const agent = new Agent({
  name: "Assistant",
  instructions: "You book trips.",
  tools: [
    tool({
      name: "book",
      description: "Books a room",
      parameters: z.object({ city: z.string() }),
      execute: async (input) => book(input),
    }),
  ],
});

const result = await run(agent, "Book Lima and Cusco");
console.log(result.finalOutput);
`;

const ending = (
  agent: string,
) => `await using session = await openAgentSession(${agent}, { name: "trip", model: "gpt-5.6-sol" });
const result = await session.prompt("Book Lima and Cusco", { id: "first" });
console.log(result.answer);
`;

test.concurrent.each([
  {
    name: "@fairlead/ai-sdk",
    before: AI_SDK,
    after: `import { createOpenAI } from "@ai-sdk/openai";
import { aiSdkAgent, openAgentSession } from "@fairlead/ai-sdk";
${AI_SDK.replace(/const result.*/s, ending("aiSdkAgent(agent, { provider: createOpenAI })"))}`,
  },
  {
    name: "@fairlead/openai-agents",
    before: OPENAI_AGENTS,
    after: `import { openAgentSession, openAiAgent } from "@fairlead/openai-agents";
${OPENAI_AGENTS.replace("run, ", "").replace(/const result.*/s, ending("openAiAgent(agent)"))}`,
  },
])("five lines make the quick start durable with $name", async ({ name, before, after }) => {
  const project = new Project(name);
  await project.install([name]);
  await project.install(packagesFor(name, project.read("README.md")).others);
  const files = [project.write("before.ts", before), project.write("after.ts", after)];
  await project.typeCheck(files);

  const { stdout: diff } = await attempt("git", ["diff", "--no-index", "--unified=0", ...files], project);
  // A line that takes another's place counts once.
  const hunks = Array.from(diff.matchAll(/^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))?/gm), ([, removed = 1, added = 1]) =>
    Math.max(Number(removed), Number(added)),
  );
  expect(hunks.reduce((sum, count) => sum + count)).toBeLessThanOrEqual(5);

  const booking = (city: string) => ({ toolCalls: [{ name: "book", arguments: { city } }] });
  await using model = await startScriptedModel({ script: [booking("Lima"), booking("Cusco"), "Both are booked"] });
  const start = (KILL_AT?: string) =>
    attempt("node", ["--import", join(import.meta.dirname, "loopback-only.mjs"), "after.js"], {
      cwd: project.cwd,
      env: { ...project.env, OPENAI_BASE_URL: model.baseUrl, OPENAI_API_KEY: "dummy", KILL_AT },
    });
  expect((await start("Cusco")).status).toBe("SIGKILL");
  for (const again of [await start(), await start()])
    expect(again).toMatchObject({ status: 0, stdout: "Both are booked\n" });
  expect([readFileSync(join(project.cwd, "bookings"), "utf8"), model.requests.length]).toEqual(["Lima\nCusco\n", 3]);
});
