import { isUtf8 } from "node:buffer";
import type { FileHandle } from "node:fs/promises";
import { abortable, imageTypeOf } from "@fairlead/internals";
import { defineTool, type Tool, toolContent } from "@fairlead/tool-stream";
import { z } from "zod";
import type { WorkspaceFiles } from "./files.ts";
import { characterBoundary } from "./head-and-tail.ts";
import { pathInput } from "./path-input.ts";

const DEFAULT_LINES = 2000;
const SNIFF_BYTES = 8192;
const SCAN_BYTES = 1024 * 1024;
const NEWLINE = 0x0a;

export function readTool(files: WorkspaceFiles, limits: { maxOutputBytes: number; maxImageBytes: number }): Tool {
  return defineTool({
    name: "read",
    description:
      "Read a text file or an image (PNG, JPEG, GIF, WebP) that commands can see. A long file comes in pages.",
    idempotent: true,
    readOnly: true,
    input: z.object({
      path: pathInput,
      offset: z.int().min(0).optional().describe("The first line, counted from 1"),
      limit: z.int().positive().optional().describe(`The most lines. Default ${DEFAULT_LINES}`),
    }),
    async execute({ path: typed, offset, limit = DEFAULT_LINES }, context) {
      await abortable(files.view.ready ?? Promise.resolve(), context.signal);
      const { path, note } = files.view.nearest(typed);
      const noted = (text: string): string => (note ? `${text}\n[${note}]` : text);
      return await files.show(path, context, async (file, { size }) => {
        if (size === 0) return noted("(empty file)");
        const start = await readAt(file, 0, SNIFF_BYTES);
        const mimeType = imageTypeOf(start);
        if (mimeType) {
          if (size > limits.maxImageBytes) {
            throw new Error(
              `${path} is an image of ${size} bytes, over the limit of ${limits.maxImageBytes}. Scale it down first`,
            );
          }
          const data = (await readAt(file, 0, size)).toString("base64");
          return toolContent([
            { type: "image", mimeType, data },
            ...(note ? [{ type: "text" as const, text: note }] : []),
          ]);
        }
        if (start.includes(0))
          throw new Error(`${path} is a binary or UTF-16 file of ${size} bytes. Inspect or convert it with bash`);
        const firstLine = offset || 1;
        const position = await findLine(file, firstLine, context.signal);
        if (position >= size) throw new Error(`${path} has fewer than ${firstLine} lines`);
        const bytes = await readAt(file, position, limits.maxOutputBytes + 1);
        return noted(page(bytes, { firstLine, maxLines: limit, maxBytes: limits.maxOutputBytes }));
      });
    },
  });
}

/** `bytes` holds one more than `maxBytes` unless the file ends sooner. */
function page(
  bytes: Buffer,
  { firstLine, maxLines, maxBytes }: { firstLine: number; maxLines: number; maxBytes: number },
): string {
  let end = 0;
  let lines = 0;
  while (lines < maxLines && end < bytes.length) {
    const next = bytes.indexOf(NEWLINE, end) + 1 || bytes.length;
    if (next > maxBytes) break;
    end = next;
    lines++;
  }
  const notes: string[] = [];
  if (lines === 0) {
    end = characterBoundary(bytes, maxBytes, -1);
    notes.push(
      `Line ${firstLine} is cut after ${end} bytes; use bash for its rest. The next line is offset=${firstLine + 1}`,
    );
  } else if (end < bytes.length) {
    notes.push(`Lines ${firstLine}-${firstLine + lines - 1}. Continue with offset=${firstLine + lines}`);
  }
  const shown = bytes.subarray(0, end);
  if (!isUtf8(shown)) notes.push("Bytes that are not UTF-8 are shown as \uFFFD");
  return [shown.toString(), ...notes.map((note) => `[${note}]`)].join("\n");
}

/** The position at which a line starts; infinite if the file has no such line. */
async function findLine(file: FileHandle, line: number, signal: AbortSignal): Promise<number> {
  let remaining = line - 1;
  let position = 0;
  while (remaining > 0) {
    signal.throwIfAborted();
    const chunk = await readAt(file, position, SCAN_BYTES);
    if (chunk.length === 0) return Number.POSITIVE_INFINITY;
    for (let index = chunk.indexOf(NEWLINE); index >= 0; index = chunk.indexOf(NEWLINE, index + 1)) {
      if (--remaining === 0) return position + index + 1;
    }
    position += chunk.length;
  }
  return position;
}

export async function readAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}
