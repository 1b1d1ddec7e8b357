import type { AgentEvent, AgentTool } from "@earendil-works/pi-agent-core";
import { isPlain } from "@fairlead/internals";
import { mendArguments } from "../protocol/arguments.ts";
import type { AgentSetup } from "../runner/adapter.ts";

/** The host's tools in pi's form. pi coerces arguments, turning null into "null", so the host gets the model's own. */
export class PiTools {
  readonly list: AgentTool[];
  /** Of the present turn, by id. Calls that share an id are run in the order in which they were made. */
  readonly #calls = new Map<string, unknown[]>();

  constructor(setup: AgentSetup, { passesOwnArguments }: { passesOwnArguments: boolean }) {
    this.list = setup.tools.map(({ name, description, inputSchema, endsRun = false }) => ({
      name,
      label: name,
      description,
      parameters: inputSchema as unknown as AgentTool["parameters"],
      prepareArguments: (input) => (isPlain(input) ? mendArguments(inputSchema, input) : input),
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
    if (event.type === "turn_end") this.#calls.clear();
  }
}
