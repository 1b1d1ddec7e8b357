import { MAX_TIMER_MS, attempt, describeIssues } from "@fairlead/internals";
import { z } from "zod";
import { checkToolInput } from "./input.ts";
import { CONTENT, type Tool, type ToolContext, toolPartSchema, type ToolResult } from "./tool.ts";

const DEFAULT_ABORT_GRACE_MS = 2000;
const contentSchema = z.object({ parts: z.array(toolPartSchema), isError: z.boolean(), value: z.unknown().optional() });

export interface RunToolOptions {
  /** How long an aborted tool may take to return before it is given up on. Default 2 s. */
  abortGraceMs?: number;
}

/**
 * Validates the arguments, runs the tool and gives exactly one result. It never rejects: bad arguments, a throw and
 * a value that JSON cannot hold are error results. Progress after the result is dropped.
 */
export async function runTool<Extra>(
  tool: Tool<Extra>,
  input: unknown,
  context: ToolContext & Extra,
  { abortGraceMs = DEFAULT_ABORT_GRACE_MS }: RunToolOptions = {},
): Promise<ToolResult> {
  const { signal } = context;
  if (signal.aborted) return failure(`Tool "${tool.name}" was aborted before it started`);
  const problem = checkToolInput(tool, input);
  if (problem) return failure(problem);

  let isSettled = false;
  let timer: NodeJS.Timeout | undefined;
  const abandoned = Promise.withResolvers<never>();
  const startGrace = (): void => {
    const error = new Error(`Tool "${tool.name}" was aborted and did not stop; its outcome is unknown`);
    timer = setTimeout(abandoned.reject, Math.min(Math.max(abortGraceMs, 0), MAX_TIMER_MS), error);
  };
  const progress = (text: string): void => {
    if (!isSettled) context.progress(text);
  };
  signal.addEventListener("abort", startGrace, { once: true });
  try {
    const running = tool.execute(input as Record<string, unknown>, { ...context, progress });
    return toResult(tool.name, await Promise.race([running, abandoned.promise]));
  } catch (error) {
    return failure(describeThrown(error) || `Tool "${tool.name}" failed`);
  } finally {
    isSettled = true;
    clearTimeout(timer);
    signal.removeEventListener("abort", startGrace);
  }
}

function toResult(name: string, output: unknown): ToolResult {
  if (typeof output === "string") return { content: output, isError: false };
  if (output === undefined) return { content: "", isError: false };
  if (typeof output === "object" && output !== null && CONTENT in output) return fromContent(name, output);
  return fromValue(name, output);
}

function fromValue(name: string, output: unknown): ToolResult {
  try {
    const content = JSON.stringify(output, refuseLossy) as string | undefined;
    if (content === undefined) throw new TypeError("its toJSON gave nothing");
    return { content, isError: false, value: output };
  } catch (error) {
    return failure(`Tool "${name}" returned a value that is not JSON: ${describeThrown(error)}`);
  }
}

function fromContent(name: string, output: object): ToolResult {
  const parsed = contentSchema.safeParse(output);
  if (!parsed.success) return failure(`Tool "${name}" returned bad content: ${describeIssues(parsed.error)}`);
  const { parts, isError, value } = parsed.data;
  const checked = value === undefined ? undefined : fromValue(name, value);
  if (checked?.isError) return checked;
  const content = parts.map((part) => (part.type === "text" ? part.text : `[image: ${part.mimeType}]`)).join("\n");
  return { ...checked, content, isError, ...(parts.some((part) => part.type === "image") && { parts }) };
}

/** `JSON.stringify` would turn these into `null`, `{}` or nothing, without a word. */
function refuseLossy(key: string, value: unknown): unknown {
  const isLossy =
    (typeof value === "number" && !Number.isFinite(value)) ||
    typeof value === "function" ||
    typeof value === "symbol" ||
    isOpaque(value);
  if (!isLossy) return value;
  const what = typeof value === "number" ? String(value) : `of type ${tagOf(value)}`;
  throw new TypeError(key ? `"${key}" is ${what}` : `it is ${what}`);
}

/** A built-in that keeps its content out of its own keys: a Map, a Set, an Error, a Promise, a Response and so on. */
function isOpaque(value: unknown): boolean {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return false;
  if (value instanceof Map || value instanceof Set || value instanceof Error || value instanceof Promise) return true;
  return tagOf(value) !== "Object" && !ArrayBuffer.isView(value) && Object.keys(value).length === 0;
}

function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

function describeThrown(thrown: unknown): string {
  if (thrown instanceof Error) return thrown.message;
  return typeof thrown === "string" ? thrown : (attempt(() => JSON.stringify(thrown)) ?? "");
}

function failure(content: string): ToolResult {
  return { content, isError: true };
}
