// The programs' settings files, in JSON or TOML, and what in them may be a credential.
import { readFileSync } from "node:fs";
import { attempt, decodeText, isPlain, isSecretName, messageOf } from "@fairlead/internals";

const HIDDEN = "hidden";
/** `NAME=value`, `Name: value` or `--name value`, where the value is spelt out. */
const NAMED_VALUE = /((?:\b([\w-]{1,64})(?:=|: )|--([\w-]{1,64}) )["']?)(?!Bearer |Basic )\w[\w.~+/=-]{5,}/g;

export type Settings = Record<string, unknown>;

export async function readSettings(path: string): Promise<Settings> {
  try {
    const text = decodeText(readFileSync(path));
    // The copy has ordinary objects, which the TOML parser does not give.
    return fieldsOf(
      path.endsWith(".toml")
        ? structuredClone((await import("smol-toml")).parse(text))
        : (attempt((): unknown => JSON.parse(text)) ?? (await parseWithComments(text))),
    );
  } catch (cause) {
    // Only the first line, since a parser's message goes on to quote the file.
    throw new Error(`Your settings in ${path} cannot be read: ${messageOf(cause).split("\n")[0]}`, { cause });
  }
}

export async function formatSettings(name: string, settings: Settings): Promise<string> {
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

/** Only text can be a secret, so `max_tokens` and `keybinds` stay. */
export function withoutSecrets(settings: Settings): Settings {
  const isSecret = (key: string, item: unknown): boolean =>
    /^(env|environment|(http_)?headers)$/.test(key) || (isSecretName(key) && typeof item === "string");
  const clean = (value: unknown): unknown => {
    if (typeof value === "string") return withoutTokens(value);
    return Array.isArray(value) ? value.map(clean) : isPlain(value) ? withoutSecrets(value) : value;
  };
  return Object.fromEntries(
    Object.entries(settings).flatMap(([key, item]) => (isSecret(key, item) ? [] : [[key, clean(item)]])),
  );
}

/** A hook's command or a saved permission may spell a credential out. */
function withoutTokens(text: string): string {
  const isRandom = (word: string): boolean =>
    /\d/.test(word) && !word.startsWith("mcp__") && (word.match(/\d[a-zA-Z]|[a-z][A-Z]/g)?.length ?? 0) >= 3;
  const hideRandom = (part: string): string => part.replace(/[\w-]{20,}/g, (word) => (isRandom(word) ? HIDDEN : word));
  return text
    .replace(/(?<=:\/\/)[^\s/@]+@/g, "")
    .replace(/(?<=\b(?:Bearer|Basic) )[\w.~+/=-]+/g, HIDDEN)
    .replace(NAMED_VALUE, (whole, lead: string, name?: string, flag?: string) =>
      isSecretName(name ?? flag ?? "") ? lead + HIDDEN : whole,
    )
    .replace(/[^\s"']+/g, (word) => (/^[/~$.]/.test(word) ? word : hideRandom(word)));
}
