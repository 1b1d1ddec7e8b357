import assert from "node:assert/strict";
import { join } from "node:path";
import { openSqliteStore } from "@fairlead/durable-outbox/sqlite";
import { liveRunnerCommand } from "@fairlead/live-runner";
import { commandRunner, openSession } from "@fairlead/live-session/host";
import { httpUpstream } from "@fairlead/llm-sse-bridge";
import { CONTEXT_WINDOW, type Contender, NO_ARGUMENTS, SPEC } from "./contender.ts";

/** Sandboxed and synced. The sessions share one store and one `Runner`. */
export const contender: Contender = async (folder, work) => {
  const store = await openSqliteStore({ path: join(folder, "sessions.db") });
  const runner = commandRunner(liveRunnerCommand());
  return {
    async open(name, baseUrl) {
      const session = await openSession({
        name,
        store,
        runner,
        upstream: httpUpstream({ api: "openai-chat", baseUrl }),
        model: { id: "m", contextWindow: CONTEXT_WINDOW },
        tools: [{ ...SPEC, inputSchema: NO_ARGUMENTS, parallel: true, execute: work }],
      });
      return {
        prompt: async (text) => assert.equal((await session.prompt(text)).reason, "completed"),
        close: () => session.close(),
      };
    },
    close: () => store.close(),
  };
};
