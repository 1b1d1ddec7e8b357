import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { words } from "@fairlead/internals";
import { isSteerable, readSmallText } from "@fairlead/internals/host-files";
import { readSettings } from "../user-settings.ts";

const ADDRESS_VARIABLES =
  /^(npm_config_(@[\w.-]+:)?registry|PIP_(EXTRA_)?INDEX_URL|UV_(DEFAULT_INDEX|(EXTRA_)?INDEX_URL))$/i;
const NPM_ADDRESS = /^(@[\w.-]+:)?registry$/;
const PIP_ADDRESS = /^(extra-)?index-url$/;
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----/g;

interface Places {
  home: string;
  scratchHome: string;
  writable: readonly string[];
}

/** The host's variables that name a package registry, without credentials. */
export function registryVariables(): Record<string, string> {
  const entries = Object.entries(process.env).flatMap(([name, value = ""]) => {
    const kept = name === "PIP_TRUSTED_HOST" ? value : ADDRESS_VARIABLES.test(name) && withoutCredentials(value);
    return kept ? [[name, kept] as const] : [];
  });
  return Object.fromEntries(entries);
}

/**
 * Copies the user's npm and pip registries and certificates to the scratch home. A project's own settings still
 * override them.
 */
export function copyRegistrySettings({ home, scratchHome, writable }: Places): void {
  const { env } = process;
  const write = (name: string, lines: string[]): void => {
    if (lines.length === 0) return;
    mkdirSync(dirname(join(scratchHome, name)), { recursive: true });
    appendFileSync(join(scratchHome, name), `${lines.join("\n")}\n`);
  };
  /** Only certificates are copied, whatever else the file holds. Gives the copy's path inside. */
  const copyCertificates = (path: string, name: string): string | undefined => {
    const source = path.replace(/^~(?=\/)/, home);
    const found = isAbsolute(source) && !isSteerable(source, writable) && readSmallText(source).match(CERTIFICATE);
    if (!found) return undefined;
    write(name, found);
    return join(home, name);
  };

  const npm = readSettings(
    [
      env.NPM_CONFIG_GLOBALCONFIG ?? env.npm_config_globalconfig ?? join(process.execPath, "../../etc/npmrc"),
      env.NPM_CONFIG_USERCONFIG ?? env.npm_config_userconfig ?? join(home, ".npmrc"),
    ],
    writable,
  ).flatMap(({ key, value }) => {
    const kept =
      key === "cafile"
        ? copyCertificates(value, ".config/npm-ca.pem")
        : NPM_ADDRESS.test(key) && withoutCredentials(value);
    return kept ? [`${key}=${kept}`] : [];
  });
  write(".npmrc", npm);

  const userFile = join(env.XDG_CONFIG_HOME || join(home, ".config"), "pip/pip.conf");
  const files = ["/etc/xdg/pip/pip.conf", "/etc/pip.conf", join(home, ".pip/pip.conf"), userFile, env.PIP_CONFIG_FILE];
  const certificate = env.PIP_CERT ? [{ section: "global", key: "cert", value: env.PIP_CERT }] : [];
  // pip refuses a file that repeats a section or a key.
  const sections = new Map<string, Map<string, string>>();
  for (const { section, key: spelling, value } of [...readSettings(files, writable), ...certificate]) {
    const key = spelling.toLowerCase().replaceAll("_", "-");
    const address =
      key === "trusted-host" ? words(value).join(" ") : PIP_ADDRESS.test(key) && withoutCredentials(value);
    const kept = key === "cert" ? copyCertificates(value, ".config/pip/ca.pem") : address;
    if (kept && section) sections.set(section, (sections.get(section) ?? new Map<string, string>()).set(key, kept));
  }
  write(
    ".config/pip/pip.conf",
    [...sections].flatMap(([name, keys]) => [`[${name}]`, ...[...keys].map((pair) => pair.join(" = "))]),
  );
}

/** Takes a list of URLs. Each loses its user, password and query, and one that is built from a variable is left out. */
function withoutCredentials(list: string): string {
  const urls = words(list).flatMap((text) => {
    const url = URL.parse(text);
    const isPlain = url && /^https?:$/.test(url.protocol) && !/\$(\{|%7B)|@.*@/i.test(url.host + url.pathname);
    return isPlain ? [url.origin + url.pathname] : [];
  });
  return urls.join(" ");
}
