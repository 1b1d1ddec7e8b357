import { existsSync } from "node:fs";
import { readOpening } from "@fairlead/live-session/host";
import { z } from "zod";
import { invalid } from "../errors.ts";
import type { HarnessOptions } from "../open-harness.ts";
import type { State } from "../state.ts";
import { settingsSchema } from "./schemas.ts";
import { type HarnessSettings, SETTINGS } from "./table.ts";

const names = z.array(z.string()).default([]);
/** `privatePaths` are what a command hides beside the user's own `hidden`. */
const storedSchema = z.looseObject({ withheld: names, needs: names, privatePaths: names });

/**
 * The settings that a session was last opened with, by a program or a command, for `openHarness`. `given` overrides
 * them, and must have what could not be stored: a `baseUrl` or `headers` that may hold a secret, and code such as `approve`.
 */
export async function readSettings<Given extends Partial<HarnessOptions>>(
  { store }: Pick<State, "store">,
  name: string,
  given?: Given,
): Promise<HarnessSettings & Pick<HarnessOptions, "storedSettings"> & Given> {
  const found = (await readOpening(store, name))?.storedSettings;
  if (!found) throw invalid(`There is no session named "${name}" that has stored its settings`);
  const { withheld, needs, privatePaths, ...stored } = storedSchema.parse(found);
  const missing = [...withheld, ...needs].filter((option) => !given || !(option in given));
  if (missing.length > 0)
    throw invalid(`Session "${name}" could not store its ${missing.join(" and ")}: give it again`);
  const settings = settingsSchema.parse(stored);
  const hidden = [...(settings.hidden ?? []), ...privatePaths.filter((path) => existsSync(path))];
  // A command finds its own again, such as its check.
  const storedSettings = Object.fromEntries(Object.entries(stored).filter(([key]) => !(key in SETTINGS)));
  return { ...settings, hidden, name, storedSettings, ...(given as Given) };
}
