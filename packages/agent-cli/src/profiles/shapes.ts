// What the built-in profiles share: above all, the forms of hooks and plugins.
import { words } from "@fairlead/internals";
import type { Shape } from "../profile.ts";

type Fields = Record<string, Shape>;

export const inEach = <Value>(keys: string[], value: Value): Record<string, Value> =>
  Object.fromEntries(keys.map((key) => [key, value]));
export const kept = (keys: string): Fields => inEach(words(keys), true);

export const SCRIPTS: string[] = ["hooks", "scripts", "*.{sh,py,js,mjs,cjs,ts}"];

/** By event. */
export const HOOKS: Fields = {
  "*": {
    matcher: true,
    hooks: {
      ...kept("type if shell prompt model server tool statusMessage onFailure"),
      command: "command",
      url: false,
      input: false,
    },
  },
};
export const HOOKS_FILE: Fields = { hooks: HOOKS };

/** By name. A remote server needs secrets of the sandbox's, so it is added later. */
const SERVERS: Fields = {
  "*": { ...kept("type transport cwd env_vars extensionToLanguage"), command: "command", url: false },
};
const SERVERS_FILE: Fields = { ...SERVERS, mcpServers: SERVERS, lspServers: SERVERS };
/** A sub-agent's servers are a list, in which a name stands for one of the user's. */
export const FRONT_MATTER: Fields = { hooks: HOOKS, mcpServers: { ...SERVERS, ".": true } };
/** Other programs read the same skills, and have no use for those. */
export const FOREIGN_FRONT_MATTER: Fields = { hooks: false, mcpServers: false };
const MONITORS: Fields = { ...kept("name description when"), command: "command" };

export const MANIFEST: Fields = {
  ...kept("name version description author interface dependencies commands agents skills outputStyles"),
  hooks: { ...HOOKS, ...HOOKS_FILE, ".": HOOKS_FILE },
  mcpServers: { ...SERVERS, ".": SERVERS_FILE },
  lspServers: { ...SERVERS, ".": SERVERS_FILE },
  monitors: { ...MONITORS, ".": MONITORS },
};

export const PLUGINS = "plugins/cache/*/*/*";
export const PLUGIN_FILES: Fields = {
  [`${PLUGINS}/.{claude,codex}-plugin/{plugin,marketplace}.json`]: MANIFEST,
  [`${PLUGINS}/{,hooks/}hooks.json`]: HOOKS_FILE,
  [`${PLUGINS}/{.mcp,.lsp,mcp}.json`]: SERVERS_FILE,
  [`${PLUGINS}/monitors/monitors.json`]: MONITORS,
  [`${PLUGINS}/settings.json`]: kept("agent"),
};

export const MAKERS: string = String.raw`^https://api\.(anthropic|openai)\.com(/|$)`;

/** A pattern for these flags, with or without a value. */
export const flags = (names: string): string => `^(${words(names).join("|")})(?==|$)`;
export const REROUTES = "its requests would go past the session. Give the server's address as the base URL";
export const UNRESUMABLE = "the session keeps its conversation and chooses which one goes on, so leave that out";
