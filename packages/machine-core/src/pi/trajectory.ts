import type { Message as PiMessage } from "@earendil-works/pi-ai";
import type { AgentAdapter, AgentFactory } from "@fairlead/live-session/runner";
import { observe, type Upstream } from "@fairlead/llm-sse-bridge";
import type { Message } from "../runs/run.ts";
import { fromPiMessages } from "./messages.ts";

/**
 * Reports the replies, tool results and failed attempts of one run, in order. A session's events lack the reasoning and
 * the model's ids of calls, so these are read from pi's transcript, each time that the agent turns to a model or a tool.
 */
export class Trajectory {
  readonly #onMessage: (message: Message) => void;
  readonly #seen = new WeakSet<PiMessage>();
  #adapter: AgentAdapter | undefined;

  constructor(onMessage: (message: Message) => void) {
    this.#onMessage = onMessage;
  }

  watchAgent(pi: AgentFactory): AgentFactory {
    return async (setup) => {
      // A second agent would go through the last step again, which would then be reported twice.
      if (this.#adapter) throw new Error("The agent was lost in the middle of the run");
      const { compact } = setup;
      this.#adapter = await pi({
        ...setup,
        callTool: (call) => (this.catchUp(), setup.callTool(call)),
        compact: compact && ((summarise) => (this.catchUp(), compact(summarise))),
      });
      return this.#adapter;
    };
  }

  /** Failed attempts do not stay in the transcript, and most never reach it. */
  watchUpstream(upstream: Upstream): Upstream {
    return {
      ...upstream,
      call: (request, options) => {
        this.catchUp();
        const said = { text: "", reasoning: "" };
        return observe(upstream, {
          onDelta: ({ type, text }) => void (said[type] += text),
          onFailure: ({ message: error }) => {
            const { text: content, reasoning } = said;
            this.#onMessage({ role: "assistant", content, ...(reasoning && { reasoning }), toolCalls: [], error });
          },
        }).call(request, options);
      },
    };
  }

  catchUp(): void {
    const transcript = (this.#adapter?.transcript?.() ?? []) as readonly PiMessage[];
    const fresh = transcript.filter((entry) => !this.#seen.has(entry));
    for (const entry of fresh) this.#seen.add(entry);
    for (const message of fromPiMessages(fresh)) {
      // The user's messages are the input, which the caller reports, and summaries, which are no step of the run.
      if (message.role === "tool" || (message.role === "assistant" && message.error === undefined)) {
        this.#onMessage(message);
      }
    }
  }
}
