// Three tools that wait: for the user, for a time, and for a webhook. The process exits whenever the session waits.
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { liveRunnerCommand } from "@fairlead/live-runner";
import { answerWait, commandRunner, openSession, type SessionToolContext } from "@fairlead/live-session/host";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { defineTool } from "@fairlead/tool-stream";
import { z } from "zod";

// After a restart each of these runs again from its first line, and `waitFor` gives the outcome that it was waiting for.
const askUser = defineTool({
  name: "ask_user",
  description: "Asks the user a question",
  input: z.object({ question: z.string() }),
  readOnly: true,
  execute: async (details, { waitFor }: SessionToolContext) => (await waitFor({ kind: "question", details })).answer,
});

const sleepUntil = defineTool({
  name: "sleep_until",
  description: "Waits until a time",
  input: z.object({ time: z.iso.datetime({ offset: true }) }),
  readOnly: true,
  async execute({ time }, { waitFor }: SessionToolContext) {
    await waitFor({ kind: "timer", deadline: Date.parse(time) });
    return `It is now ${new Date().toISOString()}`;
  },
});

const awaitPayment = defineTool({
  name: "await_payment",
  description: "Waits up to a week for the webhook that says an invoice is paid",
  input: z.object({ invoice: z.string() }),
  readOnly: true,
  async execute(details, { waitFor }: SessionToolContext) {
    const { isExpired, answer } = await waitFor({ kind: "webhook", details, deadline: Date.now() + 7 * 86_400_000 });
    return isExpired ? "It was not paid in time" : answer;
  },
});

const [name = "example", text, answer] = process.argv.slice(2);
const { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: apiKey, MODEL: model = "gpt-5.6-sol" } = process.env;
const store = await openSqliteStore({ path: ".harness/sessions.db" });

// This one line is all that a webhook's handler needs, in any process that can reach the store.
if (text !== undefined && answer !== undefined) await answerWait(store, name, text, answer);

const session = await openSession({
  name,
  store,
  runner: commandRunner(liveRunnerCommand()),
  upstream: httpUpstream({ api: "openai-responses", baseUrl, apiKey }),
  model,
  tools: [askUser, sleepUntil, awaitPayment],
});
if (text !== undefined && answer === undefined) await session.send(text);
const waits = await session.paused();
console.log(JSON.stringify(waits.length > 0 ? waits : (await session.wait())?.answer));

await session.close();
await store.close();
