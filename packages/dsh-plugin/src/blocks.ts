import { messageOf } from "@fairlead/internals";
import type { ToolResult } from "@fairlead/tool-stream";
import type { Block, Call, DshContext } from "./dsh.ts";

/** A cell's result as dsh's content. A figure is a picture only for a model that takes images; the text names its file. */
export async function toBlocks(dsh: DshContext, call: Call, { content, parts }: ToolResult): Promise<Block[]> {
  if (!parts) return [{ type: "text", text: content }];
  const attachments = (await takesImages(dsh, call)) ? dsh.get("attachments") : undefined;
  const blocks: Block[] = [];
  for (const part of parts) {
    if (part.type === "text") blocks.push({ type: "text", text: part.text });
    if (part.type !== "image" || !attachments) continue;
    try {
      const attachment = await attachments.saveImage({
        data: Buffer.from(part.data, "base64"),
        mediaType: part.mimeType,
      });
      blocks.push({ type: "image", attachment });
    } catch (error) {
      blocks.push({ type: "text", text: `[The figure cannot be shown: ${messageOf(error)}]` });
    }
  }
  return blocks;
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
