import { endpointOptions } from "@fairlead/cli-kit";
import { lastSessionIn } from "../session/folders.ts";
import { mergeFlags, type SavedSession, savedSession } from "../session/saved.ts";
import { openState } from "@fairlead/cli-kit/session/state";
import { readConfig } from "@fairlead/cli-kit/session/config";
import type { SessionFlags } from "@fairlead/cli-kit/session/flags";
import { resolveModel } from "@fairlead/harness/model";
import { readOpening } from "@fairlead/live-session/host";

/** Turns images on so that the model sees figures, unless a flag, the resumed session or the catalogue decides. */
export async function withImagesByDefault(given: SessionFlags): Promise<SessionFlags> {
  const config = readConfig();
  if (given.images !== undefined || (given.model ?? config.model) === undefined) return given;
  // The system prompt may come from a pipe, which can be read only once.
  const flags = mergeFlags(
    { ...given, systemFile: undefined, appendSystemFile: undefined },
    await earlierSession(given),
    config,
  );
  const images = flags.images ?? (await resolveModel({ ...endpointOptions(flags), needsKey: false })).model.images;
  return images === undefined ? { ...given, images: true } : given;
}

async function earlierSession(flags: SessionFlags): Promise<SavedSession | undefined> {
  if (flags.session === undefined && !flags.continue) return undefined;
  await using opened = await openState(flags.state);
  const name = flags.session ?? (await lastSessionIn(opened.store, flags.cwd ?? ".", "codeact"));
  const earlier = await readOpening(opened.store, name);
  return earlier && savedSession(name, earlier.metadata);
}
