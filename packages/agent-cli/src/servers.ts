// The user's own MCP servers for the program. They run in the sandbox, or are reached from it at a host that the user has
// granted. A value of theirs enters it only if it is evidently no credential. Any other of a remote server's becomes a
// secret of the sandbox's, which puts it in on the way out.
import { existsSync } from "node:fs";
import { basename, isAbsolute, join, resolve } from "node:path";
import { homeFolder, isWithin, messageOf } from "@fairlead/internals";
import { isChangeable, isWithinAny } from "@fairlead/internals/host-files";
import { realPath, repositoryRoot } from "@fairlead/internals/project";
import { grantsHost, type Sandbox, type SandboxOptions } from "@fairlead/sandbox";
import { z } from "zod";
import { fill } from "./profile.ts";
import { kept } from "./profiles/shapes.ts";
import { expand, fieldsOf, merged, pick, REFERENCE, type Settings } from "./settings-files.ts";
import type { UserFolder } from "./user-folder.ts";

/** A plugin's `.mcp.json` has its servers under this key, or at its top. */
export const PLUGINS_KEY = "mcpServers";
/** The sandbox can put in no shorter secret, and only one line. */
const USABLE_SECRET = /^\P{Cc}{6,}$/u;
/** How a server reaches the network from the sandbox. Codex hands few variables on by itself. */
const NETWORK_VARIABLE = /_proxy$|^(SSL_CERT_FILE|NODE_EXTRA_CA_CERTS|\w+_CA_BUNDLE)$/i;
const PLAIN_VALUE = /^(true|false|\d{0,5})$/i;
const PLAIN_HEADER = /^(accept|content-type|user-agent|mcp-protocol-version)$/i;
/** As a secret it would be masked in replies, where it may be an ordinary word. */
const WORD = /^[a-z]{1,15}([-_.][a-z]{1,15})?$/;
/** What is kept of a server's other fields. */
const OTHER_FIELDS = kept("type enabled_tools disabled_tools");
const PLAIN_ARGUMENT = /^(-[a-zA-Z]{1,3}|--[a-z-]*|run|dlx|serve|start|stdio|mcp)$/;
/** What comes before the package, module or script that it runs. */
const LAUNCHER =
  /^((npx|bunx|pnpx|uvx|(pnpm|yarn) dlx|(pipx|deno|go|uv( --directory \S+)?) run)( (-[yqA]|--yes|--quiet))*|python[\d.]* -m)$/;
const PACKAGE = /^(npm:|jsr:)?@?[\w./-]+((@|==)[\w.^~-]+)?$/;

const texts = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String)).optional();
/** The fields that may hold a credential, as each of the programs names them. */
const entrySchema = z.looseObject({
  command: z.union([z.string(), z.array(z.string())]).optional(),
  args: z.array(z.string()).optional(),
  cwd: z.string().optional(),
  env: texts,
  environment: texts,
  env_vars: z.array(z.string()).optional(),
  url: z.string().optional(),
  headers: texts,
  http_headers: texts,
  env_http_headers: texts,
  bearer_token_env_var: z.string().optional(),
});
type Entry = z.infer<typeof entrySchema>;
type Fields = NonNullable<UserFolder["layout"]["servers"]>;

export type Access = Pick<
  SandboxOptions,
  "readable" | "writable" | "standIn" | "isolation" | "network" | "allowHosts" | "secrets" | "passEnv" | "labels"
> & { workspace: string };

export class Servers {
  /** These two are for the sandbox. */
  readonly secrets: string[] = [];
  readonly env: Record<string, string> = {};
  readonly #access: Access;
  readonly #warn: (message: string) => void;
  readonly #found: { file: string; place: string; name: string; entry: Settings; paths: string[] }[] = [];
  /** The variables of the sandbox's that the entries name, in braces. */
  readonly #used = new Set<string>();
  #fields: Fields | undefined;

  constructor(access: Access, warn: (message: string) => void) {
    this.#access = access;
    this.#warn = warn;
  }

  async read(folder: UserFolder | undefined): Promise<this> {
    if (!folder?.layout.servers) return this;
    this.#fields = folder.layout.servers;
    const { workspace, writable = [] } = this.#access;
    const open = [workspace, ...writable].map((path) => realPath(resolve(path)));
    for (const { file, place, name, given, sources } of await listServers(
      folder,
      this.#fields,
      originalOf(this.#access),
    )) {
      if (given.enabled === false) continue;
      try {
        const changeable = this.#isIsolated && sources.find((path) => isChangeable(path, open));
        if (changeable)
          throw new Error(`commands can change ${changeable}, and so could send your variables to a granted host`);
        const { data: entry } = entrySchema.safeParse(given);
        if (!entry || !(entry.command ?? entry.url) || (entry.url !== undefined && (entry.command ?? entry.args)))
          throw new Error("its settings are not understood");
        this.#found.push({
          file,
          place,
          name,
          ...(entry.url === undefined ? this.#local(entry) : this.#remote(entry, entry.url)),
        });
      } catch (error) {
        this.#warn(`Your MCP server "${name}" is left out: ${messageOf(error)}`);
      }
    }
    return this;
  }

  /** What each of the program's settings files gets, and the programs that the servers run. */
  placeIn({ variables, binds, isolated }: Sandbox): { settings: Map<string, Settings>; programs: string[] } {
    const { env = "env" } = this.#fields ?? {};
    const values = Object.fromEntries([...this.#used].map((name) => [name, variables[name] ?? ""]));
    const network = Object.fromEntries(Object.entries(variables).filter(([name]) => NETWORK_VARIABLE.test(name)));
    const visible = binds.flatMap(({ scratch, target }) => (scratch ? [] : target));
    const settings = new Map<string, Settings>();
    for (const { file, place, name, entry, paths } of this.#found) {
      const filled = fieldsOf(JSON.parse(fill(entry, values)));
      if (filled.command) filled[env] = { ...fieldsOf(filled[env]), ...network };
      settings.set(file, { [place]: { ...fieldsOf(settings.get(file)?.[place]), [name]: filled } });
      const unseen = paths
        .slice(1)
        .find((path) => isWithin(path, homeFolder()) && existsSync(path) && !isWithinAny(path, visible));
      if (isolated && unseen)
        this.#warn(
          `Your MCP server "${name}" runs in the sandbox, and cannot see ${unseen}. To show it a folder, give ${this.#label("readable")}`,
        );
    }
    return { settings, programs: this.#found.flatMap(({ paths: [first = ""] }) => (isAbsolute(first) ? first : [])) };
  }

  get #isIsolated(): boolean {
    return this.#access.isolation !== "off";
  }

  #label(option: "readable" | "secrets" | "network" | "allowHosts" | "passEnv"): string {
    return this.#access.labels?.[option] ?? `the option ${option}`;
  }

  /** Commands have it anyway, or it says too little to be a credential. */
  #isHarmless(value: string): boolean {
    const { passEnv = [] } = this.#access;
    return !this.#isIsolated || PLAIN_VALUE.test(value) || passEnv.some((name) => process.env[name] === value);
  }

  #local({ command, args, cwd, env, environment, env_vars: passed = [], ...rest }: Entry): {
    entry: Settings;
    paths: string[];
  } {
    const { secrets = [], passEnv = [], workspace } = this.#access;
    const mayEnter = (value: string): boolean =>
      this.#isHarmless(value) || existsSync(resolve(workspace, cwd ?? "", value));
    const given = { ...Object.fromEntries(passed.map((name) => [name, `\${${name}}`])), ...env, ...environment };
    const doubtful: string[] = [];
    const variables = Object.entries(given).map(([name, text]): [string, string] => {
      const value = expand(text);
      if (!secrets.some((secret) => secret.startsWith(`${name}=`))) {
        if (!passEnv.includes(name) && !mayEnter(value)) doubtful.push(name);
        return [name, value];
      }
      if (!process.env[name] && (this.env[name] ??= value) !== value)
        throw new Error(`another server has a different ${name}, and a secret has one value`);
      this.#used.add(name);
      return [name, `{${name}}`];
    });
    if (doubtful.length > 0)
      throw new Error(
        `commands could read its ${doubtful.join(", ")}. To let a variable in, give ${this.#label("passEnv")} ${doubtful[0]}. To let the server use it at a host without seeing it, give ${this.#label("secrets")} ${doubtful[0]}=HOST`,
      );
    const line = [command ?? [], args ?? []].flat();
    const isRun = (at: number): boolean =>
      at === 0 || LAUNCHER.test([basename(line[0] ?? ""), ...line.slice(1, at)].join(" "));
    const at = line.findIndex(
      (word, index) =>
        !PLAIN_ARGUMENT.test(word) &&
        !(isRun(index) && PACKAGE.test(word)) &&
        !mayEnter(expand(word).replace(/^--[a-z-]+=/, "")),
    );
    if (at >= 0)
      throw new Error(
        `commands could read its ${at === 0 ? "command" : `argument ${at}`}. If that is no credential, set a variable to the same value and give ${this.#label("passEnv")} NAME`,
      );
    const entry = {
      ...fieldsOf(pick(rest, OTHER_FIELDS)),
      command: typeof command === "string" ? expand(command) : command?.map((word) => expand(word)),
      args: args?.map((word) => expand(word)),
      cwd,
      [this.#fields?.env ?? "env"]: Object.fromEntries(variables),
    };
    return { entry, paths: [...line.map((word) => expand(word)), cwd ?? ""] };
  }

  #remote(given: Entry, address: string): { entry: Settings; paths: string[] } {
    const { headers, http_headers, env_http_headers = {}, bearer_token_env_var: bearer, ...rest } = given;
    const url = URL.parse(expand(address));
    if (!url || !/^https?:$/.test(url.protocol)) throw new Error("its URL is not valid");
    if (Object.keys(rest).some((field) => /helper$/i.test(field)) || /\{file:/.test(JSON.stringify(given)))
      throw new Error(
        "it takes its credential from a program or a file, which the sandbox cannot use. Give it as a header",
      );
    // Inside, only that address leads to the host's port.
    if (url.hostname === "localhost" && this.#isIsolated && url.protocol === "http:") url.hostname = "127.0.0.1";
    const port = Number(url.port) || (url.protocol === "http:" ? 80 : 443);
    const host = `${url.hostname}:${port}`;
    if (this.#isIsolated && !grantsHost(this.#access, url.hostname, port))
      throw new Error(
        `its host has no grant. To let it, and commands, reach that with its credential, give ${this.#label("allowHosts")} ${host}`,
      );
    const fix = `If it is no credential, set a variable to the same value and give ${this.#label("passEnv")} NAME`;
    const hidden = new Map<string, string>();
    const hide = (what: string, value: string): string => {
      if (this.#isHarmless(value)) return value;
      const [, scheme = "", secret = ""] = /^((?:Bearer|Basic|Token) +)?(.*)$/is.exec(value.trim()) ?? [];
      if (this.#access.network)
        throw new Error(`its ${what} can stay outside the sandbox only without ${this.#label("network")}. ${fix}`);
      if (!USABLE_SECRET.test(secret)) throw new Error(`its ${what} is too short to be kept secret. ${fix}`);
      const variable = `FAIRLEAD_MCP_${this.secrets.length + hidden.size + 1}`;
      hidden.set(variable, secret);
      return `${scheme}{${variable}}`;
    };
    const fields = Object.entries({
      ...headers,
      ...http_headers,
      ...Object.fromEntries(Object.entries(env_http_headers).map(([name, variable]) => [name, `\${${variable}}`])),
      ...(bearer !== undefined && { Authorization: `Bearer \${${bearer}}` }),
    });
    const unset = [address, ...fields.map(([, text]) => text)]
      .flatMap((text) => [...text.matchAll(REFERENCE)])
      .find(([text, , fallback]) => fallback === undefined && expand(text) === "");
    if (unset) throw new Error(`the variable ${unset[1] ?? unset[3]} is not set`);
    if (url.username || url.password) {
      fields.push(["Authorization", `Basic ${btoa(decodeURIComponent(`${url.username}:${url.password}`))}`]);
    }
    const part = (what: string, text: string, value = decodeURIComponent(text)): string =>
      this.#isHarmless(value) ? text : hide(what, value);
    const referred = [...address.matchAll(REFERENCE)].flatMap(([text]) => expand(text) || []);
    const path = url.pathname.replace(/[^/]+/g, (text) => {
      const isSpelt = !referred.some((value) => text.includes(value));
      if (isSpelt && !USABLE_SECRET.test(text)) return text;
      if (isSpelt && WORD.test(text) && !this.#isHarmless(text))
        throw new Error(`commands could read a word in its URL's path. ${fix}`);
      return part("URL's path", text);
    });
    const query = url.search.replace(
      /(?<=^\?|&)([\w.-]+=(?=[^&]))?([^&]*)/g,
      (_pair, start: string | undefined, text: string) =>
        (start ?? "") + part("URL's query", text, decodeURIComponent(text.replaceAll("+", " "))),
    );
    const sent = fields.map(([name, text]): [string, string] => [
      name,
      PLAIN_HEADER.test(name) ? expand(text) : hide(`header ${name}`, expand(text)),
    ]);

    for (const [variable, secret] of hidden) {
      this.secrets.push(`${variable}=${host}`);
      this.env[variable] = secret;
      this.#used.add(variable);
    }
    const entry = { ...fieldsOf(pick(rest, OTHER_FIELDS)), url: url.origin + path + query };
    return { entry: { ...entry, [this.#fields?.headers ?? "headers"]: Object.fromEntries(sent) }, paths: [] };
  }
}

interface Listed {
  file: string;
  /** The key under which `file` has its servers. */
  place: string;
  name: string;
  given: Settings;
  /** The paths of the files that it is made from. */
  sources: string[];
}

/** A later file of the user's changes an earlier one's server field by field, as when it only turns that off. */
async function listServers(folder: UserFolder, fields: Fields, workspace: string): Promise<Listed[]> {
  const { files, key, isInHome, projects = "", disabled = "" } = fields;
  const { variable = "", plugins } = folder.layout;
  const base = isInHome && !process.env[variable] ? homeFolder() : folder.path;
  const ofPlugins = plugins ? folder.find(`${plugins}/.mcp.json`) : [];
  const servers = new Map<string, Listed>();
  const pathsOf = (file: string): string[] => {
    const path = join(ofPlugins.includes(file) ? folder.path : base, file);
    return folder.layers.get(file) ?? (file.split("/").includes("..") || !existsSync(path) ? [] : [path]);
  };
  for (const { file, path } of [...files, ...ofPlugins].flatMap((file) =>
    pathsOf(file).map((path) => ({ file, path })),
  )) {
    const isPlugins = ofPlugins.includes(file);
    const settings = fieldsOf(await (isPlugins ? folder.read(path).catch(() => {}) : folder.read(path)));
    const place = isPlugins ? PLUGINS_KEY : key;
    const project = fieldsOf(fieldsOf(settings[projects])[projectOf(workspace)]);
    const listed = fieldsOf(settings[place] ?? (isPlugins && settings));
    for (const [name, own] of Object.entries({ ...listed, ...fieldsOf(project[key]) })) {
      // A plugin's other servers are among its commands.
      if ((isPlugins && fieldsOf(own).url === undefined) || [project[disabled]].flat().includes(name)) continue;
      const id = JSON.stringify([isPlugins && file, name]);
      const { given = {}, sources = [] } = servers.get(id) ?? {};
      servers.set(id, { file, place, name, given: merged(given, fieldsOf(own)), sources: [...sources, path] });
    }
  }
  return [...servers.values()];
}

/** The user's own folder, of which the workspace may be a copy. */
export function originalOf({ standIn, workspace }: Access): string {
  return standIn?.original ?? realPath(resolve(workspace));
}

/** Claude Code keeps a project's settings under the top of its repository. */
export function projectOf(workspace: string): string {
  return repositoryRoot(workspace) ?? workspace;
}
