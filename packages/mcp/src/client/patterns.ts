import { attempt, editSchemas } from "@fairlead/internals";
import type { Tool as RemoteTool } from "@modelcontextprotocol/client";

/**
 * Servers in other languages write patterns that JavaScript cannot compile, and validators here would then refuse
 * every call. Such a pattern moves to the description, and the server is left to enforce it.
 */
export function withUsablePatterns(tool: RemoteTool): RemoteTool {
  const { inputSchema, outputSchema } = tool;
  return { ...tool, inputSchema: usable(inputSchema), ...(outputSchema && { outputSchema: usable(outputSchema) }) };
}

function usable<Schema extends object>(root: Schema): Schema {
  return editSchemas(root, (schema) => {
    const { pattern, description } = schema;
    if (typeof pattern !== "string" || attempt(() => new RegExp(pattern, "u"))) return;
    delete schema.pattern;
    schema.description = `${typeof description === "string" ? `${description} ` : ""}(must match ${pattern})`;
  });
}
