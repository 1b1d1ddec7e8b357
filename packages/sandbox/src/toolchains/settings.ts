// The user's settings for each package manager, as files for the scratch home. Each keeps what says where packages come
// from, since a cache is keyed by that, and nothing that holds a credential. A project's own settings still override them.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { attempt, isPlain, isSecretName, words } from "@fairlead/internals";
import type { Entry, User } from "./user.ts";

/** Each file's text, by its path in the home. An empty one is not written. */
export type Files = Record<string, string>;

const NPM_KEYS =
  /^((@[\w.-]+:)?registry|\/\/.*:(_auth|_authToken)|(prefer-)?offline|ignore-scripts|legacy-peer-deps|save-(exact|prefix)|install-strategy|min-release-age|strict-ssl|audit|fund)$/;
const PIP_KEYS = /^((extra-)?index-url|trusted-host|find-links|no-index|require-hashes|(only|no)-binary)$/;
const BERRY_KEYS = /^(npm(Regis|Scopes|Auth|Always|Minimal)\w*|unsafeHttpWhitelist|enable\w+|nodeLinker)$/;
const UV_KEYS = /^((extra-)?index.*|find-links|no-index|offline|exclude-newer|native-tls|allow-insecure-host|pip)$/;
const CARGO_KEYS = /^(source|registry|registries|build|target|profile|alias|net|resolver|unstable)$/;
export const GO_KEYS =
  /^(GO(NO)?(PROXY|SUMDB)|GO(PRIVATE|INSECURE|FLAGS|TOOLCHAIN|VCS|EXPERIMENT|OS|ARCH)|CGO_ENABLED)$/;

export function npmEntries(user: User): Entry[] {
  const { env } = user;
  return user.entries(
    env.NPM_CONFIG_GLOBALCONFIG ?? env.npm_config_globalconfig ?? join(process.execPath, "../../etc/npmrc"),
    user.path(".npmrc", env.NPM_CONFIG_USERCONFIG, env.npm_config_userconfig),
  );
}

export function pipEntries(user: User): Entry[] {
  const own = [user.path(".pip/pip.conf"), user.path(".config/pip/pip.conf"), user.env.PIP_CONFIG_FILE];
  return user
    .entries("/etc/xdg/pip/pip.conf", "/etc/pip.conf", ...own)
    .map((entry) => ({ ...entry, key: entry.key.toLowerCase().replaceAll("_", "-") }));
}

/** For root, yarn 1 takes this for the home. */
export const YARN_ROOT_HOME = "/usr/local/share";

export function yarnEntries(user: User): Entry[] {
  return user.entries(user.path(".yarnrc"), process.getuid?.() === 0 ? join(YARN_ROOT_HOME, ".yarnrc") : undefined);
}

export function goEntries(user: User): Entry[] {
  return user.entries(user.path(".config/go/env", user.env.GOENV));
}

export function valueOf(entries: readonly Entry[], key: string): string | undefined {
  return entries.findLast((entry) => entry.key === key)?.value;
}

export function npmFiles(user: User): Files {
  const entries = npmEntries(user);
  const certificates = user.certificates(valueOf(entries, "cafile")).join("\n");
  const cafile = certificates && `cafile=${join(user.home, ".config/npm-ca.pem")}\n`;
  return { ".npmrc": lines(user, entries, NPM_KEYS) + cafile, ".config/npm-ca.pem": certificates };
}

export async function yarnFiles(user: User): Promise<Files> {
  const cache = { key: "cache-folder", value: join(user.home, ".cache/yarn") };
  const classic = [...shown(user, yarnEntries(user), /^((@.*:)?registry|yarn-offline-mirror)$/), cache];
  const text = user.read(user.path(".yarnrc.yml"));
  const berry = text && shownTable(user, (await import("yaml")).parse(text), BERRY_KEYS);
  return {
    ".yarnrc": classic.map(({ key, value }) => `"${key}" ${JSON.stringify(value)}\n`).join(""),
    ".yarnrc.yml": text && JSON.stringify(berry),
  };
}

export function pipFiles(user: User): Files {
  const entries = pipEntries(user);
  const certificates = user.certificates(user.env.PIP_CERT ?? valueOf(entries, "cert")).join("\n");
  const cert = certificates ? [{ section: "global", key: "cert", value: join(user.home, ".config/pip/ca.pem") }] : [];
  // pip refuses a file that repeats a section or a key.
  const sections = Map.groupBy([...shown(user, entries, PIP_KEYS), ...cert], ({ section }) => section);
  const text = [...sections].flatMap(([name, own]) =>
    name ? [`[${name}]\n`, ...new Map(own.map(({ key, value }) => [key, `${key} = ${value}\n`])).values()] : [],
  );
  return { ".config/pip/pip.conf": text.join(""), ".config/pip/ca.pem": certificates };
}

export async function uvFiles(user: User): Promise<Files> {
  const text = user.read(user.path(".config/uv/uv.toml", user.env.UV_CONFIG_FILE)) || user.read("/etc/uv/uv.toml");
  return { ".config/uv/uv.toml": await shownToml(user, text, UV_KEYS) };
}

export async function cargoFiles(user: User): Promise<Files> {
  const folder = user.path(".cargo", user.env.CARGO_HOME);
  const text = user.read(join(folder, "config")) || user.read(join(folder, "config.toml"));
  // Commands could not write to a folder for builds that lies outside the project.
  return {
    ".cargo/config.toml": await shownToml(user, text.replace(/^.*\b(target|build)-dir\s*=.*/gm, ""), CARGO_KEYS),
  };
}

export function goFiles(user: User): Files {
  return { ".config/go/env": lines(user, goEntries(user), GO_KEYS) };
}

/** A folder of a Java program's. That is in the account's home, unless the user has pointed Java at `HOME`. */
export function javaPaths({ home, accountHome = home }: User, name: string): string[] {
  return [...new Set([join(home, name), join(accountHome, name)])];
}

/** The first element of this name in the user's `settings.xml`, with its tags. */
export function mavenElement(user: User, name: string): string {
  const xml = javaPaths(user, ".m2/settings.xml").reduce((found, path) => found || user.read(path), "");
  return new RegExp(`<${name}>[^]*?</${name}>`).exec(xml.replace(/<!--[^]*?-->/g, ""))?.[0] ?? "";
}

/** Maven takes a proxy from nowhere but this file. */
export function mavenFiles(user: User, proxy: Proxy | undefined): Files {
  const kept = words("offline mirrors profiles activeProfiles pluginGroups")
    .map((name) => mavenElement(user, name))
    .join("")
    .replace(/<!\[CDATA\[([^]*?)\]\]>/g, (_all, text: string) => text.replace(/[&<]/g, (c) => `&#${c.charCodeAt(0)};`))
    .replace(/<([\w.-]+)>([^<]*)<\/\1>/g, (_all, name: string, value: string) => {
      const text = user.shown(name, value);
      return text === undefined ? "" : `<${name}>${text}</${name}>`;
    });
  const proxies = ["http", "https"].map((protocol) => {
    const fields = { id: protocol, protocol, host: proxy?.host, port: proxy?.port, nonProxyHosts: proxy?.direct };
    const elements = Object.entries(fields).map(([name, value]) => `<${name}>${value}</${name}>`);
    return `<proxy>${elements.join("")}</proxy>`;
  });
  const body = kept + (proxy ? `<proxies>${proxies.join("")}</proxies>` : "");
  return { ".m2/settings.xml": body && `<settings>${body}</settings>\n` };
}

export function gradlePaths(user: User, name: string): string[] {
  const own = user.env.GRADLE_USER_HOME;
  return own ? [join(user.path("", own), name)] : javaPaths(user, join(".gradle", name));
}

/** An init script is how Gradle is given a mirror. It is code, so one that may hold a credential is left out whole. */
export function gradleFiles(user: User): Files {
  const [folder = ""] = gradlePaths(user, "").filter((path) => attempt(() => readdirSync(path)));
  const inFolder = attempt(() => readdirSync(join(folder, "init.d")))?.map((name) => `init.d/${name}`) ?? [];
  const scripts = ["init.gradle", "init.gradle.kts", ...inFolder].map((name): [string, string] => {
    const code = user.read(join(folder, name));
    return [`.gradle/${name}`, isSecretName(code) || user.shown("", code) !== code ? "" : code];
  });
  const entries = user.entries(join(folder, "gradle.properties")).filter(({ value }) => !isSecretName(value));
  return { ...Object.fromEntries(scripts), ".gradle/gradle.properties": lines(user, entries, /^org\.gradle\./) };
}

/** As Java's programs take it. */
export interface Proxy {
  host: string;
  port: string;
  /** The hosts that are reached without it, with `|` between them. */
  direct: string;
}

/** A value that is built from a variable is left out, since commands lack that variable. */
function shown(user: User, entries: readonly Entry[], keys: RegExp): Entry[] {
  return entries.flatMap((entry) => {
    const name = entry.key.split(":").at(-1) ?? "";
    const value = keys.test(entry.key) && user.shown(name, entry.value.trim());
    return value && !value.includes("${") ? { ...entry, value } : [];
  });
}

function lines(user: User, entries: readonly Entry[], keys: RegExp): string {
  return shown(user, entries, keys)
    .map(({ key, value }) => `${key}=${value}\n`)
    .join("");
}

function shownTable(user: User, table: unknown, keys: RegExp): unknown {
  const entries = Object.entries(isPlain(table) ? table : {}).filter(([key]) => keys.test(key));
  return user.shownTree(Object.fromEntries(entries));
}

async function shownToml(user: User, text: string, keys: RegExp): Promise<string> {
  if (!text) return "";
  const { parse, stringify } = await import("smol-toml");
  return stringify(shownTable(user, { ...parse(text) }, keys));
}
