import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import {
  type ContentBlock,
  type EmbeddedResource,
  RequestError,
  type ToolCall,
  type ToolCallContent,
} from "@agentclientprotocol/sdk";
import type { ToolPart } from "@fairlead/tool-stream";
import type { ApprovalRequest } from "../host/options.ts";
import { presentText, textOf } from "./present-text.ts";

const MAX_TITLE_CHARS = 200;

/** A prompt as one message: a mention stays in its sentence, an image in its place, and attached text follows. */
export function promptParts(blocks: readonly ContentBlock[]): ToolPart[] {
  const parts: ToolPart[] = [];
  const attachments: string[] = [];
  const say = (text: string, gap = ""): void => {
    const last = parts.at(-1);
    if (last?.type === "text") last.text += gap + text;
    else parts.push({ type: "text", text });
  };
  for (const [index, block] of blocks.entries()) {
    if (block.type === "text") say(block.text, blocks[index - 1]?.type === "text" ? "\n" : "");
    else if (block.type === "resource_link") say(`[${block.name}](${pathOrUri(block.uri)})`);
    else if (block.type === "image") parts.push({ type: "image", mimeType: block.mimeType, data: block.data });
    else if (block.type === "resource") {
      const place = pathOrUri(block.resource.uri);
      const content = resourceContent(block.resource);
      say(`[${place}]`);
      if (content.type === "image") parts.push(content);
      else attachments.push(`${place}:\n${fenced(content.text)}`);
    } else throw RequestError.invalidParams(undefined, `a prompt cannot hold ${block.type} content`);
  }
  for (const attachment of attachments) say(attachment, "\n\n");
  // An editor sends the space between two images as text, and providers refuse a blank text.
  return parts.filter((part) => part.type === "image" || part.text.trim() !== "");
}

/** A resource whose bytes are valid text, such as an SVG drawing, is sent as text. */
function resourceContent(resource: EmbeddedResource["resource"]): ToolPart {
  if ("text" in resource) return { type: "text", text: resource.text };
  const { blob, mimeType, uri } = resource;
  const text = textOf(Buffer.from(blob, "base64"));
  if (text !== undefined) return { type: "text", text };
  if (mimeType?.startsWith("image/")) return { type: "image", mimeType, data: blob };
  throw RequestError.invalidParams(undefined, `a prompt cannot hold ${pathOrUri(uri)}, which is not text or an image`);
}

/**
 * How an editor shows a call. The sandbox package's tools get commands, files and diffs; others get their name.
 * For a call that `isPast`, the disk no longer says what it replaced.
 */
export function describeCall(
  call: ApprovalRequest,
  cwd: string,
  { isPast }: { isPast: boolean },
): Omit<ToolCall, "toolCallId"> {
  const { name, arguments: rawInput } = call;
  const [command, path, oldText, newText, content] = ["command", "path", "oldText", "newText", "content"].map(
    (field) => (typeof rawInput[field] === "string" ? rawInput[field] : undefined),
  );
  if (name === "bash" && command !== undefined) {
    const title = titleOf(command);
    // Whoever approves a command must be able to read all of it.
    return { title, kind: "execute", rawInput, content: title === command ? [] : [textContent(command)] };
  }
  if (path === undefined || !["read", "write", "edit"].includes(name)) return { title: name, kind: "other", rawInput };
  const file = resolve(cwd, path);
  const onFile = { title: titleOf(`${name} ${path}`), locations: [{ path: file }], rawInput };
  if (name === "read") return { ...onFile, kind: "read" };
  const written = (name === "edit" ? newText : content) ?? "";
  const replaced = name === "edit" ? oldText : isPast ? undefined : presentText(cwd, file);
  // A diff without the old text would say that the file is new.
  const shown: ToolCallContent[] =
    replaced === undefined
      ? [
          { type: "content", content: { type: "text", text: "In place of whatever the file held:" } },
          textContent(written),
        ]
      : [{ type: "diff", path: file, oldText: replaced, newText: written }];
  return { ...onFile, kind: "edit", content: shown };
}

export function resultContent(result: { content: string; parts?: ToolPart[] }): ToolCallContent[] {
  const { parts = [{ type: "text", text: result.content }] } = result;
  return parts.map((part) => (part.type === "text" ? textContent(part.text) : { type: "content", content: part }));
}

export function textContent(text: string): ToolCallContent {
  return { type: "content", content: { type: "text", text: fenced(text) } };
}

/** Editors render Markdown, and a tool's output is not that. */
export function fenced(text: string): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text.replace(/\n$/, "").toWellFormed()}\n${fence}`;
}

function titleOf(text: string): string {
  const line = text.slice(0, MAX_TITLE_CHARS).split("\n", 1)[0] ?? "";
  return line === text ? text : `${line.toWellFormed()} …`;
}

function pathOrUri(uri: string): string {
  try {
    return fileURLToPath(uri) + new URL(uri).hash;
  } catch {
    return uri;
  }
}
