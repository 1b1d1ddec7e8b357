import type { Api } from "@fairlead/llm-sse-bridge";
import { COMMON_API } from "@fairlead/llm-sse-bridge/providers";
import type { AgentFactory } from "./runner/adapter.ts";
import { CHECKS } from "./testing/checks.ts";
import type { ContractTool } from "./testing/trial.ts";

export { type ManualClock, manualClock } from "./testing/manual-clock.ts";
export type { ContractTool } from "./testing/trial.ts";

export interface AdapterCheck {
  name: string;
  /**
   * Rejects, naming the step, if the adapter breaks the contract. The agent runs in this process against a scripted
   * model on loopback, and must run that model's tool calls. `api` is the one that it speaks; default `openai-chat`.
   * With `{ withTool }`, the agent is given a tool to run itself, and the host has none.
   */
  run(
    this: void,
    agent: AgentFactory | { withTool(this: void, tool: ContractTool): AgentFactory },
    options?: { api?: Api },
  ): Promise<void>;
}

/**
 * What an adapter must do to survive any crash, for any test runner. The checks kill the runner at every frame and the
 * host at every commit, break each stream, abort at every frame, and answer approvals under later hosts. Each takes a
 * few seconds.
 */
export const adapterContract: readonly AdapterCheck[] = Object.entries(CHECKS).map(([name, check]) => ({
  name,
  run: (agent, { api = COMMON_API } = {}) =>
    check(
      typeof agent === "function"
        ? { agent: () => agent, ownsTool: false, api }
        : { agent: agent.withTool, ownsTool: true, api },
    ),
}));
