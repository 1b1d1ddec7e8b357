import { defineTool, type Tool } from "@fairlead/tool-stream";
import { z } from "zod";
import type { WorkspaceFiles } from "./files.ts";
import { pathInput } from "./path-input.ts";

export function writeTool(files: WorkspaceFiles): Tool {
  return defineTool({
    name: "write",
    description: "Create or replace a file in the workspace. Missing folders are created.",
    input: z.object({ path: pathInput, content: z.string() }),
    async execute({ path, content }, { signal }) {
      await files.replace(path, signal, () => content);
      return `Wrote ${Buffer.byteLength(content)} bytes to ${path}`;
    },
  });
}

export function editTool(files: WorkspaceFiles, { maxEditBytes }: { maxEditBytes: number }): Tool {
  return defineTool({
    name: "edit",
    description:
      "Replace one piece of text in a file of the workspace. oldText must occur exactly once, whitespace included.",
    input: z.object({ path: pathInput, oldText: z.string().min(1), newText: z.string() }),
    async execute({ path, oldText, newText }, { signal }) {
      await files.replace(path, signal, () =>
        files.read(path, async (file, { size }) => {
          if (size > maxEditBytes)
            throw new Error(`${path} has ${size} bytes, over the limit of ${maxEditBytes}. Change it with bash`);
          return replaceOnce(await file.readFile(), { path, oldText, newText });
        }),
      );
      return `Edited ${path}`;
    },
  });
}

/** Works on bytes, so all that lies outside the match stays as it was, in any encoding. */
function replaceOnce(
  content: Buffer,
  { path, oldText, newText }: { path: string; oldText: string; newText: string },
): Buffer {
  // Models write "\n" whatever the file has.
  const withCrlf = (text: string): string => text.replace(/\r?\n/g, "\r\n");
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
