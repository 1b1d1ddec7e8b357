import { AsyncLocalStorage } from "node:async_hooks";
import { type Transport, transportPair } from "@fairlead/frame-codec";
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
      // The host must not inherit the async context of the agent's code that sent a frame.
      const asHost = AsyncLocalStorage.snapshot();
      const transport: Transport = {
        start: (receiver) => ours.start({ ...receiver, onFrame: (frame) => asHost(() => receiver.onFrame(frame)) }),
        send: (frame) => ours.send(frame),
        close: () => ours.close(),
        destroy: () => ours.destroy(),
      };
      return { transport, stop: () => served.then(() => undefined) };
    },
  };
}
