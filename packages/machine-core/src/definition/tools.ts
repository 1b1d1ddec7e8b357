import { workspaceTools } from "@fairlead/sandbox/tools";
import { expandNullable, type Tool } from "@fairlead/tool-stream";
import type { Machine, MachineContext } from "./machine.ts";

/** The machine's tools in its own order, each with `context` already supplied. */
export function machineTools(machine: Machine, context: MachineContext): Tool[] {
  const builtIn = workspaceTools(context.sandbox);
  return machine.tools.flatMap((tool): Tool[] => {
    if (typeof tool === "string") return builtIn.filter(({ name }) => name === tool);
    const { name, description } = tool;
    // pi would turn a null that `nullable` allows into text.
    const inputSchema = expandNullable(tool.inputSchema);
    return [{ name, description, inputSchema, execute: (input, base) => tool.execute(input, { ...base, ...context }) }];
  });
}
