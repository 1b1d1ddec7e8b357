// The user's set-up, as the rows of the table of toolchains read it.
import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { attempt, decodeText, isSecretName } from "@fairlead/internals";
import { isChangeable, isSteerable, readSmallFile } from "@fairlead/internals/host-files";
import type { Credential } from "../network/credentials.ts";

const URL_IN_TEXT = /\b([a-z][\w+.-]*:\/\/)([^\s/<>"']*@)?([^\s?<>"',|]*)(\?[^\s<>"',|]*)?/gi;
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----/g;

export interface Entry {
  section: string;
  key: string;
  value: string;
}

interface Places {
  home: string;
  workspace: string;
  writable: readonly string[];
  credentials: readonly Credential[];
}

export class User {
  readonly home: string;
  readonly workspace: string;
  readonly env: NodeJS.ProcessEnv = process.env;
  /** Java takes this for the home, whatever `HOME` says. */
  readonly accountHome: string | undefined = attempt(() => userInfo().homedir);
  /** The registries on this machine's disks that the settings have named so far. */
  readonly localRegistries: string[] = [];
  /** The addresses that commands have been shown so far. */
  readonly addresses: string[] = [];
  readonly #places: Places;
  readonly #texts = new Map<string | undefined, string>();

  constructor(places: Places) {
    this.home = places.home;
    this.workspace = places.workspace;
    this.#places = places;
  }

  /** The first of `chosen` that is set, or else `usual`, which is relative to the home and follows XDG's variables. */
  path(usual: string, ...chosen: (string | undefined)[]): string {
    const own = chosen.find(Boolean)?.replace(/^(~|\$\{(HOME|env\.HOME|user\.home)\})(?=\/)/, () => this.home);
    if (own) return resolve(this.workspace, own);
    const bases = { ".cache/": "CACHE", ".config/": "CONFIG", ".local/share/": "DATA" };
    const [start = "", kind] = Object.entries(bases).find(([base]) => usual.startsWith(base)) ?? [];
    const base = this.env[`XDG_${kind}_HOME`] ?? "";
    return isAbsolute(base) ? join(base, usual.slice(start.length)) : join(this.home, usual);
  }

  /** Empty for a file that a command could have changed. */
  read(path: string | undefined): string {
    const known = this.#texts.get(path);
    if (known !== undefined) return known;
    const isThere = path && isAbsolute(path) && existsSync(path);
    const bytes = isThere && !isChangeable(path, this.#places.writable) && readSmallFile(path);
    const text = bytes ? (attempt(() => decodeText(bytes)) ?? bytes.toString()) : "";
    this.#texts.set(path, text);
    return text;
  }

  /** Later files come later. */
  entries(...paths: (string | undefined)[]): Entry[] {
    return paths.flatMap((path) => parseIni(this.read(path)));
  }

  /** Only the certificates, whatever else the file holds. */
  certificates(path: string | undefined): string[] {
    const source = path?.replace(/^~(?=\/)/, () => this.home) ?? "";
    if (!isAbsolute(source) || isSteerable(source, this.#places.writable)) return [];
    return readSmallFile(source)?.toString().match(CERTIFICATE) ?? [];
  }

  /**
   * A setting's value as commands may see it. A secret that they may use becomes its stand-in. Any other is left out:
   * a value whose name looks secret, and the user, password and query of each URL.
   */
  shown(name: string, value: string): string | undefined {
    const { credentials } = this.#places;
    const text = credentials.reduce((disguised, { disguise }) => disguise(disguised), value);
    if (isSecretName(name)) return credentials.some(({ isStandIn }) => isStandIn(text)) ? text : undefined;
    if (/^\/\S+$/.test(text) && /links|directory|registry|mirror/i.test(name)) this.localRegistries.push(text);
    return text.replace(URL_IN_TEXT, (_url, scheme: string, user: string | undefined = "", rest: string) => {
      if (scheme.endsWith("file://")) this.localRegistries.push(attempt(() => decodeURI(rest)) ?? rest);
      // A password with a slash in it looks like a port and a path.
      if (/^[^/]*:[^/]*[^\d/\]][^@]*@/.test(rest)) return "";
      const isUsable = credentials.some(({ standIn }) => user.endsWith(`${standIn}@`));
      this.addresses.push(scheme + rest);
      return `${scheme}${isUsable || user === "git@" ? user : ""}${rest}`;
    });
  }

  /** The same for parsed TOML or YAML. */
  shownTree(value: unknown, name = ""): unknown {
    if (typeof value === "string") return this.shown(name, value);
    if (Array.isArray(value)) return isSecretName(name) ? undefined : value.map((item) => this.shownTree(item, name));
    if (typeof value === "number" && isSecretName(name)) return undefined;
    if (typeof value !== "object" || value === null) return value;
    const entries = Object.entries(value).map(([key, item]) => [key, this.shownTree(item, key)] as const);
    return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
  }
}

/**
 * As much of INI as npm, yarn, pip, Go and Gradle share. An indented line that is no `key = value` goes on with the
 * value before it.
 */
function parseIni(text: string): Entry[] {
  const entries: Entry[] = [];
  let section = "";
  for (const line of text.split(/\r?\n/)) {
    if (/^\s*([#;]|$)/.test(line)) continue;
    const [, header] = /^\s*\[([\w-]+)\]/.exec(line) ?? [];
    const [, key, value = ""] =
      /^\s*([^\s=]+)\s*=\s*(.*)$/.exec(line) ?? /^"?([\w.-]+|@[\w.-]+:registry)"?(?:\s*:|\s)\s*(.*)$/.exec(line) ?? [];
    const last = entries.at(-1);
    if (header) section = header;
    else if (key && !key.includes("://"))
      entries.push({ section, key, value: value.trim().replace(/^(["'])(.*)\1$/, "$2") });
    else if (last && /^\s/.test(line)) last.value += ` ${line.trim()}`;
  }
  return entries;
}
