// `@FILE` in a message sends that file with it. It is read as the agent would read it, so a link leads nowhere else.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { oneLine, UsageError } from "@fairlead/cli-kit";
import { attempt } from "@fairlead/internals";
import type { Sandbox } from "@fairlead/sandbox";
import { workspaceTools } from "@fairlead/sandbox/tools";
import { runTool, type Tool, type ToolPart } from "@fairlead/tool-stream";

const MENTION = /(?<![^\s(])@(?:"([^"\n]+)"|(\S+))/g;
const MAX_FILES = 20;
export const FILES_HEADING = "\n\nThe files that I name with @:\n";

/** Empty if the text names no file. A word such as `@someone` stays text. */
export async function mentionedFiles(text: string, sandbox: Sandbox<string>, signal: AbortSignal): Promise<ToolPart[]> {
  const isFile = (path: string): boolean => attempt(() => statSync(resolve(sandbox.workspace, path)).isFile()) === true;
  const named = [...text.matchAll(MENTION)].flatMap(
    ([, quoted, word = ""]) => (quoted ? [quoted] : [word, word.replace(/[.,;:!?)]+$/, "")]).find(isFile) ?? [],
  );
  const paths = [...new Set(named)];
  if (paths.length > MAX_FILES)
    throw new UsageError(`A message can name ${MAX_FILES} files with @, and this has ${paths.length}`);
  const read = sandbox.masked(workspaceTools(sandbox).find(({ name }) => name === "read") as Tool);
  const parts: ToolPart[] = paths.length > 0 ? [{ type: "text", text: FILES_HEADING }] : [];
  for (const path of paths) {
    const result = await runTool(read, { path }, { signal, callId: "user", progress() {} });
    if (result.isError)
      throw new UsageError(`The message was not sent, since ${oneLine(`@${path} cannot be read: ${result.content}`)}`);
    parts.push(
      { type: "text", text: `<file name=${JSON.stringify(path)}>` },
      ...(result.parts ?? [{ type: "text", text: result.content }]),
      { type: "text", text: "</file>" },
    );
  }
  return parts;
}
