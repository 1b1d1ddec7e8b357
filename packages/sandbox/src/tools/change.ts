import { isAscii, isUtf8 } from "node:buffer";
import { encodingOf } from "@fairlead/internals";
import { defineTool, type Tool } from "@fairlead/tool-stream";
import { z } from "zod";
import type { Secret } from "../secrets.ts";
import type { WorkspaceFiles } from "./files.ts";
import { pathInput } from "./path-input.ts";
import { readAt } from "./read.ts";
import { type Encoded, encodeLike, isLegacyText, withCrlf } from "./text-form.ts";

const SNIFF_BYTES = 64 * 1024;

export function writeTool(files: WorkspaceFiles, secrets: readonly Secret[] = []): Tool {
  return defineTool({
    name: "write",
    description: "Create or replace a file, wherever commands can. Missing folders are created.",
    input: z.object({ path: pathInput, content: z.string() }),
    writes: () => [],
    async execute({ path, content }, context) {
      const { isScratch } = files.view.resolve(path, true);
      const mask = secrets.find((secret) => content.includes(secret.mask))?.mask;
      if (mask) throw new Error(`${mask} only stands for a secret, and would replace it. Use edit on the other lines`);
      const twin = files.view.nearest(path).note;
      let encoded: Encoded = { bytes: Buffer.alloc(0), kept: [] };
      let isRecoded = false;
      await files.replace(path, {
        context,
        isPartial: false,
        async produce(old) {
          const start = old ? await readAt(old.file, 0, SNIFF_BYTES) : Buffer.alloc(0);
          encoded = encodeLike(start, content);
          isRecoded = isLegacyText(start) && !isAscii(encoded.bytes);
          return encoded.bytes;
        },
      });
      const { bytes, kept } = encoded;
      return [
        `Wrote ${bytes.length} bytes to ${path}`,
        kept.length > 0 ? `The file's ${kept.join(" and ")} stayed as before; use bash to change that` : [],
        isRecoded ? "The file was not UTF-8, and now is; use iconv to change it back" : [],
        twin ? `It is a new file, beside one whose name only looks the same. ${twin}` : [],
        isScratch ? "It is outside the workspace, in the sandbox's temporary files, which the user does not see" : [],
      ]
        .flat()
        .join(". ");
    },
  });
}

export function editTool(files: WorkspaceFiles, { maxEditBytes }: { maxEditBytes: number }): Tool {
  return defineTool({
    name: "edit",
    description: "Replace one piece of text in a file. oldText must occur exactly once, whitespace included.",
    input: z.object({ path: pathInput, oldText: z.string().min(1), newText: z.string() }),
    writes: () => [],
    async execute({ path: typed, oldText, newText }, context) {
      const { path, note } = files.view.nearest(typed);
      const notes = note ? [note] : [];
      await files.replace(path, {
        context,
        isPartial: true,
        async produce(old) {
          const size = old?.stats.size ?? 0;
          if (size > maxEditBytes)
            throw new Error(`${path} has ${size} bytes, over the limit of ${maxEditBytes}. Change it with bash`);
          const content = (await old?.file.readFile()) ?? Buffer.alloc(0);
          // A match of one character would put UTF-8 in, and shift every character after it.
          if (encodingOf(content) !== "utf-8")
            throw new Error(`${path} is a UTF-16 file. Replace it with write, or change it with bash`);
          if (!isUtf8(content) && !isAscii(Buffer.from(newText)))
            notes.push("The file is not UTF-8 but the new text is, so it now mixes two encodings. Mend that with bash");
          return replaceOnce(content, { path, oldText, newText });
        },
      });
      return [`Edited ${path}`, ...notes.map((line) => `[${line}]`)].join("\n");
    },
  });
}

/** Works on bytes, so all that lies outside the match stays as it was, in any encoding. */
function replaceOnce(
  content: Buffer,
  { path, oldText, newText }: { path: string; oldText: string; newText: string },
): Buffer {
  // Models write "\n" whatever the file has.
  const usesCrlf = content[content.indexOf("\n") - 1] === 0x0d;
  const spellings = usesCrlf ? [withCrlf(oldText), oldText] : [oldText, withCrlf(oldText)];
  const match = spellings.find((spelling) => content.includes(spelling));
  if (match === undefined)
    throw new Error(`oldText does not occur in ${path}. Read the file, and copy the text exactly`);
  const start = content.indexOf(match);
  if (content.includes(match, start + 1))
    throw new Error(`oldText occurs more than once in ${path}. Include more of the lines around it`);
  const isCrlfHere = match.includes("\n") ? match.includes("\r\n") : usesCrlf;
  const replacement = Buffer.from(isCrlfHere ? withCrlf(newText) : newText);
  return Buffer.concat([content.subarray(0, start), replacement, content.subarray(start + Buffer.byteLength(match))]);
}
