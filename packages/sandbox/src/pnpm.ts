// pnpm empties a `node_modules` that was installed with another store or layout than it would choose now. So inside the
// sandbox it is given the user's layout, and a private store at the path of the user's.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { words } from "@fairlead/internals";
import { readSmallFile } from "@fairlead/internals/host-files";
import { readSettings } from "./user-settings.ts";

/** Each with the name under which `node_modules/.modules.yaml` records it. */
const LAYOUT = words("storeDir nodeLinker hoistPattern publicHoistPattern virtualStoreDirMaxLength");
const USERS_LAYOUT = [...LAYOUT, ...words("hoist shamefullyHoist virtualStoreDir")];
const MAX_RECORD_BYTES = 64 * 1024 * 1024;

interface Places {
  workspace: string;
  home: string;
  scratchHome: string;
  writable: readonly string[];
}

/** Writes them as the scratch home's own settings, which a project's still override. Gives the store's path. */
export function writePnpmSettings(places: Places): string {
  const settings = { ...usersLayout(places), ...installedLayout(places.workspace) };
  const { XDG_DATA_HOME: data, PNPM_HOME: own } = process.env;
  const usual = join(own || join(data || join(places.home, ".local/share"), "pnpm"), "store");
  const named = typeof settings.storeDir === "string" ? settings.storeDir : usual;
  const store = resolve(places.workspace, named.replace(/^~(?=\/)/, places.home));
  const entries = Object.entries({ ...settings, storeDir: store });
  const folder = join(places.scratchHome, ".config/pnpm");
  mkdirSync(folder, { recursive: true });
  // pnpm 11 reads the first file, and leaves hoisting and linking to the project. Earlier ones read the second.
  const general = entries.filter(([name]) => ["storeDir", "virtualStoreDirMaxLength"].includes(name));
  writeFileSync(join(folder, "config.yaml"), JSON.stringify(Object.fromEntries(general)));
  const lines = entries.flatMap(([name, value]) => {
    const key = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    const items: unknown[] | undefined = Array.isArray(value) ? value : undefined;
    return items?.length ? items.map((item) => `${key}[]=${String(item)}`) : `${key}=${String(value)}`;
  });
  writeFileSync(join(folder, "rc"), `${lines.join("\n")}\n`);
  return store;
}

function usersLayout({ home, writable }: Places): Record<string, unknown> {
  const folder = join(process.env.XDG_CONFIG_HOME || join(home, ".config"), "pnpm");
  const files = readSettings([join(folder, "rc"), join(home, ".npmrc"), join(folder, "config.yaml")], writable);
  const variables = Object.entries(process.env).flatMap(([name, value = ""]) => {
    const key = /^p?npm_config_(.+)/i.exec(name)?.[1];
    return key ? { key: key.toLowerCase(), value } : [];
  });
  const layout: Record<string, unknown> = {};
  for (const { key, value } of [...files, ...variables]) {
    const name = key.replace(/\[\]$/, "").replace(/[-_](.)/g, (_dash, letter: string) => letter.toUpperCase());
    if (!USERS_LAYOUT.includes(name) || !value) continue;
    layout[name] = name.endsWith("Pattern")
      ? [(layout[name] as string[] | undefined) ?? [], value].flat()
      : scalar(value);
  }
  return layout;
}

/** What the nearest install was made with. The record is YAML or, from a later pnpm, indented JSON. */
function installedLayout(workspace: string): Record<string, unknown> {
  for (let folder = workspace; folder !== "/"; folder = dirname(folder)) {
    const record = readSmallFile(join(folder, "node_modules/.modules.yaml"), MAX_RECORD_BYTES)?.toString();
    if (record === undefined) continue;
    const layout: Record<string, unknown> = {};
    for (const name of LAYOUT) {
      const field = new RegExp(`^(?:${name}|  "${name}"):(.*)((?:\\n(?:  - |    ").*)*)`, "m").exec(record);
      const [, value = "", items = ""] = field ?? [];
      if (field) layout[name] = name.endsWith("Pattern") ? items.split("\n").slice(1).map(scalar) : scalar(value);
    }
    const store = String(layout.storeDir);
    // The last folder is the store's version, which pnpm adds by itself.
    if (isAbsolute(store)) return { ...layout, storeDir: dirname(store) };
  }
  return {};
}

function scalar(text: string): unknown {
  const bare = text.replace(/^\s*(- )?["']?|["']?,?\s*$/g, "");
  return /^(true|false|\d+)$/.test(bare) ? (JSON.parse(bare) as unknown) : bare;
}
