// A fork's folder, and the way back for its work.
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { resolve, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "@fairlead/durable-outbox";
import { codeOf, isWithin } from "@fairlead/internals";
import { realPath } from "@fairlead/internals/project";
import { describeSession, forkSession, readOpening, readChanges } from "@fairlead/live-session/host";
import { findCheckout } from "@fairlead/sandbox";
import type { MergeOptions, Plan, Snapshots } from "@fairlead/snapshots";
import { HarnessError, invalid } from "../errors.ts";
import type { Harness } from "../open-harness.ts";
import type { HarnessSettings } from "../settings/table.ts";
import { withPaths } from "../settings/stored.ts";
import type { State } from "../state.ts";
import { removeCopy } from "./child-files.ts";
import { copyWorkspace, rootOfCopy } from "./copy-workspace.ts";
import { relocator, standInFor } from "./relocate.ts";
import { findPlace, openStateSnapshots, ownerOf, type Place, savePlace, shortDigest } from "./store.ts";

const RECHECK_MS = 50;

/** The settings must be those that the session works with. */
export interface HistoryOptions
  extends Pick<HarnessSettings, "workspace" | "hidden" | "repo" | "isolation" | "maxSnapshotBytes"> {
  state: State;
  name: string;
  /** What a fork stores, once its paths are moved. Default: the session's own. */
  storedSettings?: Partial<HarnessSettings>;
  /** The session's harness, if its sandbox is to stay open through an undo. Close only its `session` for that. */
  within?: Harness<unknown> | undefined;
  /** Aborts the opening, and every later call. */
  signal?: AbortSignal;
}

export interface ForkRequest {
  /** An empty or missing folder, outside the session's workspace and repository. */
  into: string;
  /** The `seq` of the event just after which it forks. Default: the last. */
  at?: number;
  /** Whether ignored folders, such as `node_modules`, are copied as they are now. Default true. */
  copiesIgnored?: boolean;
  /** Gives the fork's metadata. `moved` turns a path of the session's into the one that stands for it in the fork. */
  metadata?(moved: (path: string) => string): Record<string, unknown>;
}

export interface Forked {
  /** `into`, or with `repo` the folder in it that stands for the session's workspace. */
  workspace: string;
  at: number;
  /** What the copy lacks. Show them to the user. */
  warnings: string[];
}

export interface ApplyRequest extends Omit<MergeOptions, "madeIn"> {
  /** Default: the folder that the fork came from. */
  into?: string | undefined;
  /** For a fork of a fork: the default is the folder that the first came from. */
  toRoot?: boolean | undefined;
  /** Takes back the last apply to that folder. */
  isBack?: boolean | undefined;
  /** Changes nothing, but says what it would do, and what is in the way. */
  isPreview?: boolean | undefined;
  /** A preview's. If the session has changed files or been applied since, it rejects with `moved_on`. */
  version?: string | undefined;
}

export interface Applied extends Omit<Plan, "step"> {
  workspace: string;
  version: string;
}

export function fork(
  options: HistoryOptions & { place: Place },
  snapshots: Snapshots,
  newName: string,
  request: ForkRequest,
): Promise<Forked> {
  const { state, name, workspace, signal } = options;
  return withCopy({ ...options, ...request, snapshots, newName }, async ({ fill, moved, warnings }) => {
    const stored = options.storedSettings ?? (await readOpening(state.store, name, { signal }))?.storedSettings;
    const { at } = await forkSession(state.store, name, newName, {
      at: request.at,
      snapshots,
      metadata: request.metadata?.(moved),
      storedSettings: stored && withPaths({ ...stored }, moved),
      signal,
      prepare(step) {
        if (!step.isCovered)
          warnings.push("Tools ran without snapshots, so the fork's files may not be those of its step");
        return fill(step);
      },
    });
    return { workspace: moved(workspace), at, warnings };
  });
}

/**
 * Copies a workspace for a session that does not exist yet, as for a fork. Open the session with the `settings` that it
 * gives, which are yours with their paths moved. `apply` then brings its work back.
 */
export async function copyForSession<Settings extends Omit<HistoryOptions, "state" | "name">>(
  { state, name, into }: { state: State; name: string; into: string },
  settings: Settings,
): Promise<{ settings: Settings; warnings: string[] }> {
  if (await describeSession(state.store, name)) throw invalid(`There is already a session named "${name}"`);
  const place = await findPlace(state, state.store, name, settings.workspace);
  await using snapshots = await openStateSnapshots(state, place, settings);
  return await withCopy({ ...settings, state, place, into, snapshots, newName: name }, async (copy) => {
    await copy.fill({});
    return { settings: withPaths(settings, copy.moved), warnings: copy.warnings };
  });
}

interface Copy {
  /** Without a snapshot, it copies the files as they are now. */
  fill(this: void, step: { snapshot?: string | undefined; revision?: string | undefined }): Promise<void>;
  moved(this: void, path: string): string;
  warnings: string[];
}

/** If `use` rejects, the folder is left as it was. */
async function withCopy<Result>(
  options: Omit<HistoryOptions, "name"> &
    Pick<ForkRequest, "into" | "copiesIgnored"> & { place: Place; snapshots: Snapshots; newName: string },
  use: (copy: Copy) => Promise<Result>,
): Promise<Result> {
  const { state, workspace, snapshots, newName, copiesIgnored = true, signal } = options;
  const [root, into] = [await rootOfCopy(options), realPath(resolve(options.into))];
  const top = (existsSync(root) && (await findCheckout(root))?.top) || root;
  if (isWithin(into, top)) throw invalid(`A fork's folder must be outside ${top}, and ${into} is not`);
  const existed = existsSync(into);
  if (existed && readdirSync(into).length > 0) throw invalid(`A fork needs an empty folder, and ${into} is not empty`);

  const warnings: string[] = [];
  const warn = (message: string): void => void warnings.push(message);
  const owner = `copying/${randomBytes(8).toString("hex")}`;
  const fill: Copy["fill"] = async (step) => {
    const snapshot = step.snapshot ?? (await snapshots.take({ owner, signal })).id;
    await copyWorkspace({ ...options, ...step, snapshot, into, owner, copiesIgnored, warn });
    const { project, standIn } = options.place;
    const origin = realPath(resolve(workspace));
    savePlace(state, newName, {
      project,
      origin,
      root: options.place.root ?? options.place.origin,
      standIn: standInFor({ root, copy: realPath(into) }, standIn),
    });
  };
  try {
    return await use({ fill, moved: relocator({ root, copy: into }), warnings });
  } catch (error) {
    for (const path of existed ? readdirSync(into).map((entry) => join(into, entry)) : [into]) await removeCopy(path);
    throw error;
  } finally {
    await snapshots.release(owner).catch(() => {});
  }
}

/** Brings in what the session has changed since it was forked, or since the last apply to that folder. */
export async function apply(options: HistoryOptions, request: ApplyRequest): Promise<Applied> {
  if (request.isPreview) return applyAlone(options, request);
  const { state, name, signal } = options;
  // Of two at once, both would plan the same changes. Holding this log makes the second wait.
  const take = (): Promise<Log> =>
    state.store.openLog(`applying/${shortDigest(name)}`, { takeOver: false }).catch(async (error: unknown) => {
      if (codeOf(error) !== "held") throw error;
      return sleep(RECHECK_MS, undefined, { signal }).then(take);
    });
  await using turn = await take();
  return await applyAlone(options, request).finally(() => state.store.delete(turn.name));
}

async function applyAlone(
  options: HistoryOptions,
  { into: given, toRoot, isBack, version: seen, ...merging }: ApplyRequest,
): Promise<Applied> {
  const { state, name, workspace: madeIn, signal } = options;
  const place = await findPlace(state, state.store, name, madeIn);
  const target = given ?? (toRoot ? place.root : undefined) ?? place.origin;
  if (target === undefined)
    throw invalid(`Session "${name}" is no fork with a known origin, so name the folder to apply it to`);
  const into = realPath(resolve(target));
  if (into === realPath(resolve(madeIn))) throw invalid(`Session "${name}" works in ${into} itself`);
  const { applied = [] } = place;
  const last = applied.findLast((earlier) => earlier.into === into);

  const {
    steps,
    isCovered,
    lastSeq: seq,
  } = await readChanges(state.store, name, { after: last?.seq ?? "fork", signal });
  const version = shortDigest(JSON.stringify([applied, isBack || steps]));
  if (seen !== undefined && seen !== version)
    throw new HarnessError("moved_on", `Session "${name}" has changed files or been applied since: look again`);
  if (isBack && !last) throw invalid(`Session "${name}" has not been applied to ${into}`);
  if (!isCovered && !isBack && !merging.force)
    throw invalid(
      `Session "${name}" ran tools without snapshots, so only a part of its work is known. Force it to apply that part`,
    );
  const undoing = last?.step ? [{ ...last.step, from: last.step.to, to: last.step.from, isBack: true as const }] : [];
  await using snapshots = await openStateSnapshots(state, place, { ...options, workspace: into });
  const source = existsSync(madeIn) && !isBack ? madeIn : undefined;
  const { step, ...plan } = await snapshots.plan(isBack ? undoing : steps, {
    ...merging,
    madeIn: source,
    owner: ownerOf(name),
    signal,
  });
  if (step) await snapshots.carryOut(step, { signal });
  // After a kill before this, a repeat finds that the files have the changes already. So it does after a partial apply.
  const isWhole = plan.untouched.length === 0 || !merging.partial;
  const reached = isWhole ? seq : (last?.seq ?? (await readChanges(state.store, name, { signal })).forkedAt);
  if (isBack && isWhole && !merging.isPreview)
    savePlace(state, name, { ...place, applied: applied.filter((earlier) => earlier !== last) });
  else if (step && !isBack) savePlace(state, name, { ...place, applied: [...applied, { into, seq: reached, step }] });
  return { ...plan, workspace: into, version };
}
