import { z } from "zod";
import type { NoteReader, Notes } from "./notes.ts";
import type { ToolFiles } from "./writes.ts";

export type JsonSchema = Record<string, unknown>;

export interface ToolContext {
  /** Aborted when nobody waits for the result any more. */
  signal: AbortSignal;
  /** Shows a piece of output while the tool runs. The model never sees it. */
  progress(text: string): void;
  /** The host's id for this call. A call that is run again after a crash keeps it. */
  callId: string;
  /** Present if the host keeps the history of the tools' files. */
  files?: ToolFiles;
  /** Present if the host keeps facts with the conversation, as a session does. */
  notes?: Notes;
}

/** `Extra` is what a particular host adds to the context. */
export interface Tool<Extra = unknown> {
  name: string;
  description: string;
  inputSchema: JsonSchema;
  /** True if running a call twice does no harm, so that a host may repeat one whose outcome it lost. */
  idempotent?: boolean;
  /** True if a call may run beside the other calls of the same reply that say so too. */
  parallel?: boolean;
  /** True if the tool changes nothing, which makes it both `parallel` and `idempotent`. */
  readOnly?: boolean;
  /**
   * Names the files and folders that a call will write, absolute or relative to the workspace. It promises that the call
   * writes no others but those that it gives to `context.files.willWrite`. Without it, or if it gives undefined, a host
   * cannot tell the call's changes from anyone else's.
   */
  writes?(input: Record<string, unknown>): readonly string[] | undefined | Promise<readonly string[] | undefined>;
  /** Called as a host opens a session. What it returns is added to the system prompt, such as what a restart has lost. */
  brief?(notes: NoteReader): string | undefined;
  /**
   * Returns, or resolves to, a string, a JSON value or `toolContent(...)`. `undefined` is empty text. A throw is an
   * error result, and so is a value that JSON cannot hold: a cycle, a bigint, `NaN`, a function, a `Map`, an `Error` or
   * a nested promise.
   */
  execute(input: Record<string, unknown>, context: ToolContext & Extra): unknown;
}

export const toolPartSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("image"), mimeType: z.string(), data: z.base64() }),
]);

export type ToolPart = z.infer<typeof toolPartSchema>;

export interface ToolResult {
  /** The result as text. An image is named here and carried in `parts`. */
  content: string;
  isError: boolean;
  /** Present when the result holds an image. */
  parts?: ToolPart[];
  /** For programs: the JSON value other than a string that the tool returned, or the `value` of its `toolContent`. */
  value?: unknown;
}

// Registered, so that it survives two copies of this package in one program.
export const CONTENT: unique symbol = Symbol.for("fairlead.toolContent");

export interface ToolContent {
  readonly [CONTENT]: true;
  readonly parts: readonly ToolPart[];
  readonly isError: boolean;
  readonly value?: unknown;
}

/** A result made of text and images, or one that is an error without a throw. The model never sees `value`. */
export function toolContent(
  parts: string | readonly ToolPart[],
  options: { isError?: boolean; value?: unknown } = {},
): ToolContent {
  return {
    [CONTENT]: true,
    parts: typeof parts === "string" ? [{ type: "text", text: parts }] : parts,
    isError: options.isError ?? false,
    ...(options.value !== undefined && { value: options.value }),
  };
}
