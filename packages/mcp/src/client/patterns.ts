import type { Tool as RemoteTool } from "@modelcontextprotocol/client";

const VALUE_KEYWORDS = new Set(["const", "default", "enum", "examples"]);
const MAP_KEYWORDS = new Set(["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"]);

/**
 * Servers in other languages write patterns that JavaScript cannot compile, and validators here would then refuse
 * every call. Such a pattern moves to the description, and the server is left to enforce it.
 */
export function withUsablePatterns(tool: RemoteTool): RemoteTool {
  const { inputSchema, outputSchema } = tool;
  return { ...tool, inputSchema: usable(inputSchema), ...(outputSchema && { outputSchema: usable(outputSchema) }) };
}

function usable<Node>(node: Node, isMap = false): Node {
  if (typeof node !== "object" || node === null) return node;
  if (Array.isArray(node)) return node.map((item: unknown) => usable(item)) as Node;
  const copy: Record<string, unknown> = Object.fromEntries(
    Object.entries(node).map(([key, value]: [string, unknown]) => {
      if (isMap) return [key, usable(value)];
      return [key, VALUE_KEYWORDS.has(key) ? value : usable(value, MAP_KEYWORDS.has(key))];
    }),
  );
  const { pattern, ...rest } = copy;
  if (typeof pattern !== "string" || compiles(pattern)) return copy as Node;
  const said = typeof rest.description === "string" ? `${rest.description} ` : "";
  return { ...rest, description: `${said}(must match ${pattern})` } as Node;
}

function compiles(pattern: string): boolean {
  try {
    new RegExp(pattern, "u");
    return true;
  } catch {
    return false;
  }
}
