import { randomUUID } from "node:crypto";
import { messageOf } from "@fairlead/internals";
import type { ToolResult } from "@fairlead/tool-stream";
import { type Block, type Call, type DshContext, name, type RunningCall } from "./dsh.ts";

/** A cell's result as dsh's content: its text, and its figures if the model takes images. The text names their files. */
export async function toBlocks(
  dsh: DshContext,
  call: Call,
  { content, parts = [{ type: "text", text: content }] }: ToolResult,
): Promise<{ text: string; images: Block[] }> {
  const lines = parts.flatMap((part) => (part.type === "text" ? part.text : []));
  const figures = parts.filter((part) => part.type === "image");
  const images: Block[] = [];
  if (figures.length === 0) return { text: lines.join("\n"), images };
  const attachments = (await takesImages(dsh, call)) ? dsh.get("attachments") : undefined;
  if (!attachments) return { text: [...lines, "[No figure is shown: this model takes no images]"].join("\n"), images };
  for (const { data, mimeType } of figures) {
    try {
      const attachment = await attachments.saveImage({ data: Buffer.from(data, "base64"), mediaType: mimeType });
      images.push({ type: "image", attachment });
    } catch (error) {
      lines.push(`[A figure cannot be shown: ${messageOf(error)}]`);
    }
  }
  return { text: lines.join("\n"), images };
}

/** Shows the model content that the cell's result cannot carry. dsh sends it as a message after that result. */
export function showAfter(cell: RunningCall, content: Block[]): void {
  cell.deferContext({ id: randomUUID(), role: "user", content, source: { kind: "plugin", plugin: name } });
}

async function takesImages(dsh: DshContext, { agent, signal }: Call): Promise<boolean> {
  const { provider, model } = { ...agent?.options, ...agent?.session.requestHeader()?.config };
  if (provider === undefined || model === undefined) return false;
  const info = await dsh
    .get("llm")
    ?.resolveModelInfo(provider, model, signal)
    .catch(() => undefined);
  return info?.inputModalities?.includes("image") ?? false;
}
