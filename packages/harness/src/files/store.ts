// Where a state keeps the history of each session's files, and under which owner.
import { createHash, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Store } from "@fairlead/durable-outbox";
import { homeFolder, isWithin } from "@fairlead/internals";
import { realPath } from "@fairlead/internals/project";
import { describeSession } from "@fairlead/live-session/host";
import type { Snapshots } from "@fairlead/snapshots";
import { z } from "zod";
import { invalid } from "../errors.ts";
import type { State } from "../state.ts";

export interface FileSettings {
  workspace: string;
  hidden?: readonly string[];
  maxSnapshotBytes?: number;
  signal?: AbortSignal;
}

const stepSchema = z.object({ from: z.string(), to: z.string(), edits: z.string().optional() });

/** What this machine knows of a session's files. It is kept beside the snapshots. This is a stored format. */
const placeSchema = z.object({
  /** The folder of its store, under `snapshots`. Each project has one, with its forks. The first stores were shared: "". */
  project: z.string().regex(/^\w*$/),
  /** For a fork: the workspace that it came from, and where its sandbox shows it. */
  origin: z.string().optional(),
  /** For a fork of a fork: the workspace that the first came from. */
  root: z.string().optional(),
  standIn: z.object({ copy: z.string(), original: z.string() }).optional(),
  /** Each time that its work was applied: the folder, the `seq` that the session had reached, and what that changed. */
  applied: z.array(z.object({ into: z.string(), seq: z.int(), step: stepSchema.optional() })).optional(),
});
export type Place = z.infer<typeof placeSchema>;

export function folderOf(state: State | undefined): string {
  if (state?.folder === undefined) throw invalid("Snapshots need a state, in whose folder they are kept");
  return state.folder;
}

export function storePath(state: State, { project }: Place): string {
  return join(folderOf(state), "snapshots", project);
}

/** The name under which a session, with its children, holds its snapshots. */
export function ownerOf(session: string): string {
  return `session/${session}`;
}

export function shortDigest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

function placePath(state: State, name: string): string {
  return join(folderOf(state), "snapshots", "sessions", `${shortDigest(name)}.json`);
}

/** A child's is that of the top session. */
export async function findPlace(state: State, store: Store, name: string, workspace: string): Promise<Place> {
  const session = await describeSession(store, name);
  if (session?.parent !== undefined) return findPlace(state, store, session.parent, workspace);
  const path = placePath(state, name);
  const saved = existsSync(path) ? placeSchema.parse(JSON.parse(readFileSync(path, "utf8"))) : undefined;
  // With no session it is left over from a removed one, unless it is of a copy that was made for this one.
  if (saved && (session || (saved.standIn && isWithin(realPath(resolve(workspace)), saved.standIn.copy)))) return saved;
  const isShared = session && existsSync(join(storePath(state, { project: "" }), "snapshots.db"));
  return { project: isShared ? "" : shortDigest(realPath(resolve(workspace))) };
}

export function savePlace(state: State, name: string, place: Place): void {
  const [path, text] = [placePath(state, name), JSON.stringify(place)];
  if (existsSync(path) && readFileSync(path, "utf8") === text) return;
  const draft = `${path}.${randomBytes(4).toString("hex")}`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(draft, text, { flush: true });
  renameSync(draft, path);
}

export function removePlace(state: State, name: string): void {
  rmSync(placePath(state, name), { force: true });
}

/** What is hidden from the sandbox stays out of the snapshots too, so that no diff or fork can show it. */
export async function openStateSnapshots(
  state: State,
  place: Place,
  settings: FileSettings & { isPrivate?: boolean },
): Promise<Snapshots> {
  const { workspace, hidden = [], maxSnapshotBytes: maxStoreBytes, isPrivate, signal } = settings;
  const { openSnapshots } = await import("@fairlead/snapshots");
  const exclude = [folderOf(state), ...state.privatePaths, ...hidden, homeFolder()];
  return openSnapshots({ workspace, path: storePath(state, place), exclude, maxStoreBytes, isPrivate, signal });
}
