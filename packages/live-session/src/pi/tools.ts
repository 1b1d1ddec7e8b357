import type { AgentEvent, AgentMessage, AgentTool } from "@earendil-works/pi-agent-core";
import type { Tool, ToolCall } from "@earendil-works/pi-ai";
import { validateToolArguments } from "@earendil-works/pi-ai/utils/validation";
import { isPlain } from "@fairlead/internals";
import { mendArguments } from "../protocol/arguments.ts";
import { malformedCallResult } from "../protocol/broken-calls.ts";
import { mayBeSlowToCheck } from "../protocol/slow-checks.ts";
import type { AgentSetup } from "../runner/adapter.ts";

/** The host's tools in pi's form. pi coerces arguments, turning null into "null", so the host gets the model's own. */
export class PiTools {
  readonly list: AgentTool[];
  /** Of the present turn, by id. Calls that share an id are run in the order in which they were made. */
  readonly #calls = new Map<string, unknown[]>();
  /** The arguments of the present turn's calls as the model wrote them, by their place in the reply. */
  readonly #texts = new Map<number, string>();
  /** What to say of each call whose arguments are no JSON, by id. */
  readonly #faults = new Map<string, string>();

  constructor(setup: AgentSetup, { passesOwnArguments }: { passesOwnArguments: boolean }) {
    this.list = setup.tools.map(({ name, description, inputSchema, endsRun = false }) => ({
      name,
      label: name,
      description,
      parameters: inputSchema as unknown as AgentTool["parameters"],
      prepareArguments: (input) => {
        const mended = isPlain(input) ? mendArguments(inputSchema, input) : input;
        // pi makes the same check next.
        if (setup.tryBriefly && mayBeSlowToCheck(inputSchema)) {
          const call = { type: "toolCall", id: "", name, arguments: mended } as ToolCall;
          setup.tryBriefly(() => validateToolArguments({ name, description, parameters: inputSchema } as Tool, call));
        }
        return mended;
      },
      execute: async (id, params) => {
        const own = this.#calls.get(id)?.shift();
        const input = passesOwnArguments && isPlain(own) ? own : params;
        const { content, isError, parts } = await setup.callTool({
          id,
          name,
          arguments: input as Record<string, unknown>,
        });
        // pi 0.80 knows a failure only by a throw, which cannot carry an image.
        if (isError && !parts) throw new Error(content);
        return { content: parts ?? [{ type: "text", text: content }], details: {}, isError, terminate: endsRun };
      },
    }));
  }

  /** Give it each of the agent's events. */
  watch(event: AgentEvent): void {
    if (event.type === "tool_execution_start") {
      this.#calls.set(event.toolCallId, [...(this.#calls.get(event.toolCallId) ?? []), event.args]);
    }
    // pi has refused the call itself, straight after its start. Only a call that was run has a duration.
    if (event.type === "tool_execution_end" && event.durationMs === undefined) this.#calls.get(event.toolCallId)?.pop();
    if (event.type === "message_update" && event.assistantMessageEvent.type === "toolcall_delta") {
      const { contentIndex, delta } = event.assistantMessageEvent;
      this.#texts.set(contentIndex, (this.#texts.get(contentIndex) ?? "") + delta);
    }
    if (event.type === "message_end") this.#nameFaults(event.message);
    if (event.type === "turn_end") for (const kept of [this.#calls, this.#texts, this.#faults]) kept.clear();
  }

  /** The bridge marks a reply with broken arguments as cut off, so pi blames the token limit, for each of its calls. */
  #nameFaults(message: AgentMessage): void {
    if (message.role === "assistant" && message.stopReason === "length") {
      for (const [at, block] of message.content.entries()) {
        const fault = block.type === "toolCall" && malformedCallResult(block.name, this.#texts.get(at) ?? "");
        if (fault) this.#faults.set(block.id, fault);
      }
    }
    if (message.role !== "toolResult" || !message.isError || this.#faults.size === 0) return;
    const other = `The call to "${message.toolName}" was not run, since another in the same reply is broken. Make it again.`;
    message.content = [{ type: "text", text: this.#faults.get(message.toolCallId) ?? other }];
  }
}
