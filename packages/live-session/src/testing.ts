import type { Api } from "@fairlead/llm-sse-bridge";
import { COMMON_API } from "@fairlead/llm-sse-bridge/providers";
import type { AgentFactory } from "./runner/adapter.ts";
import { CHECKS } from "./testing/checks.ts";

export { type ManualClock, manualClock } from "./testing/manual-clock.ts";

export interface AdapterCheck {
  name: string;
  /**
   * Rejects, naming the step, if the adapter breaks the contract. The agent runs in this process against a scripted
   * model on loopback, and must run that model's tool calls. `api` is the one that it speaks; default `openai-chat`.
   */
  run(this: void, agent: AgentFactory, options?: { api?: Api }): Promise<void>;
}

/** What an adapter must do to survive any crash, for any test runner. Each check takes a few seconds. */
export const adapterContract: readonly AdapterCheck[] = Object.entries(CHECKS).map(([name, check]) => ({
  name,
  run: (agent, { api = COMMON_API } = {}) => check({ agent, api }),
}));
