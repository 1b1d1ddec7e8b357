// The bridge replaces the program's own choice of a server. The host must be able to tell that the user made one, and
// must keep their choice of models.
import type { Api } from "@fairlead/llm-sse-bridge";
import { fieldsOf } from "./settings-files.ts";
import type { UserFolder } from "./user-folder.ts";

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

async function readPlaces(folder: UserFolder, api: Api, projects: string[]): Promise<[string, unknown][]> {
  const settings = await folder.readPlaces(folder.layout.gateways?.[api] ?? {}, projects);
  return [["the environment", { env: { ...process.env } }], ...settings];
}
