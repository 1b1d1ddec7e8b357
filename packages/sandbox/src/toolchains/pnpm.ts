// pnpm empties a `node_modules` that was installed with another store or layout than it would choose now. So inside the
// sandbox it is given the user's layout, and a store at the path of the user's.
import { basename, dirname, isAbsolute, join } from "node:path";
import { words } from "@fairlead/internals";
import { readSmallFile } from "@fairlead/internals/host-files";
import type { Files } from "./settings.ts";
import type { User } from "./user.ts";

/** Each with the name under which `node_modules/.modules.yaml` records it. */
const LAYOUT = words("storeDir nodeLinker hoistPattern publicHoistPattern virtualStoreDirMaxLength");
const USERS_LAYOUT = [...LAYOUT, ...words("hoist shamefullyHoist virtualStoreDir")];
const MAX_RECORD_BYTES = 64 * 1024 * 1024;

/** A command may have chosen the path that an install records, so that path shows only a store that pnpm would choose. */
export function pnpmStores(user: User): Record<"project" | "own", { at: string; from: string[] }> {
  const own = storeIn(user, usersLayout(user));
  const at = storeIn(user, { storeDir: own, ...installedLayout(user.workspace) });
  return { project: { at, from: [basename(at) === ".pnpm-store" ? at : own] }, own: { at: own, from: [own] } };
}

function storeIn(user: User, { storeDir }: Record<string, unknown>): string {
  const usual = join(user.path(".local/share/pnpm", user.env.PNPM_HOME), "store");
  return user.path("", typeof storeDir === "string" ? storeDir : usual);
}

export function pnpmFiles(user: User): Files {
  const settings = { ...usersLayout(user), ...installedLayout(user.workspace) };
  const entries = Object.entries({ ...settings, storeDir: storeIn(user, settings) });
  // pnpm 11 reads the first file, and leaves hoisting and linking to the project. Earlier ones read the second.
  const general = entries.filter(([name]) => ["storeDir", "virtualStoreDirMaxLength"].includes(name));
  const lines = entries.flatMap(([name, value]) => {
    const key = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    const items: unknown[] | undefined = Array.isArray(value) ? value : undefined;
    return items?.length ? items.map((item) => `${key}[]=${String(item)}`) : `${key}=${String(value)}`;
  });
  return {
    ".config/pnpm/config.yaml": JSON.stringify(Object.fromEntries(general)),
    ".config/pnpm/rc": `${lines.join("\n")}\n`,
  };
}

function usersLayout(user: User): Record<string, unknown> {
  const files = user.entries(
    ...[".config/pnpm/rc", ".npmrc", ".config/pnpm/config.yaml"].map((name) => user.path(name)),
  );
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
