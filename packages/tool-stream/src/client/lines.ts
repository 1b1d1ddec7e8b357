import { convertRawNumbers, describeIssues, quoteInexactNumbers } from "@fairlead/internals";
import { z } from "zod";
import { ToolStreamError } from "../errors.ts";
import { type Tool, toolPartSchema, type ToolResult } from "../tool.ts";

// Ticks, and lines of kinds added later, have none of these fields.
const lineSchema = z.object({
  progress: z.string().optional(),
  result: z.string().optional(),
  isError: z.boolean().optional(),
  parts: z.array(toolPartSchema).optional(),
  isJson: z.boolean().optional(),
  value: z.unknown().optional(),
});

const listingSchema = z.object({
  tools: z.array(
    z.object({
      name: z.string(),
      description: z.string(),
      inputSchema: z.record(z.string(), z.unknown()),
      idempotent: z.boolean().optional(),
      parallel: z.boolean().optional(),
      readOnly: z.boolean().optional(),
    }),
  ),
});

export function readCallLine(line: unknown, onProgress?: (text: string) => void): ToolResult | undefined {
  const { progress, result: content, isError = false, parts, isJson, value } = parse(lineSchema, line);
  if (progress !== undefined) onProgress?.(progress);
  if (content === undefined) return undefined;
  const result = {
    content,
    isError,
    ...(parts && { parts }),
    ...(value !== undefined && { value: convertRawNumbers(value, String) }),
  };
  if (!isJson) return result;
  try {
    return { ...result, value: JSON.parse(quoteInexactNumbers(content)) as unknown };
  } catch (cause) {
    throw new ToolStreamError("invalid_response", "The tool server marked a result as JSON that is not", { cause });
  }
}

export function readListing(line: unknown): Omit<Tool, "execute">[] {
  // A bound such as 2^63 - 1 is common in a schema, and does no harm when it is rounded.
  return parse(listingSchema, convertRawNumbers(line, Number)).tools;
}

function parse<T>(schema: z.ZodType<T>, line: unknown): T {
  const parsed = schema.safeParse(line);
  if (parsed.success) return parsed.data;
  throw new ToolStreamError("invalid_response", `The tool server sent a bad line: ${describeIssues(parsed.error)}`);
}
