// The bridge replaces the program's own choice of a server. The host must be able to tell that the user made one, and
// must keep their choice of models.
import { resolve } from "node:path";
import { attempt } from "@fairlead/internals";
import type { Api } from "@fairlead/llm-sse-bridge";
import { isFile } from "./named-files.ts";
import { fieldsOf } from "./settings-files.ts";
import { isJson, type UserFolder } from "./user-folder.ts";

/** Any place counts, even if another outranks it: a project must not be able to send a gateway's key to the maker. */
export async function findGateway(folder: UserFolder, api: Api, projects: string[]): Promise<string | undefined> {
  const { keys = [], maker = "" } = folder.layout.gateways?.[api] ?? {};
  for (const [place, settings] of await readPlaces(folder, api, projects))
    for (const key of keys) {
      const value = key.split(".").reduce((within, field) => fieldsOf(within)[field], settings);
      if (value && !new RegExp(maker).test(typeof value === "string" ? value : JSON.stringify(value)))
        return `${key} in ${place}`;
    }
  return undefined;
}

export async function findModelVariables(
  folder: UserFolder,
  api: Api,
  project: string,
): Promise<Record<string, string>> {
  const { models } = folder.layout.gateways?.[api] ?? {};
  if (!models) return {};
  const all = (await readPlaces(folder, api, [project])).flatMap(([, settings]) =>
    Object.entries(fieldsOf(fieldsOf(settings).env)),
  );
  return Object.fromEntries(
    all.flatMap(([name, value]) => (new RegExp(models).test(name) && typeof value === "string" ? [[name, value]] : [])),
  );
}

/** Each with its name. A later one outranks an earlier one. */
async function readPlaces(folder: UserFolder, api: Api, projects: string[]): Promise<[string, unknown][]> {
  const { files, elsewhere = [] } = folder.layout.gateways?.[api] ?? {};
  const places: [string, unknown][] = [["the environment", { env: { ...process.env } }]];
  for (const place of [...folder.find(files).map((name) => resolve(folder.path, name)), ...elsewhere]) {
    if (isJson(place)) places.push(["the settings given as JSON", attempt((): unknown => JSON.parse(place))]);
    // A broken file of the user's stops the start when it is copied.
    for (const path of new Set(projects.map((project) => resolve(project, place))))
      if (isFile(path)) places.push([path, await folder.read(path).catch(() => {})]);
  }
  return places;
}
