// A folder below the workspace may have instructions of its own. They come with the first result that touches it.
import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { isWithin } from "@fairlead/internals";
import type { SessionToolContext } from "@fairlead/live-session/host";
import { type NoteKind, type Tool, toolContent, type ToolContent } from "@fairlead/tool-stream";
import { z } from "zod";
import { formatInstructions, readInstructions } from "./instructions.ts";
import { foldersUpTo, type Scope } from "./project-files.ts";

const MAX_WORDS = 100;
/** What a dependency tells its own developers is not the project's word. */
const FOREIGN = /(^|\/)(node_modules|site-packages|vendor|\.git)(\/|$)/;

/** By each file's name: what the model was given, and when. */
const GIVEN: NoteKind<{ digest: string; at: number }> = {
  name: "fairlead.instructions",
  schema: z.object({ digest: z.string(), at: z.number() }),
};

interface Site extends Scope {
  /** Where commands see the workspace. */
  workspaceInside: string;
  /** The files that the system prompt has. */
  known: readonly string[];
  /** What was given before this time may have been summarised away. */
  forgottenAt(this: void): number;
  frame(this: void, lines: string[]): string;
}

export function withNearbyInstructions(tool: Tool<SessionToolContext>, site: Site): Tool<SessionToolContext> {
  const execute: Tool<SessionToolContext>["execute"] = async (input, context) => {
    const result: unknown = await tool.execute(input, context);
    const folders = foldersNamedIn(input, site);
    // A value is for a program, which more text would break.
    if (folders.length === 0 || (typeof result !== "string" && !isContent(result))) return result;
    const fresh = (await readInstructions(site, folders)).filter(({ name, text }) => {
      const [digest, given] = [hash("sha256", text), context.notes.get(GIVEN, name)];
      if (site.known.includes(name) || (given?.digest === digest && given.at >= site.forgottenAt())) return false;
      context.notes.set(GIVEN, name, { digest, at: Date.now() });
      return true;
    });
    if (fresh.length === 0) return result;
    const rule =
      "Follow these instructions too, for the files in their folders. Where they differ, the later file holds.";
    const text = site.frame([rule, ...formatInstructions(fresh)]);
    return typeof result === "string"
      ? `${result}\n\n${text}`
      : toolContent([...result.parts, { type: "text", text }], result);
  };
  return { ...tool, execute };
}

function isContent(result: unknown): result is ToolContent {
  return typeof result === "object" && result !== null && Symbol.for("fairlead.toolContent") in result;
}

/** Each folder on the way to a path that the call names, the deepest first. */
function foldersNamedIn({ path, command, code }: Record<string, unknown>, site: Site): string[] {
  const script = command ?? code;
  const words = typeof script === "string" ? [...new Set(script.match(/[^\s"'`;|&<>()=,]+/g))].slice(0, MAX_WORDS) : [];
  const folders = [...(typeof path === "string" ? [path] : []), ...words].flatMap((word) => {
    const way = relative(site.workspaceInside, resolve(site.workspaceInside, word));
    const onHost = resolve(site.workspace, way);
    if (!isWithin(onHost, site.workspace) || FOREIGN.test(way) || !existsSync(dirname(onHost))) return [];
    return foldersUpTo(site.workspace, onHost).slice(0, -1).filter(existsSync);
  });
  return [...new Set(folders)].sort((a, b) => b.length - a.length);
}
