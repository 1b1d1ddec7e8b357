// The programs' settings files, in JSON or TOML, and the part of them that may enter the sandbox.
import { readFileSync } from "node:fs";
import { attempt, decodeText, isPlain, messageOf } from "@fairlead/internals";
import type { Shape } from "./profile.ts";

/** Claude Code writes the first form, and opencode the second. */
export const REFERENCE: RegExp = /\$\{(\w+)(?::-([^}]*))?\}|\{env:(\w+)\}/g;

export type Settings = Record<string, unknown>;

export async function readSettings(path: string, given?: string): Promise<unknown> {
  try {
    const text = given ?? decodeText(readFileSync(path));
    // The copy has ordinary objects, which the TOML parser does not give.
    return path.endsWith(".toml")
      ? structuredClone((await import("smol-toml")).parse(text))
      : (attempt((): unknown => JSON.parse(text)) ?? (await parseWithComments(text)));
  } catch (cause) {
    // Only the first line, since a parser's message goes on to quote the file.
    throw new Error(`Your settings in ${path} cannot be read: ${messageOf(cause).split("\n")[0]}`, { cause });
  }
}

export async function formatSettings(name: string, settings: unknown): Promise<string> {
  return name.endsWith(".toml") ? (await import("smol-toml")).stringify(settings) : JSON.stringify(settings);
}

async function parseWithComments(text: string): Promise<unknown> {
  const { parse, printParseErrorCode } = await import("jsonc-parser");
  const errors: Parameters<typeof parse>[1] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) throw new Error(`${printParseErrorCode(errors[0].error)} at character ${errors[0].offset}`);
  return value;
}

export function fieldsOf(value: unknown): Settings {
  return isPlain(value) ? value : {};
}

/** `over` changes `under` field by field. */
export function merged(under: Settings, over: Settings): Settings {
  const changed = Object.entries(over).map(
    ([key, value]) => [key, isPlain(value) ? merged(fieldsOf(under[key]), value) : value] as const,
  );
  return { ...under, ...Object.fromEntries(changed) };
}

/** Puts in the variables that `text` names. One that is not set gives its fallback, or nothing. */
export function expand(text: string, variables: Readonly<Record<string, string | undefined>> = process.env): string {
  return text.replace(
    REFERENCE,
    (_whole, name?: string, fallback?: string, other?: string) => variables[name ?? other ?? ""] || (fallback ?? ""),
  );
}

export interface UserCommand {
  /** For a shell, or else a program and its arguments. */
  line: string | string[];
  env: Record<string, string>;
}

export interface Copier {
  /** Gives the words to run in a command's place. Without this, commands stay as they are. */
  standIn?: ((command: UserCommand) => [string, ...string[]]) | undefined;
  /** A setting has named a path that starts with `./`. With a `shape`, that is a further file of settings. */
  onPath?(path: string, shape: Shape | undefined): void;
  onLeftOut?(key: string): void;
}

/** What `shape` lets through. Undefined if that is nothing. */
export function pick(value: unknown, shape: Shape | undefined, copier: Copier = {}): unknown {
  if (!shape || shape === "command") return undefined;
  if (Array.isArray(value)) return value.map((item) => pick(item, shape, copier)).filter((item) => item !== undefined);
  if (typeof value === "string") {
    const ofText = shape === true || shape["."];
    if (ofText && value.startsWith("./")) copier.onPath?.(value, ofText === true ? undefined : ofText);
    return ofText ? withoutLogin(value) : undefined;
  }
  if (!isPlain(value)) return value;
  const shapeOf = (key: string): Shape | undefined =>
    shape === true || (Object.hasOwn(shape, key) ? shape[key] : shape["*"]);
  const needed = Object.keys(value).find((key) => shapeOf(key) === false);
  if (needed !== undefined) {
    copier.onLeftOut?.(needed);
    return undefined;
  }
  const entries = Object.entries(value).flatMap(([key, item]): [string, unknown][] => {
    if (shapeOf(key) === "command") return Object.entries(commandIn(value, key, copier));
    const kept = ["boolean", "number"].includes(typeof item) ? item : pick(item, shapeOf(key), copier);
    return kept === undefined ? [] : [[key, kept]];
  });
  return Object.fromEntries(entries);
}

/** Markdown in whose front matter each key of `shapes` keeps only what its shape lets through. */
export async function pickFrontMatter(text: string, shapes: Record<string, Shape>, copier: Copier): Promise<string> {
  const [, start = "", matter = "", body = ""] = /^(\s*---\s*\n)(.*?\n)(---.*)$/s.exec(text) ?? [];
  const entries = matter.split(/(?<=\n)(?=[^\s#-])/);
  let hasChanged = false;
  // One by one, since the programs accept a description that is no valid YAML.
  for (const [at, entry] of entries.entries()) {
    const key = /^["']?(\w+)["']?\s*:/.exec(entry)?.[1] ?? "";
    if (!Object.hasOwn(shapes, key)) continue;
    const { parse } = await import("yaml");
    const picked = pick(
      fieldsOf(attempt((): unknown => parse(entry, { logLevel: "error" })))[key],
      shapes[key],
      copier,
    );
    entries[at] = picked === undefined ? "" : `${key}: ${JSON.stringify(picked)}\n`;
    hasChanged = true;
  }
  return hasChanged ? start + entries.join("") + body : text;
}

/** The fields that take the place of the command under `key`, and of the arguments and variables beside it. */
function commandIn({ args, env, environment, ...fields }: Settings, key: string, { standIn }: Copier): Settings {
  const given = fields[key];
  if (!standIn) return { [key]: given, ...(key === "command" && { args, env, environment }) };
  const words = [given, args ?? []].flat().filter((word) => typeof word === "string");
  if (words.length === 0) return {};
  const variables = Object.entries(fieldsOf(env ?? environment)).map(([name, item]) => [name, String(item)] as const);
  const line = typeof given === "string" && !args ? given : words;
  const [path, ...rest] = standIn({ line, env: Object.fromEntries(variables) });
  return Array.isArray(given) ? { [key]: [path, ...rest] } : { [key]: path, ...(args !== undefined && { args: rest }) };
}

/** A package's name may come before its URL, as in `tidy@git+https://…`. */
function withoutLogin(text: string): string {
  const [, name = "", address = ""] = /^(@?[\w./-]+@)?([\w+]+:\/\/\S+)$/.exec(text) ?? [];
  const url = URL.parse(address);
  return url ? `${name}${url.protocol}//${url.host}${url.pathname}${url.hash}` : text;
}
