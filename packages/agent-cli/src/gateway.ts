// The program's own choice of a server is replaced by the bridge, so the host must be able to tell that the user made one.
import { resolve } from "node:path";
import { attempt } from "@fairlead/internals";
import type { Api } from "@fairlead/llm-sse-bridge";
import { isFile } from "./named-files.ts";
import { fieldsOf } from "./settings-files.ts";
import type { UserFolder } from "./user-folder.ts";

/** Any place counts, even if another outranks it: a project must not be able to send a gateway's key to the maker. */
export async function findGateway(folder: UserFolder, api: Api, projects: string[]): Promise<string | undefined> {
  const { files, elsewhere = [], keys = [], maker = "" } = folder.layout.gateways?.[api] ?? {};
  const isText = (place: string): boolean => /^\s*\{/.test(place);
  const paths = [
    ...folder.find(files).map((name) => resolve(folder.path, name)),
    ...elsewhere.flatMap((place) => (isText(place) ? [] : projects.map((project) => resolve(project, place)))),
  ];
  const places = new Map<string, unknown>([["the environment", { env: { ...process.env } }]]);
  // A broken file of the user's stops the start when it is copied.
  for (const path of paths.filter(isFile)) places.set(path, await folder.read(path).catch(() => {}));
  for (const text of elsewhere.filter(isText))
    places.set(
      "the settings given as JSON",
      attempt((): unknown => JSON.parse(text)),
    );
  for (const [place, settings] of places)
    for (const key of keys) {
      const value = key.split(".").reduce((within, field) => fieldsOf(within)[field], settings);
      if (value && !new RegExp(maker).test(typeof value === "string" ? value : JSON.stringify(value)))
        return `${key} in ${place}`;
    }
  return undefined;
}
