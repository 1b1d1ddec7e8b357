import { jsonBytes } from "@fairlead/internals";
import { type ToolPart, toolPartSchema } from "@fairlead/tool-stream";
import { z } from "zod";
import { invalid, parseOptions } from "../errors.ts";

/**
 * Text, or a list of texts and images. An image's `data` is base64. Without the model's `images`, an image is not
 * shown, and there is a warning.
 */
export type Message = string | readonly ToolPart[];

const partsSchema = z.array(
  toolPartSchema.refine(
    (part) => part.type === "text" || (part.mimeType.startsWith("image/") && part.data !== ""),
    'an image needs data, and a mimeType such as "image/png"',
  ),
);

export function checkMessageId(id: unknown): void {
  if (typeof id !== "string" || !/^[!-~]{1,200}$/.test(id))
    throw invalid("A message's id must be 1 to 200 ASCII characters, with no spaces");
}

/** As it is journalled: `parts` only if it holds an image, which `text` then names. */
export function readMessage(message: Message, maxBytes: number): { text: string; parts?: ToolPart[] } {
  const parts = Array.isArray(message) ? parseOptions(partsSchema, message, "message") : undefined;
  const text =
    parts?.map((part) => (part.type === "text" ? part.text : `[image: ${part.mimeType}]`)).join("\n") ?? message;
  if (typeof text !== "string" || text.trim() === "") throw invalid("A message needs some text, or an image");
  const hasImage = parts?.some(({ type }) => type === "image");
  if (jsonBytes(hasImage ? [text, parts] : text) > maxBytes) {
    throw invalid(`The message is over the limit of ${maxBytes} bytes (maxMessageBytes)`);
  }
  return hasImage ? { text, parts } : { text };
}
