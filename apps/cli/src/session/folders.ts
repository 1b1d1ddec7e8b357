// Which session belongs to which folder.
import { resolve } from "node:path";
import { UsageError } from "@fairlead/cli-kit";
import type { Store } from "@fairlead/durable-outbox";
import { isWithin } from "@fairlead/internals";
import { realPath, repositoryRoot } from "@fairlead/internals/project";
import { readOpening, type ListedSession, listSessions } from "@fairlead/live-session/host";
import { commandFor, type PlaceFlags } from "./commands.ts";
import { parseSaved } from "./saved.ts";

/** An earlier release's sessions have no label, so their folder is known only from their journals. */
const MAX_UNLABELLED_READS = 50;

/** All sessions, the most recently updated first. The store orders them only by creation, so none can be left out early. */
export async function recentSessions(store: Store): Promise<ListedSession[]> {
  return (await listSessions(store)).sort((a, b) => b.updatedAt - a.updatedAt);
}

/** The name of the conversation that `app` last had in this folder. */
export async function lastSessionIn(store: Store, given: string, app: string, signal?: AbortSignal): Promise<string> {
  for await (const { name } of sessionsIn(store, given, app, signal)) return name;
  const folder = realPath(resolve(given));
  throw new UsageError(`There is no session to continue in ${folder}: see "fairlead sessions", or drop --continue`);
}

/** The conversations that `app` has had in this folder, the latest first. */
export async function* sessionsIn(
  store: Store,
  given: string,
  app: string,
  signal?: AbortSignal,
): AsyncGenerator<ListedSession & { hasAgent: boolean }> {
  const folder = realPath(resolve(given));
  let unlabelled = 0;
  for (const listed of await recentSessions(store)) {
    const { name, label, firstMessage, parent } = listed;
    if (firstMessage === undefined || parent !== undefined) continue;
    if (label === undefined ? ++unlabelled > MAX_UNLABELLED_READS : realPath(label) !== folder) continue;
    const session = await readOpening(store, name, { signal });
    const saved = session && parseSaved(session);
    if (saved?.app === app && saved.settings.workspace && realPath(saved.settings.workspace) === folder)
      yield { ...listed, hasAgent: saved.settings.agent !== undefined };
  }
}

/** A name such as "fix" is easily used twice, and the second task must not be done in the first one's folder. */
export function refuseOtherProject(name: string, sessionFolder: string, flags: PlaceFlags): void {
  const here = process.cwd();
  if (isSameProject(here, realPath(sessionFolder))) return;
  const fix = `choose another name, go on there with "${commandFor(["resume"], [name], flags)}", or move it here with --cwd .`;
  throw new UsageError(`Session "${name}" works in ${sessionFolder}, and you are in ${here}: ${fix}`);
}

function isSameProject(here: string, there: string): boolean {
  const root = repositoryRoot(here);
  if (root !== undefined) return root === repositoryRoot(there);
  // A plain folder above the session's, from which it was started with --cwd, is no other project.
  return isWithin(there, here) || isWithin(here, there);
}
