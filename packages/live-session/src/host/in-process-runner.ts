import { transportPair } from "@fairlead/frame-codec";
import { invalid } from "../errors.ts";
import type { AgentFactory } from "../runner/adapter.ts";
import type { Runner } from "./runner.ts";

/**
 * Runs the agent in the host's own process, for tests and serverless hosts. Nothing isolates it: its code can reach
 * all that the host can, the provider's key included.
 */
export function inProcessRunner(agent: AgentFactory): Runner {
  if (typeof agent !== "function") {
    throw invalid("inProcessRunner takes an AgentFactory, such as piAgent() gives");
  }
  return {
    async start() {
      const { serveSession } = await import("../runner/serve.ts");
      const [ours, theirs] = transportPair();
      const served = serveSession(theirs, { agent, hello: { transport: "in-process" } });
      return { transport: ours, stop: () => served.then(() => undefined) };
    },
  };
}
