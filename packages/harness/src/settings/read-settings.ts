import { readOpening } from "@fairlead/live-session/host";
import { invalid } from "../errors.ts";
import type { State } from "../state.ts";
import { settingsSchema } from "./schemas.ts";
import type { HarnessSettings } from "./table.ts";

/**
 * The settings that a session was last opened with, by a program or a command, and its name. A `baseUrl` or `headers`
 * that may hold a secret was not stored, and must be in `given`.
 */
export async function readSettings(
  { store }: Pick<State, "store">,
  name: string,
  given: Partial<HarnessSettings> = {},
): Promise<HarnessSettings> {
  const stored = (await readOpening(store, name))?.storedSettings;
  if (!stored) throw invalid(`There is no session named "${name}" that has stored its settings`);
  const [missing] = [stored.withheld ?? []]
    .flat()
    .filter((setting) => typeof setting === "string" && !(setting in given));
  if (missing)
    throw invalid(`The ${missing as string} of "${name}" may hold a secret, so it was not stored: give it again`);
  return settingsSchema.parse({ ...stored, ...given, name });
}
