// A whole harness: a durable, sandboxed agent with one tool of your own and a rule about commands.
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { liveRunnerCommand } from "@fairlead/live-runner";
import { commandRunner, openSession } from "@fairlead/live-session/host";
import { lookUpModel } from "@fairlead/live-session/pi-models";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { createSandbox } from "@fairlead/sandbox";
import { workspaceTools } from "@fairlead/sandbox/tools";
import { defineTool } from "@fairlead/tool-stream";
import { z } from "zod";

const [name = "example", task] = process.argv.slice(2);
const { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: apiKey, MODEL: id = "gpt-5.6-sol" } = process.env;
const api = "openai-responses";

const notify = defineTool({
  name: "notify",
  description: "Tells the team something",
  input: z.object({ message: z.string() }),
  execute: ({ message }) => console.log(`To the team: ${JSON.stringify(message)}`),
});

const store = await openSqliteStore({ path: ".harness/sessions.db" });
const sandbox = await createSandbox({ workspace: ".", hidden: [".harness"] });
if (sandbox.warning) console.error(sandbox.warning);

const session = await openSession({
  name,
  store,
  runner: commandRunner(liveRunnerCommand()),
  upstream: httpUpstream({ api, baseUrl, apiKey }),
  model: await lookUpModel({ api, id, baseUrl }),
  system: "You maintain this project. Notify the team of what you change.",
  tools: [...workspaceTools(sandbox), notify],
  approve: (call) => !JSON.stringify(call.arguments).includes("git push") || "pushing is for people",
  maxTurns: 50,
  onEvent: (event) => event.type === "tool_call" && console.error(`${event.name}…`),
});

// With no task, this finishes whatever a killed run had left.
const result = task === undefined ? await session.wait() : await session.prompt(task);
console.log(JSON.stringify(result?.error ?? result?.answer));
process.exitCode = result?.reason === "completed" ? 0 : 1;

await session.close();
await sandbox.close();
await store.close();
