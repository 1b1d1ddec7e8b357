import { join } from "node:path";
import { openMemoryStore } from "@fairlead/durable-outbox";
import { inProcessRunner, openSession, type SessionEvent, type SessionOptions } from "@fairlead/live-session/host";
import type { AgentFactory } from "@fairlead/live-session/runner";
import { type Api, httpUpstream } from "@fairlead/llm-sse-bridge";
import { type Script, type ScriptedProfile, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { onTestFinished } from "vitest";

export const MCP_SERVER = join(import.meta.dirname, "../fixtures/mcp-server.ts");

export const call = (name: string, input: object = {}) => ({ toolCalls: [{ name, arguments: input }] });
/** A call of one of OpenAI's own tools, such as `shell`. */
export const builtIn = (name: string, fields: object) => ({
  toolCalls: [{ name, arguments: fields, isBuiltIn: true }],
});

/** A session of the agent. `open` starts another host, which takes it over. */
export async function rig(
  agent: AgentFactory,
  script: Script,
  given: Partial<SessionOptions> & { api?: Api; profile?: ScriptedProfile } = {},
) {
  const { api = "openai-chat", profile, ...options } = given;
  const model = await startScriptedModel({ script, api, profile });
  onTestFinished(() => model.close());
  const store = openMemoryStore();
  const events: SessionEvent[] = [];
  async function open(name = "s") {
    const session = await openSession({
      name,
      store,
      runner: inProcessRunner(agent),
      upstream: httpUpstream({ api, baseUrl: model.baseUrl, hostedTools: ["mcp"] }),
      model: "m",
      retryDelayMs: 1,
      onEvent: (event) => events.push(event),
      ...options,
    });
    onTestFinished(() => session.close());
    return session;
  }
  const session = await open();
  return {
    session,
    open,
    store,
    model,
    eventsOf: <Type extends SessionEvent["type"]>(type: Type) =>
      events.filter((event) => event.type === type) as (SessionEvent & { type: Type })[],
    /** The texts of the last request. */
    said: () => model.requests.at(-1)!.history.flatMap(({ text }) => text || []),
    /** The last request's items of this type, in the Responses API. */
    items: (type: string) =>
      (model.requests.at(-1)!.body.input as { type?: string }[]).filter((item) => item.type === type),
    /** Sends a message, and answers each wait under a new host. */
    async answering(message: string, ...answers: unknown[]) {
      let host = session;
      await host.send(message);
      for (const answer of answers) {
        const [wait] = await host.paused();
        await host.close();
        host = await open();
        await host.answer(wait!.id, answer);
      }
      return host.wait();
    },
  };
}
