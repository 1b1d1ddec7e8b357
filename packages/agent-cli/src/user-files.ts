// The user's own instructions, skills and settings for the program. Nothing here writes to their folder.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { attempt, decodeText, isPlain, isSecretName, messageOf } from "@fairlead/internals";
import { isSteerable, isWithinAny } from "@fairlead/internals/host-files";
import type { AgentProfile } from "./profile.ts";

export interface UserFiles {
  /** What the sandbox must let the program read. */
  readable: string[];
  /** Puts them into the program's own folder. */
  addTo(state: string): void;
}

/** `writable` is what commands can change. A link that they could point at another file of the user's is not followed. */
export async function findUserFiles({ user }: AgentProfile, writable: readonly string[]): Promise<UserFiles> {
  if (!user) return { readable: [], addTo() {} };
  const { variable = "", shown, settings = [], omitted = [], into = "", shownInHome = [] } = user;
  const folder = resolve(process.env[variable] || join(homedir(), user.folder));
  const isSound = (name: string): boolean =>
    existsSync(join(folder, name)) && !isSteerable(join(folder, name), writable);
  const roots = shown.filter(isSound);
  // Each member is linked by itself, since a program adds folders of its own beside them.
  const members = roots.flatMap((name) => {
    if (!statSync(join(folder, name)).isDirectory()) return name;
    const inside = attempt(() => readdirSync(join(folder, name))) ?? [];
    return inside.flatMap((member) => (member.startsWith(".") ? [] : `${name}/${member}`)).filter(isSound);
  });
  const real = (name: string): string => realpathSync(join(folder, name));
  const links = new Map(members.map((name) => [name, real(name)]));
  const realRoots = roots.map(real);
  const copies = await Promise.all(
    settings.filter(isSound).map(async (name) => [name, await copyOf(join(folder, name), omitted)] as const),
  );
  return {
    readable: [
      ...roots.map((name) => join(folder, name)),
      ...shownInHome
        .map((name) => join(homedir(), name))
        .filter((path) => existsSync(path) && !isSteerable(path, writable)),
      ...[...links.values()].filter((path) => !isWithinAny(path, realRoots)),
    ],
    addTo(state) {
      const place = (name: string): string => {
        mkdirSync(dirname(join(state, into, name)), { recursive: true });
        return join(state, into, name);
      };
      for (const [name, target] of links) symlinkSync(target, place(name));
      for (const [name, text] of copies) writeFileSync(place(name), text);
    },
  };
}

async function copyOf(path: string, omitted: readonly string[]): Promise<string> {
  const { parse, stringify } = path.endsWith(".toml") ? await import("smol-toml") : await json();
  try {
    // The copy has ordinary objects, which the TOML parser does not give.
    const settings: unknown = structuredClone(parse(decodeText(readFileSync(path))));
    const kept = Object.entries(isPlain(settings) ? settings : {}).filter(([key]) => !omitted.includes(key));
    return stringify(withoutSecrets(Object.fromEntries(kept)));
  } catch (cause) {
    // Only the first line, since a parser's message goes on to quote the file.
    throw new Error(`Your settings in ${path} cannot be read: ${messageOf(cause).split("\n")[0]}`, { cause });
  }
}

async function json(): Promise<{
  parse(this: void, text: string): unknown;
  stringify(this: void, value: unknown): string;
}> {
  const { parse, printParseErrorCode } = await import("jsonc-parser");
  return {
    parse(text) {
      const errors: Parameters<typeof parse>[1] = [];
      const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
      if (errors[0]) throw new Error(`${printParseErrorCode(errors[0].error)} at character ${errors[0].offset}`);
      return value;
    },
    stringify: (value) => JSON.stringify(value),
  };
}

/** Only text can be a secret, so `max_tokens` and `keybinds` stay. */
function withoutSecrets(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutSecrets);
  if (!isPlain(value)) return value;
  const isSecret = (key: string, item: unknown): boolean =>
    /^(env|environment|(http_)?headers)$/.test(key) || (isSecretName(key) && typeof item === "string");
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (isSecret(key, item) ? [] : [[key, withoutSecrets(item)]])),
  );
}
