import { workspaceTools } from "@fairlead/sandbox/tools";
import type { Tool } from "@fairlead/tool-stream";
import type { Machine, MachineContext } from "./machine.ts";

/** The machine's tools in its own order, each with `context` already supplied. */
export function machineTools(machine: Machine, context: MachineContext): Tool[] {
  const builtIn = workspaceTools(context.sandbox);
  return machine.tools.flatMap((tool): Tool[] => {
    if (typeof tool === "string") return builtIn.filter(({ name }) => name === tool);
    const { name, description, inputSchema } = tool;
    return [{ name, description, inputSchema, execute: (input, base) => tool.execute(input, { ...base, ...context }) }];
  });
}
