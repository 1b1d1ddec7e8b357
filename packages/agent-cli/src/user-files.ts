// The user's own instructions, skills and settings, as the program gets them.
import { mkdirSync, readFileSync, realpathSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { attempt, isWithin } from "@fairlead/internals";
import { isWithinAny } from "@fairlead/internals/host-files";
import { realPath } from "@fairlead/internals/project";
import type { Sandbox } from "@fairlead/sandbox";
import { findShown, isSound, scriptsOf, soundIn, textOf } from "./named-files.ts";
import { screenSettings } from "./screened-settings.ts";
import { type Copier, fieldsOf, pickFrontMatter, type Settings } from "./settings-files.ts";
import { contentsOf, copyScreened, type View } from "./shown-folders.ts";
import { isFile, type UserFolder } from "./user-folder.ts";

/** A larger one is a compiled program. */
const MAX_SCRIPT_BYTES = 2 ** 20;
const NO_VIEW: View = { readable: [], copies: new Map() };

export interface UserFiles {
  /** What the program sees of them. */
  view: View;
  /** What the user's commands may read. */
  readable: string[];
  /** Real paths among those that they may not. */
  hidden: string[];
  /** Puts them into the program's own folder. */
  addTo(state: string): void;
}

export interface UserFilesOptions extends Pick<Copier, "standIn"> {
  /** What commands can change. A link that they could point at another file of the user's is not followed. */
  writable: readonly string[];
  /** What it hides stays hidden. Without isolation, the program sees the user's files themselves. */
  sandbox: Pick<Sandbox, "isolated" | "hidden" | "privateDir">;
  /** MCP servers, for the copies of settings. */
  added?: ReadonlyMap<string, Settings> | undefined;
  warn?: ((message: string) => void) | undefined;
}

export async function findUserFiles(folder: UserFolder | undefined, options: UserFilesOptions): Promise<UserFiles> {
  if (!folder) return { view: NO_VIEW, readable: [], hidden: [], addTo: () => {} };
  const { writable, sandbox, added = new Map<string, Settings>() } = options;
  const { frontMatter, omittedLines = {}, into = "" } = folder.layout;
  const real = (name: string): string => realpathSync(resolve(folder.path, name));

  const { roots, links, readable } = findShown(folder, writable);
  const scripts = [...folder.paths].flatMap((base) =>
    soundIn(folder, folder.layout.scripts, writable, base).map((name) => join(base, name)),
  );
  const visible = [...readable, ...scripts].map(real).filter((path) => !isWithinAny(path, writable));
  // Whatever is made after this listing is not screened, and so not shown.
  const contents = [...contentsOf(visible)].filter((path) => !isWithinAny(path, writable));

  const copierOf = await copiersIn(folder, options, (path) => scripts.push(path));
  const { copies, covers, named } = await screenSettings(folder, { writable, roots, added, copierOf });
  /** These stay in sight, with the folders on the way to them. */
  const needed = [...visible, ...named, ...covers.keys()];
  const hidden = contents.filter(
    (path) => basename(path).startsWith(".") && !needed.some((one) => isWithin(one, path)),
  );
  const screened = new Map<string, string>();
  for (const path of contents) {
    if (!frontMatter || !/\.md$/i.test(path) || isWithinAny(path, hidden) || !isFile(path)) continue;
    const text = textOf(path);
    const copy = await pickFrontMatter(text, frontMatter, copierOf(path));
    (copy === text ? screened : covers).set(path, copy);
  }
  for (const [glob, pattern] of Object.entries(omittedLines))
    for (const name of soundIn(folder, glob, writable))
      covers.set(real(name), readFileSync(real(name), "utf8").replace(new RegExp(pattern, "gm"), ""));

  const kept = new Set(contents);
  for (const path of [...hidden, ...sandbox.hidden]) kept.delete(path);
  return {
    view: sandbox.isolated
      ? copyScreened(readable, { shown: kept, texts: new Map([...screened, ...covers]) }, sandbox.privateDir)
      : NO_VIEW,
    readable: [...readable, ...scripts],
    hidden,
    addTo(state) {
      const place = (name: string): string => {
        mkdirSync(dirname(join(state, into, name)), { recursive: true });
        return join(state, into, name);
      };
      for (const [name, target] of links) {
        rmSync(place(name), { force: true });
        const cover = covers.get(target);
        if (cover === undefined) symlinkSync(target, place(name));
        else writeFileSync(place(name), cover);
      }
      for (const [name, { settings, text }] of copies) {
        // The profile may have written settings of its own there.
        const own = fieldsOf(attempt((): unknown => JSON.parse(readFileSync(place(name), "utf8"))));
        writeFileSync(place(name), Object.keys(own).length > 0 ? JSON.stringify({ ...settings, ...own }) : text);
      }
    },
  };
}

/** Gives the copier for each file. `onScript` gets those that the commands in it name. */
async function copiersIn(
  folder: UserFolder,
  { writable, standIn, warn }: UserFilesOptions,
  onScript: (path: string) => void,
): Promise<(name: string) => Copier> {
  const isFixed = (path: string): boolean => !isWithinAny(realPath(path), writable);
  const { file, key = "", except = "" } = folder.layout.commandEnv ?? {};
  const [source] = soundIn(folder, file, writable);
  const variables = Object.entries(fieldsOf(fieldsOf(source && (await folder.read(source)))[key])).flatMap(
    ([name, value]) => (new RegExp(except).test(name) ? [] : [[name, String(value)] as const]),
  );
  return (name) => {
    const path = resolve(folder.path, name);
    return {
      onLeftOut: (field) =>
        warn?.(`An entry of ${path} is left out, since commands could read its ${field}. One with a command works`),
      standIn:
        standIn &&
        ((command) => {
          if (!isFixed(path)) return standIn(command);
          const scripts = scriptsOf(command).filter((script) => isSound(script, writable));
          scripts.forEach(onScript);
          if (variables.length === 0) return standIn(command);
          // A hook often runs the project's code, as a linter does, so it gets no variable that it has no use for.
          const texts = [command.line, scripts.filter(isFixed).filter(isSmall).map(textOf)];
          const words = new Set(texts.join(" ").match(/\w+/g));
          const used = Object.fromEntries(variables.filter(([variable]) => words.has(variable)));
          return standIn({ ...command, env: { ...used, ...command.env } });
        }),
    };
  };
}

function isSmall(path: string): boolean {
  return statSync(path).size <= MAX_SCRIPT_BYTES;
}
