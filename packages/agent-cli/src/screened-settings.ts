// The copies of the user's settings files, each with only what its shape lets through.
import { realpathSync } from "node:fs";
import { basename, join } from "node:path";
import { isWithin } from "@fairlead/internals";
import { isSteerable, isWithinAny } from "@fairlead/internals/host-files";
import { isSound, pathFrom, soundIn } from "./named-files.ts";
import type { Shape } from "./profile.ts";
import { PLUGINS_KEY } from "./servers.ts";
import { type Copier, fieldsOf, formatSettings, merged, pick, type Settings } from "./settings-files.ts";
import type { UserFolder } from "./user-folder.ts";

interface Options {
  writable: readonly string[];
  /** The names in their folder that the program is shown. */
  roots: readonly string[];
  /** MCP servers, by the file that gets them. */
  added: ReadonlyMap<string, Settings>;
  copierOf(this: void, name: string): Copier;
}

interface ScreenedSettings {
  /** For the program's own folder, by name. */
  copies: Map<string, { settings: Settings; text: string }>;
  /** The text that takes the place of a file that is shown, by its real path. */
  covers: Map<string, string>;
  /** The real paths that plugins' settings name. */
  named: string[];
}

export async function screenSettings(folder: UserFolder, options: Options): Promise<ScreenedSettings> {
  const { writable, roots, added, copierOf } = options;
  const real = (name: string): string => realpathSync(join(folder.path, name));
  const plugins = soundIn(folder, folder.layout.plugins, writable);
  const files = new Map(
    Object.entries(folder.layout.settings ?? {}).flatMap(([glob, shape]) =>
      (folder.layers.get(glob)?.length ? [glob] : soundIn(folder, glob, writable)).map((name) => [name, shape]),
    ),
  );
  for (const name of added.keys()) if (!files.has(name)) files.set(name, false);
  const screened: ScreenedSettings = { copies: new Map(), covers: new Map(), named: [] };
  for (const [name, shape] of files) {
    const plugin = plugins.find((one) => isWithin(name, one));
    const onPath = (given: string, its: Shape | undefined): void => {
      const named = plugin && join(plugin, given);
      if (!named || !isWithin(named, plugin) || !isSound(join(folder.path, named), writable)) return;
      screened.named.push(real(named));
      if (its && !files.has(named)) files.set(named, its);
    };
    const copier = { ...copierOf(name), onPath };
    // Those of a plugin's own file of servers have been added, or warned of.
    if (basename(name) === ".mcp.json") delete copier.onLeftOut;
    const isShown = isWithinAny(name, roots);
    // A broken file of a plugin's or a sub-agent's is no reason not to start.
    const read = (): Promise<unknown> => folder.read(name).catch((error) => (isShown ? {} : Promise.reject(error)));
    const picked = folder.layers.has(name)
      ? await pickLayers(folder, name, shape, options)
      : (pick(shape && (await read()), shape, copier) ?? {});
    const more = added.get(name);
    if (isShown) {
      const own = fieldsOf(fieldsOf(picked)[PLUGINS_KEY] ?? picked);
      const copy = more ? { [PLUGINS_KEY]: { ...own, ...fieldsOf(more[PLUGINS_KEY]) } } : picked;
      screened.covers.set(real(name), await formatSettings(name, copy));
    } else {
      const settings = { ...fieldsOf(picked), ...more };
      screened.copies.set(name, { settings, text: await formatSettings(name, settings) });
    }
  }
  return screened;
}

async function pickLayers(folder: UserFolder, name: string, shape: Shape, options: Options): Promise<Settings> {
  const imports = new RegExp(folder.layout.imports?.[name] ?? "(?!)", "g");
  let all: Settings = {};
  for (const path of folder.layers.get(name) ?? []) {
    if (isSteerable(path, options.writable)) continue;
    // The copy lies elsewhere, so it names files by their whole paths.
    const text = JSON.stringify(pick(await folder.read(path), shape, options.copierOf(path)) ?? {}).replace(
      imports,
      (whole, named: string) => whole.slice(0, -named.length) + JSON.stringify(pathFrom(path, named)).slice(1, -1),
    );
    const layer = fieldsOf(JSON.parse(text));
    for (const [key, list] of Object.entries(layer))
      if (Array.isArray(list)) layer[key] = [...new Set([all[key] ?? [], list].flat())];
    all = merged(all, layer);
  }
  return all;
}
