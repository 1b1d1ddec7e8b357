import { type Transport, transportPair } from "@fairlead/frame-codec";
import { type Api, httpUpstream } from "@fairlead/llm-sse-bridge";
import { type Script, type ScriptedRequest, startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { onTestFinished } from "vitest";
import { openSession, type Runner, type SessionEvent, type SessionOptions } from "../../src/host.ts";
import { piAgent } from "../../src/pi.ts";
import { type AgentFactory, serveSession } from "../../src/runner.ts";
import { tool } from "./tools.ts";

export const APIS = ["openai-chat", "openai-responses", "anthropic-messages"] as const;

export const call = (name: string, input: object | string = {}) => ({ toolCalls: [{ name, arguments: input }] });
export const outline = ({ history }: ScriptedRequest) =>
  history.map(({ role, text, toolCalls }) => `${role}: ${toolCalls.map(({ name }) => name).join() || text}`);

export { tool };

/** A tool whose calls wait until they are released or aborted. */
export function slowTool(name = "slow", extra = {}) {
  const calls: { callId: string; signal: AbortSignal; release(result: string): void }[] = [];
  const execute = (_input, { callId, signal }) =>
    new Promise((release, reject) => {
      calls.push({ callId, signal, release });
      signal.addEventListener("abort", () => reject(new Error("stopped half-way")));
    });
  return { ...tool(name, execute, extra), calls };
}

/** Real pi behind real frames, in this process. Runners in processes of their own are tested with the apps. */
export function localRunner(agent: AgentFactory = piAgent()) {
  const ends: Transport[] = [];
  let live = 0;
  const runner: Runner = {
    async start() {
      const [ours, theirs] = transportPair();
      ends.push(theirs);
      live++;
      const served = serveSession(theirs, { agent }).finally(() => live--);
      return { transport: ours, stop: () => served.then(() => undefined) };
    },
  };
  return { ...runner, starts: () => ends.length, live: () => live, kill: () => ends.at(-1)!.destroy() };
}

export async function setUp(script: Script, options: Partial<SessionOptions> & { api?: Api } = {}) {
  const { api = "openai-chat", ...given } = options;
  const model = await startScriptedModel({ script, api, apiKey: "dummy-key" });
  onTestFinished(() => model.close());
  const upstream = httpUpstream({ api, baseUrl: model.baseUrl, apiKey: "dummy-key" });
  const runner = localRunner();
  const events: SessionEvent[] = [];
  async function open(overrides: Partial<SessionOptions> = {}) {
    const session = await openSession({
      runner,
      upstream,
      model: "scripted",
      onEvent: (event) => events.push(event),
      retryDelayMs: 1,
      ...given,
      ...overrides,
    });
    onTestFinished(() => session.close());
    return session;
  }
  const eventsOf = <Type extends SessionEvent["type"]>(type: Type) =>
    events.filter((event) => event.type === type) as (SessionEvent & { type: Type })[];
  return {
    session: await open(),
    open,
    model,
    upstream,
    runner,
    events,
    eventsOf,
    last: () => outline(model.requests.at(-1)!),
  };
}
