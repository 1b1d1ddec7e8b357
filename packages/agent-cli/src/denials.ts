// The program's own sandbox cannot start inside ours, so ours must deny what the user has denied in that one.
import { dirname, resolve } from "node:path";
import { homeFolder, isWithin } from "@fairlead/internals";
import { realPath } from "@fairlead/internals/project";
import type { UserFolder } from "./user-folder.ts";

export interface Denial {
  /** A real path, as the settings would name it. */
  folder: string;
  /** A line of a `.gitignore` in that folder. */
  pattern: string;
  /** How far below the folder a match can lie. */
  depth: number;
}

type Line = Record<"line" | "project", string>;

/**
 * The settings of each folder from `original` up to `top` count, and those of `workspace`, which may be a copy of it. A
 * relative rule holds both in its settings' folder and where the program runs.
 */
export async function readDenials(
  user: UserFolder,
  { workspace, original, top }: Record<"workspace" | "original" | "top", string>,
): Promise<Record<"reads" | "writes" | "own", Denial[]> | undefined> {
  const { denials } = user.layout;
  if (!denials) return undefined;
  const lines: Line[] = [];
  const own: Denial[] = [];
  for (let project = original; isWithin(project, top); project = dirname(project)) {
    const places = await user.readPlaces(denials, project === original ? [workspace, original] : [project]);
    lines.push(...places.flatMap(([, settings]) => linesOf(settings)).map((line) => ({ line, project })));
    own.push(...(denials.own ?? []).map((path) => denialOf(path, project)));
    if (project === top) break;
  }
  const { when, paths, writes = {} } = denials;
  if (when && !lines.some(({ line }) => new RegExp(when).test(line))) return undefined;
  return { reads: denialsIn(lines, paths, original), writes: denialsIn(lines, writes, original), own };
}

function denialsIn(lines: readonly Line[], paths: Record<string, string>, original: string): Denial[] {
  const forms = Object.entries(paths).map(([form, path]) => [new RegExp(form), path] as const);
  const found = lines.flatMap(({ line, project }) => {
    const form = forms.find(([form]) => form.test(line));
    const named = form ? alternatives(line.replace(...form)) : [];
    return named.flatMap((path) => [denialOf(path, project), denialOf(path, original)]);
  });
  return [...new Map(found.map((denial) => [`${denial.folder}\0${denial.pattern}`, denial])).values()];
}

/** A `.gitignore` has no `{a,b}`, but Codex's patterns do. */
function alternatives(path: string): string[] {
  const [, before, choices, after] = /^(.*)\{([^{}]*,[^{}]*)\}(.*)$/s.exec(path) ?? [];
  return choices?.split(",").flatMap((choice) => alternatives(before + choice + after)) ?? [path];
}

/** The plain folders at the start of a path move into `folder`, so that only what lies below them is searched. */
function denialOf(given: string, project: string): Denial {
  const path = given.replace(/^~(?=\/|$)/, "~/.").replace(/(?<=.)(\/\*\*)?\/?$/, "");
  if (!/\/|^\.\.?$/.test(path)) return { folder: project, pattern: `**/${path}`, depth: Infinity };
  const [, plain = "", rest = ""] = /^((?:[^*?[/]*(?:\/|$))*)(.*)/s.exec(path) ?? [];
  const start = plain.startsWith("~/") ? resolve(homeFolder(), `./${plain.slice(2)}`) : resolve(project, plain);
  if (!rest) return { folder: realPath(start), pattern: "", depth: 0 };
  return {
    folder: realPath(start),
    pattern: `/${rest}`,
    depth: rest.includes("**") ? Infinity : rest.split("/").length,
  };
}

/** One for each value, after the keys that lead to it, with a tab between each two. */
function linesOf(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [String(value)];
  if (Array.isArray(value)) return value.flatMap(linesOf);
  return Object.entries(value).flatMap(([key, inner]) => linesOf(inner).map((line) => `${key}\t${line}`));
}
