import { statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { attempt, isWithin, messageOf } from "@fairlead/internals";
import { checkedTarget, foldersUpTo, namesIn, readStart, rootOf, type Scope } from "./project-files.ts";

const NAMES = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"];
const MAX_IMPORT_DEPTH = 5;
const MAX_IMPORTS = 100;
const CODE = /^ *(`{3,}|~{3,})[^]*?(^ *\1|(?![^]))|`[^`\n]+`|<!--[^]*?-->/gm;
const IMPORT = /(?<=^|[\s(*_])@((?:\\ |[^\s])+)/g;

export interface InstructionFile {
  /** Relative to the workspace. */
  name: string;
  text: string;
}

/**
 * The project's instructions for agents: one file a folder, each followed by what it imports. `folders` begin with the
 * nearest, which comes last in the result. By default they lead from the workspace up to the repository's root. A file
 * that is left out or cut gives a warning.
 */
export async function readInstructions(
  scope: Scope,
  folders: readonly string[] = foldersUpTo(rootOf(scope), scope.workspace),
): Promise<InstructionFile[]> {
  const { workspace, maxBytes, warn } = scope;
  const seen = new Set<string>();
  let room = maxBytes;

  /** Undefined for a file that is empty or cannot be given. `way` holds the files that have led to this one. */
  async function read(path: string, way: readonly string[]): Promise<InstructionFile[] | undefined> {
    try {
      const isChosen = way.some((importer) => isWithin(importer, workspace));
      const target = checkedTarget(path, scope, isChosen);
      if (seen.has(target)) return [];
      if (way.length > MAX_IMPORT_DEPTH) throw new Error(`imports may go ${MAX_IMPORT_DEPTH} files deep`);
      const { text, bytes, isCut } = await readStart(target, room);
      if (text === "" && !isCut) return undefined;
      if (isCut) warn(`The model gets only the first ${bytes} bytes of ${path}: instructions may total ${maxBytes}`);
      seen.add(target);
      room -= bytes;
      const files = [{ name: relative(workspace, path), text: isCut ? `${text}\n[The rest is left out.]` : text }];
      for (const imported of importsIn(text, dirname(target)))
        files.push(...((await read(imported, [...way, target])) ?? []));
      return files;
    } catch (error) {
      warn(`${path} is not given to the model: ${messageOf(error)}`);
      return undefined;
    }
  }

  const all: InstructionFile[] = [];
  // The nearest file says most about the work, so it has the first claim on the room.
  for (const folder of folders) {
    let found: InstructionFile[] | undefined;
    for (const path of candidatesIn(folder)) found ??= await read(path, []);
    all.unshift(...(found ?? []));
  }
  return all;
}

export function formatInstructions(files: readonly InstructionFile[]): string[] {
  return files.flatMap(({ name, text }) => [`<file name=${JSON.stringify(name)}>`, text, "</file>"]);
}

/** In any letter case, as on macOS and Windows. */
function candidatesIn(folder: string): string[] {
  return NAMES.flatMap((name) => {
    const [wanted, place] = [join(folder, name), dirname(join(folder, name))];
    const paths = namesIn(place).map((entry) => join(place, entry));
    return paths.filter((path) => path.toLowerCase() === wanted.toLowerCase());
  });
}

/** An `@` that names no file is a person or a package, and one in code is only shown. */
function importsIn(text: string, folder: string): string[] {
  const paths = Array.from(text.replace(CODE, "").matchAll(IMPORT), ([, word = ""]) => {
    const path = word.replaceAll("\\ ", " ").replaceAll("\\", "/");
    const spellings = [path, path.replace(/[).,;:!?*_]+$/, ""), path.replace(/#.*/, "")];
    return spellings
      .map((spelling) => resolve(folder, spelling.replace(/^~(?=\/)/, process.env.HOME ?? "")))
      .find((file) => attempt(() => statSync(file).isFile()));
  });
  return [...new Set(paths)].filter((path) => path !== undefined).slice(0, MAX_IMPORTS);
}
