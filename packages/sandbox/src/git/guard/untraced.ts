// Where writes cannot be traced, nothing can judge them as they happen. The repositories that were there at the start
// are then guarded by mounts, and any other is disarmed as each child ends.
import { dirname } from "node:path";
import { attempt } from "@fairlead/internals";
import { fromText, toText } from "@fairlead/internals/byte-paths";
import { isSteerable, isWithinAny } from "@fairlead/internals/host-files";
import { findGitPlaces, worktreeEntries } from "../git-folders.ts";
import type { GuardOptions } from "./guard.ts";
import { move, stateOf, writeAnew } from "./host-writes.ts";
import { hooksOf, isWorktreeEntry, roleOf, SETTINGS_FILES, statOf, TO_COMMON_FOLDER } from "./roles.ts";

/** Git runs no hook whose name ends so. */
const SET_ASIDE = ".withheld.sample";

export interface UntracedGuard {
  /** What was there at the start. */
  readOnly: readonly string[];
  /** Sets aside what has appeared since `sinceMs`. Nothing is deleted, since the user may have made it. */
  disarm(sinceMs: number): Promise<void>;
}

export function guardByMounts({ project, onRefusal }: GuardOptions, hidden: readonly string[]): UntracedGuard {
  const { writable } = project;
  const named = project.named.paths;
  const owners = (): string[] =>
    findGitPlaces(writable).gitFolders.flatMap((folder) => [folder, ...worktreeEntries(folder)]);
  const fixed = [
    ...named,
    ...owners().flatMap((folder) => ["hooks", ...SETTINGS_FILES].map((name) => `${folder}/${name}`)),
  ].filter((path) => statOf(fromText(path)) && !isSteerable(path, writable) && !isWithinAny(path, hidden));

  async function disarm(path: string): Promise<void> {
    const [role, state] = [roleOf(path), stateOf(path)];
    const isPlain = role === "redirect" && isWorktreeEntry(dirname(path));
    if (isPlain && state?.content.toString() === TO_COMMON_FOLDER) return;
    const vetted = role === "settings" && state ? await project.vet(toText(path), state.content) : undefined;
    if (vetted?.refused.length === 0) return;
    onRefusal(toText(path), vetted?.refused);
    attempt(() => {
      move(path, path + SET_ASIDE);
      if (state && vetted) writeAnew(path, { ...state, content: vetted.rest });
    });
  }

  return {
    readOnly: fixed,
    async disarm(sinceMs) {
      const inFolders = owners()
        .map(fromText)
        .flatMap((folder) => [...hooksOf(folder), ...SETTINGS_FILES.map((name) => `${folder}/${name}`)]);
      const isNew = (path: string): boolean =>
        [path, dirname(path)].some((entry) => (statOf(entry)?.ctimeMs ?? 0) >= sinceMs) && !!statOf(path);
      for (const path of [...inFolders, ...named.map(fromText)])
        if (isNew(path) && !isWithinAny(toText(path), [...fixed, ...hidden])) await disarm(path);
    },
  };
}
