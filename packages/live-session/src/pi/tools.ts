import type { AgentTool } from "@earendil-works/pi-agent-core";
import type { AgentSetup } from "../runner/adapter.ts";

export function piTools(setup: AgentSetup): AgentTool[] {
  return setup.tools.map(({ name, description, inputSchema, endsRun = false }) => ({
    name,
    label: name,
    description,
    parameters: inputSchema as unknown as AgentTool["parameters"],
    async execute(id, params) {
      const { content, isError, parts } = await setup.callTool({
        id,
        name,
        arguments: params as Record<string, unknown>,
      });
      // pi 0.80 knows a failure only by a throw, which cannot carry an image.
      if (isError && !parts) throw new Error(content);
      return {
        content: parts ?? [{ type: "text", text: content }],
        details: {},
        isError,
        terminate: endsRun,
      };
    },
  }));
}
