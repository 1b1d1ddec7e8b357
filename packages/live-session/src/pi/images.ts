import type { ImageContent, Message, TextContent } from "@earendil-works/pi-ai";
import { type ImageHeader, readImageHeader } from "@fairlead/internals";
import type { ImageLimits } from "@fairlead/llm-sse-bridge/providers";

type Part = TextContent | ImageContent;

const headers = new WeakMap<ImageContent, ImageHeader | undefined>();

function headerOf(image: ImageContent): ImageHeader | undefined {
  if (!headers.has(image)) headers.set(image, readImageHeader(Buffer.from(image.data, "base64")));
  return headers.get(image);
}

const sideOf = (image: ImageContent): number => headerOf(image)?.longestSide ?? 0;

/**
 * The messages with a note in place of each image that would get the request refused, and with it every later one.
 * When there are too many, the oldest go until half the room is free, so the cached prefix changes rarely.
 */
export function fitImages(messages: Message[], limits: ImageLimits): Message[] {
  const fitted = messages.slice();
  const shown: { image: ImageContent; leaveOut(): void }[] = [];
  const isOver = (share: number): boolean =>
    shown.reduce((sum, { image }) => sum + image.data.length, 0) > limits.requestBytes * share ||
    shown.length > limits.count * share ||
    (shown.length > limits.countWithLarge * share && shown.some(({ image }) => sideOf(image) > limits.largeSide));

  messages.forEach((message, index) => {
    if (message.role !== "user" && message.role !== "toolResult") return;
    if (!Array.isArray(message.content) || !message.content.some(({ type }) => type === "image")) return;
    // Anthropic refuses a blank text part.
    const content: Part[] = message.content.filter((part) => part.type !== "text" || part.text.trim() !== "");
    fitted[index] = { ...message, content };
    content.forEach((image, at) => {
      if (image.type !== "image") return;
      const leaveOut = (reason = "the conversation has too many images"): void => {
        content[at] = { type: "text", text: `[An image is left out here: ${reason}]` };
      };
      // It also refuses an image that is not of the type that it was said to be.
      const mimeType = headerOf(image)?.mimeType ?? image.mimeType;
      if (!/^image\/(?:png|jpeg|gif|webp)$/.test(mimeType)) return leaveOut("it is not a PNG, JPEG, GIF or WebP");
      const excess = excessOf(image, limits);
      if (excess) return leaveOut(`${excess}. Scale it down or crop it`);
      content[at] = { ...image, mimeType };
      shown.push({ image, leaveOut });
      if (isOver(1)) while (shown.length > 1 && isOver(0.5)) shown.shift()?.leaveOut();
    });
  });
  return fitted;
}

function excessOf(image: ImageContent, { side, imageBytes }: ImageLimits): string | undefined {
  if (image.data.length > imageBytes) return `it is over the model's limit of ${imageBytes * 0.75} bytes`;
  return sideOf(image) > side ? `a side of ${sideOf(image)} pixels is over the model's limit of ${side}` : undefined;
}
