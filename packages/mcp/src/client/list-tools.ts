import { type Client, specTypeSchemas, type Tool as RemoteTool } from "@modelcontextprotocol/client";
import { z } from "zod";
import { withUsablePatterns } from "./patterns.ts";

const MAX_PAGES = 1000;
const pageSchema = z.looseObject({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });
const namedSchema = z.object({ name: z.string() });

interface ListOptions {
  signal: AbortSignal;
  timeout: number;
  onSkipped(tool: string, problem: string): void;
}

/**
 * The tools that can be called, and the names of all that are listed. Each is validated alone, since the SDK would refuse the whole list for one bad tool.
 */
export async function listTools(
  client: Client,
  options: ListOptions,
): Promise<{ tools: RemoteTool[]; names: Set<string> }> {
  const { signal, timeout } = options;
  const tools = new Map<string, RemoteTool>();
  const names = new Set<string>();
  const cursors = new Set<string>();
  for (let params = {}; cursors.size < MAX_PAGES; ) {
    const page = await client.request({ method: "tools/list", params }, pageSchema, { signal, timeout });
    for (const listed of page.tools) {
      const tool = readTool(listed);
      const name = namedSchema.safeParse(listed).data?.name;
      if (name !== undefined) names.add(name);
      if (typeof tool === "string") options.onSkipped(name ?? "(no name)", tool);
      // This client does not use MCP tasks, so every call to such a tool would fail.
      else if (tool.execution?.taskSupport !== "required") tools.set(tool.name, withUsablePatterns(tool));
    }
    const cursor = page.nextCursor;
    if (cursor == null || cursors.has(cursor)) return { tools: [...tools.values()], names };
    cursors.add(cursor);
    params = { cursor };
  }
  throw new Error(`its list of tools has more than ${MAX_PAGES} pages`);
}

/** The tool, or what is wrong with it. */
function readTool(listed: unknown): RemoteTool | string {
  // Servers in other languages write null for a field that they leave out.
  const fields = Object.entries(listed ?? {}).filter(([, value]) => value !== null);
  const result = specTypeSchemas.Tool["~standard"].validate(Object.fromEntries(fields));
  if (!result.issues) return result.value;
  const [issue] = result.issues;
  const path = issue?.path?.map((part) => String(typeof part === "object" ? part.key : part)).join(".");
  return `${path}: ${issue?.message}`;
}
