import { isDeepStrictEqual } from "node:util";
import { workspaceTools } from "@fairlead/sandbox/tools";
import { expandNullable, type Tool } from "@fairlead/tool-stream";
import type { Machine, MachineContext } from "./machine.ts";

/** The machine's tools in its own order, each with `context` already supplied. */
export function machineTools(machine: Machine, context: MachineContext): Tool[] {
  const builtIn = workspaceTools(context.sandbox);
  return machine.tools.flatMap((tool): Tool[] => {
    if (typeof tool === "string") return builtIn.filter(({ name }) => name === tool);
    const { name, description, idempotent, parallel, readOnly } = tool;
    // pi would turn a null into text, even where the schema's `nullable` allows it.
    const expanded = expandNullable(tool.inputSchema);
    // A schema made with zod is validated by zod only if it is the same object, so it must not be copied needlessly.
    const inputSchema = isDeepStrictEqual(expanded, tool.inputSchema) ? tool.inputSchema : expanded;
    const execute: Tool["execute"] = (input, base) => tool.execute(input, { ...base, ...context });
    return [{ name, description, inputSchema, idempotent, parallel, readOnly, execute }];
  });
}
