import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type ContentBlock, RequestError, type ToolCall, type ToolCallContent } from "@agentclientprotocol/sdk";
import type { ToolPart } from "@fairlead/tool-stream";
import type { ApprovalRequest } from "../host/options.ts";
import { presentText, textOf } from "./present-text.ts";

const MAX_TITLE_CHARS = 200;

/** A prompt as one message: a mention stays in its sentence, and what was attached follows. */
export function promptText(blocks: readonly ContentBlock[]): string {
  const attachments: string[] = [];
  const pieces = blocks.map((block, index) => {
    if (block.type === "text") return blocks[index - 1]?.type === "text" ? `\n${block.text}` : block.text;
    if (block.type === "resource_link") return `[${block.name}](${pathOrUri(block.uri)})`;
    if (block.type !== "resource")
      throw RequestError.invalidParams(undefined, `a prompt cannot hold ${block.type} content`);
    const { resource } = block;
    const place = pathOrUri(resource.uri);
    const text = "text" in resource ? resource.text : textOf(Buffer.from(resource.blob, "base64"));
    if (text === undefined)
      throw RequestError.invalidParams(undefined, `a prompt cannot hold ${place}, which is not text`);
    attachments.push(`${place}:\n${fenced(text)}`);
    return `[${place}]`;
  });
  return [pieces.join(""), ...attachments].join("\n\n");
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
