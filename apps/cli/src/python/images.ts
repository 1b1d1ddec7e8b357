import { endpointOptions, readConfig } from "@fairlead/cli-kit";
import { resolveModel } from "@fairlead/harness/model";
import { readOpening } from "@fairlead/live-session/host";
import type { SessionFlags } from "../session/flags.ts";
import { lastSessionIn } from "../session/folders.ts";
import { mergeFlags } from "../session/merge-flags.ts";
import { type SavedSession, savedSession } from "../session/saved.ts";
import { openState } from "../session/state.ts";

/** Turns images on so that the model sees figures, unless a flag, the resumed session or the catalogue decides. */
export async function withImagesByDefault(given: SessionFlags): Promise<SessionFlags> {
  const config = readConfig();
  if (given.images !== undefined || (given.model ?? config.model) === undefined) return given;
  const flags = mergeFlags(given, await earlierSession(given), config);
  const images = flags.images ?? (await resolveModel({ ...endpointOptions(flags), needsKey: false })).model.images;
  return images === undefined ? { ...given, images: true } : given;
}

async function earlierSession(flags: SessionFlags): Promise<SavedSession | undefined> {
  if (flags.session === undefined && !flags.continue) return undefined;
  await using opened = await openState(flags.state);
  const name = flags.session ?? (await lastSessionIn(opened.store, flags.workspace ?? ".", "codeact"));
  const earlier = await readOpening(opened.store, name);
  return earlier && savedSession(earlier);
}
