// Zed, OpenCode and VS Code keep their servers among all their other settings.
import { isPlain } from "@fairlead/internals";

/** The settings that can switch a server's tools off. */
const LIMITS = ["tools", "permission", "permissions", "agent", "mode"];
const MIXED = "it has arguments or variables in two forms";

type Fields = Record<string, unknown>;

export interface ServersInSettings {
  /** The path to the servers. */
  field: string;
  servers: unknown;
  inputs?: unknown;
  /** The entry as other clients write it, or else what is wrong with it. */
  translate(this: void, name: string, entry: Fields): Fields | string;
}

/** Undefined for any other file. */
export function serversInSettings(file: unknown): ServersInSettings | undefined {
  if (!isPlain(file) || file.mcpServers || file.servers) return undefined;
  const translate: ServersInSettings["translate"] = (name, entry) => {
    const limit = LIMITS.find((field) => mayLimit(file[field], name));
    if (limit) return `"${limit}" may set a limit on it that Fairlead would not keep. Put it in a file of its own`;
    return file.context_servers ? fromZed(entry) : fromOpenCode(entry);
  };
  if (file.context_servers) return { field: "context_servers", servers: file.context_servers, translate };
  if (!isPlain(file.mcp)) return undefined;
  const { servers, inputs, timeout: _timeout, ...others } = file.mcp;
  const isNested = isPlain(servers) && typeof servers.type !== "string" && Object.keys(others).length === 0;
  return isNested
    ? { field: "mcp.servers", servers, inputs, translate }
    : { field: "mcp", servers: file.mcp, translate };
}

/** Whether the setting holds for all tools, has a pattern that fits the server's, or names the server at any depth. */
function mayLimit(setting: unknown, server: string): boolean {
  if (!isPlain(setting)) return setting !== undefined && setting !== "allow";
  // OpenCode puts this before the names of a server's tools.
  const prefix = `${server.replace(/[^\w-]/g, "_")}_`;
  const fits = ([pattern, value]: [string, unknown]): boolean =>
    value !== true && value !== "allow" && pattern.includes("*") && prefix.startsWith(pattern.split("*")[0] ?? "");
  const text = JSON.stringify(setting);
  const mentions = [`"${server}"`, `"${server}*`, `"${prefix}`, `:${server}:`];
  return Object.entries(setting).some(fits) || mentions.some((mention) => text.includes(mention));
}

/** `settings` are for an extension of Zed's. */
function fromZed({ settings: _settings, ...entry }: Fields): Fields | string {
  if (!entry.command && !entry.url && entry.enabled !== false) return "only an extension of Zed's can start it";
  if (!isPlain(entry.command)) return entry;
  const { path, ...launch } = entry.command;
  return (entry.args ?? entry.env) ? MIXED : { ...entry, ...launch, command: path };
}

function fromOpenCode(given: Fields): Fields | string {
  if (given.type !== "local" && given.type !== "remote") return given;
  const text = JSON.stringify(given);
  if (text.includes("{file:") && given.enabled !== false) return "{file:…} is not read, so use {env:NAME}";
  const { environment, oauth, ...entry } = JSON.parse(text.replace(/\$?\{env:/g, () => "${env:")) as Fields;
  if ((entry.env && environment) || (entry.args && Array.isArray(entry.command))) return MIXED;
  const [command, ...args] = Array.isArray(entry.command) ? (entry.command as unknown[]) : [];
  return {
    ...entry,
    ...(entry.type === "remote" && { type: "http" }),
    ...(command !== undefined && { command, args }),
    ...(environment !== undefined && { env: environment }),
    ...(Boolean(oauth) && { oauth }),
  };
}
