import { attempt, imageTypeOf, quoteInexactNumbers } from "@fairlead/internals";
import { toolContent, type ToolPart } from "@fairlead/tool-stream";
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { exactCopyIn } from "../exact-copy.ts";

export interface ResultLimits {
  maxTextBytes: number;
  maxImageBytes: number;
}

/** What a `Tool` returns for an MCP result. The model gets both text and structured value, but nothing twice. */
export function toToolOutput(result: CallToolResult, limits: ResultLimits): unknown {
  const { content, structuredContent, isError = false } = result;
  const copy = exactCopyIn(result._meta);
  const value: unknown = copy === undefined ? structuredContent : JSON.parse(quoteInexactNumbers(copy));
  const { maxTextBytes } = limits;
  const parts = content.map((block) => toPart(block, limits));
  if (value === undefined) return toolContent(clip(parts, maxTextBytes), { isError });
  const json = JSON.stringify(value);
  const pieces = piecesOf(value);
  const others = parts.filter((part) => part.type !== "text" || !pieces.has(compact(part.text)));
  if (isError || parts.some((part) => part.type !== "text") || Buffer.byteLength(json) > maxTextBytes) {
    const hasCopy = others.length < parts.length;
    return toolContent(clip(hasCopy ? parts : [...parts, text(json)], maxTextBytes), { isError });
  }
  return others.length === 0 ? value : toolContent(clip([...others, text(json)], maxTextBytes), { value });
}

/** The texts that only repeat a value. Servers often wrap the text in a field, or give one text for each item of a list. */
function piecesOf(value: unknown): Set<string> {
  const fields: unknown[] = typeof value === "object" && value !== null ? Object.values(value) : [];
  const pieces = [value, ...fields, ...fields.flat()];
  return new Set(pieces.map((piece) => (typeof piece === "string" ? compact(piece) : JSON.stringify(piece))));
}

function compact(maybeJson: string): string {
  return attempt(() => JSON.stringify(JSON.parse(quoteInexactNumbers(maybeJson)))) ?? maybeJson;
}

/** A model reads errors too, and a server's may be a whole web page. */
export function toToolError(error: unknown, { maxTextBytes }: ResultLimits): unknown {
  if (!(error instanceof Error) || Buffer.byteLength(error.message) <= maxTextBytes) return error;
  const lines = clip([text(error.message)], maxTextBytes).flatMap((part) => (part.type === "text" ? part.text : []));
  return new Error(lines.join("\n"));
}

function toPart(block: ContentBlock, limits: ResultLimits): ToolPart {
  switch (block.type) {
    case "text":
      return text(block.text);
    case "image":
    case "audio":
      return binary(block.type, block.mimeType, block.data, limits);
    case "resource_link":
      return text(`[resource ${block.name}: ${block.uri}]${block.description ? ` ${block.description}` : ""}`);
    case "resource": {
      const { resource } = block;
      if ("text" in resource) return text(`[resource ${resource.uri}]\n${resource.text}`);
      return binary(`resource ${resource.uri}`, resource.mimeType ?? "unknown type", resource.blob, limits);
    }
  }
}

function binary(what: string, mimeType: string, base64: string, { maxImageBytes }: ResultLimits): ToolPart {
  const bytes = Buffer.from(base64, "base64");
  // A provider refuses a whole conversation for one image that it cannot take, or whose bytes are of another type.
  const realType = imageTypeOf(bytes);
  if (realType && bytes.length <= maxImageBytes) {
    return { type: "image", mimeType: realType, data: bytes.toString("base64") };
  }
  return text(`[${what} left out: ${mimeType}, ${bytes.length} bytes]`);
}

function clip(parts: ToolPart[], maxBytes: number): ToolPart[] {
  let room = maxBytes;
  const kept = parts.flatMap((part): ToolPart[] => {
    if (part.type !== "text") return [part];
    const before = room;
    room -= Buffer.byteLength(part.text);
    if (room >= 0) return [part];
    // In stream mode the decoder holds back a character that was cut in two.
    return before > 0
      ? [text(new TextDecoder().decode(Buffer.from(part.text).subarray(0, before), { stream: true }))]
      : [];
  });
  return room >= 0 ? kept : [...kept, text(`[${-room} more bytes were left out; ask for less]`)];
}

function text(value: string): ToolPart {
  return { type: "text", text: value };
}
