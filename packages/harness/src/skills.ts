// A project's skills are offered by name and description. The model reads one's file when it needs it.
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { attempt, isWithin, messageOf } from "@fairlead/internals";
import { linkTarget } from "@fairlead/internals/host-files";
import { z } from "zod";
import { checkedTarget, foldersUpTo, namesIn, readStart, rootOf, type Scope } from "./project-files.ts";

const FOLDERS = [".agents", ".claude", ".codex", ".cursor", ".github", ".opencode", ".pi"];
/** Skills may be sorted into folders. */
const MAX_DEPTH = 3;
const MAX_HEAD_BYTES = 16 * 1024;
const MAX_NAME_CHARS = 64;
const MAX_DESCRIPTION_CHARS = 1024;

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String).optional().catch(undefined);
const headSchema = z.object({ name: scalar, description: scalar, "disable-model-invocation": scalar });

/** One line for each. Of two with one name, the nearer counts. Only those that commands can read are offered. */
export async function describeSkills(scope: Scope): Promise<string[]> {
  const { workspace, seesRepository, maxBytes, warn } = scope;
  const paths = foldersUpTo(seesRepository ? rootOf(scope) : workspace, workspace)
    .flatMap((folder) => FOLDERS.map((name) => join(folder, name, "skills")))
    .flatMap((folder) => skillsIn(folder, MAX_DEPTH));
  const lines = new Map<string, string>();
  let room = maxBytes;
  for (const { name: folderName, path } of paths) {
    try {
      const target = checkedTarget(path, scope, isWithin(path, workspace));
      const head = await readHead((await readStart(target, MAX_HEAD_BYTES)).text);
      const name = oneLine(head.name || folderName, MAX_NAME_CHARS);
      if (lines.has(name) || head["disable-model-invocation"] === "true") continue;
      if (!head.description?.trim()) throw new Error("its front matter has no description");
      const line = `- ${name} (${relative(workspace, path)}): ${oneLine(head.description, MAX_DESCRIPTION_CHARS)}`;
      room -= Buffer.byteLength(line);
      if (room < 0) {
        warn(`The model is offered only ${lines.size} skills: their descriptions may total ${maxBytes} bytes`);
        break;
      }
      lines.set(name, line);
    } catch (error) {
      warn(`${path} is not offered to the model: ${messageOf(error)}`);
    }
  }
  return [...lines.values()];
}

function skillsIn(folder: string, depth: number): { name: string; path: string }[] {
  return namesIn(folder).flatMap((name) => {
    const path = join(folder, name, "SKILL.md");
    if (existsSync(path)) return { name, path };
    // A link may lead to any folder of the user's.
    return depth > 1 && linkTarget(join(folder, name)) === undefined ? skillsIn(join(folder, name), depth - 1) : [];
  });
}

async function readHead(text: string): Promise<z.infer<typeof headSchema>> {
  const [, head = ""] = /^--- *\n([^]*?)\n--- *(\n|$)/.exec(text) ?? [];
  const { parse } = await import("yaml");
  // Many descriptions hold a colon or a hash with no quotes around them, which YAML would refuse or cut.
  const quoted = head.replace(
    /^description: +([^\s"'|>].*(?:\n +\S.*)*)/m,
    (_line, value: string) => `description: ${JSON.stringify(value)}`,
  );
  const fields = headSchema.safeParse(attempt((): unknown => parse(quoted, { logLevel: "error" })));
  if (!fields.success) throw new Error("it does not start with front matter in YAML");
  return fields.data;
}

function oneLine(text: string, maxChars: number): string {
  return text.trim().replace(/\s+/g, " ").slice(0, maxChars).toWellFormed();
}
