// The programs' settings files, in JSON or TOML, and what in them may be a credential.
import { readFileSync } from "node:fs";
import { attempt, decodeText, isPlain, isSecretName, messageOf } from "@fairlead/internals";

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
    if (typeof value === "string") return value.replace(/(?<=https?:\/\/)[^\s/@]+@/g, "");
    return Array.isArray(value) ? value.map(clean) : isPlain(value) ? withoutSecrets(value) : value;
  };
  return Object.fromEntries(
    Object.entries(settings).flatMap(([key, item]) => (isSecret(key, item) ? [] : [[key, clean(item)]])),
  );
}
