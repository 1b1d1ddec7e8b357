// Where a state keeps snapshots, and under which owner.
import { homedir } from "node:os";
import { join } from "node:path";
import type { Snapshots } from "@fairlead/snapshots";
import { invalid } from "../errors.ts";
import type { State } from "../state.ts";

export interface FileSettings {
  workspace: string;
  hidden?: readonly string[];
  maxSnapshotBytes?: number;
  signal?: AbortSignal;
}

export function folderOf(state: State | undefined): string {
  if (state?.folder === undefined) throw invalid("Snapshots need a state, in whose folder they are kept");
  return state.folder;
}

export function storePath(state: State): string {
  return join(folderOf(state), "snapshots");
}

/** The name under which a session, with its children, holds its snapshots. */
export function ownerOf(session: string): string {
  return `session/${session}`;
}

/** What is hidden from the sandbox stays out of the snapshots too, so that no diff or fork can show it. */
export async function openStateSnapshots(state: State, settings: FileSettings): Promise<Snapshots> {
  const { workspace, hidden = [], maxSnapshotBytes, signal } = settings;
  const { openSnapshots } = await import("@fairlead/snapshots");
  const exclude = [folderOf(state), ...state.privatePaths, ...hidden, homedir()];
  return openSnapshots({ workspace, path: storePath(state), exclude, maxStoreBytes: maxSnapshotBytes, signal });
}
