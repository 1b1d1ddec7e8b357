import { randomBytes } from "node:crypto";
import { fstatSync, mkdirSync, readdirSync } from "node:fs";
import { isWithin, messageOf } from "@fairlead/internals";
import { reversed, toChanges } from "../changes.ts";
import { hasCode, obstacleError, SnapshotError } from "../errors.ts";
import { Folder, OpenFolders } from "../folder.ts";
import { realFolder, type Settings } from "../options.ts";
import type { Pace } from "../pace.ts";
import { isCovered, parentOf, toText } from "../paths.ts";
import type { Scanner } from "../scan/scanner.ts";
import { freeBytes } from "../store/disk.ts";
import type { Store } from "../store/store.ts";
import { type Edit, encodeTree } from "../store/trees.ts";
import type { ApplyOptions, Plan, PlanOptions, Restored, Snapshot, Step } from "../types.ts";
import { clearIntent, type Intent, loadIntent, saveIntent } from "./intent.ts";
import { Keeping } from "./keeping.ts";
import { Planner } from "./plan.ts";
import { Rewrite, type Site } from "./rewrite.ts";

type Call<Options> = Options & { owner: string; pace: Pace };

/** What a restore stores may exceed `maxStoreBytes`, or nothing could be restored from a full store. */
const NO_CAP = { capBytes: Number.POSITIVE_INFINITY };
const BLOCK_BYTES = 4096;
const SPARE_BYTES = 4 * 2 ** 20;

/** Backs up, plans, records the intent, and rewrites. The caller of each method holds the store's lock. */
export class Restorer {
  readonly #store: Store;
  readonly #settings: Settings;
  readonly #scanner: Scanner;

  constructor(store: Store, settings: Settings, scanner: Scanner) {
    this.#store = store;
    this.#settings = settings;
    this.#scanner = scanner;
  }

  async restore(id: string, into: string | undefined, call: Call<object>): Promise<Restored> {
    const { workspace } = this.#settings;
    this.#store.snapshot(id);
    const root = into === undefined ? workspace : realFolder("into", into);
    if (isWithin(this.#settings.path, root)) throw new SnapshotError("not_empty", `${root} holds the store`);
    // A workspace that was removed is made again, but not at the end of a link.
    if (realFolder("workspace", root) === root) mkdirSync(root, { recursive: true });
    if (into !== undefined && readdirSync(root).length > 0) {
      throw new SnapshotError("not_empty", `into must be an empty folder, and ${root} is not`);
    }
    if (root === workspace) this.#scanner.holdAllOf(id);
    const backup = await (into === undefined ? this.#backUp(call) : this.#emptySnapshot(call.owner));
    return this.#change(root, backup.id, [{ from: backup.id, to: id }], call);
  }

  async apply(steps: readonly Step[], call: Call<ApplyOptions>): Promise<Restored> {
    // An unknown snapshot is refused before the backup, which may take long.
    for (const { from, to, edits } of steps) if (edits === undefined) this.#store.leftOut(from, to);
    return this.#change(this.#settings.workspace, (await this.#backUp(call)).id, steps, call);
  }

  async plan(steps: readonly Step[], call: Call<PlanOptions>): Promise<Plan> {
    const { edits: _edits, ...plan } = await this.#plan(this.#settings.workspace, steps, call, !call.isTrial);
    return plan;
  }

  async carryOut(step: Step, { isResumed, pace }: { isResumed?: boolean; pace: Pace }): Promise<{ notKept: string[] }> {
    const edits = this.#store.list(step.edits ?? "");
    return {
      notKept: await this.#carryOut(this.#settings.workspace, { edits, needs: [step.edits ?? ""], isResumed, pace }),
    };
  }

  isUnfinished(): boolean {
    return loadIntent(this.#store.db, this.#settings.workspace) !== undefined;
  }

  /** Finishes a restore whose process died, or failing that takes it back. */
  async recover(): Promise<void> {
    const [{ db, objects }, { workspace }] = [this.#store, this.#settings];
    const intent = loadIntent(db, workspace);
    if (!intent) return;
    using root = openIfThere(intent.root);
    try {
      if (root?.identity() !== intent.identity) return;
      const site = { root, objects, keeping: new Keeping(root, this.#store, intent) };
      await site.keeping
        .keep(intent.edits, this.#settings.maxStoreBytes, () => undefined)
        .then(() => new Rewrite(site, intent, true).run())
        .catch(() => this.#takeBack(site, intent));
      site.keeping.release();
    } finally {
      // If neither way works, the error is given once, so that the store stays usable.
      clearIntent(db, workspace);
    }
  }

  #backUp({ owner, pace }: Call<object>): Promise<Snapshot> {
    return this.#scanner.take({ owner, scan: true, budget: NO_CAP, pace });
  }

  #emptySnapshot(owner: string): Promise<Snapshot> {
    return this.#store.objects.adding(NO_CAP, async () => {
      const snapshot = { id: this.#store.objects.put("tree", encodeTree(new Map())), skipped: [] };
      this.#store.record(snapshot, owner);
      return snapshot;
    });
  }

  async #change(root: string, backup: string, steps: readonly Step[], call: Call<ApplyOptions>): Promise<Restored> {
    const isCopy = root !== this.#settings.workspace;
    const { edits, step, changes, untouched, lost } = await this.#plan(root, steps, call, !isCopy);
    const needs = [backup, ...steps.map(({ to }) => to), ...(step?.edits ? [step.edits] : [])];
    const onBegin = (): unknown => call.onBegin?.(backup);
    if (edits.length > 0) await this.#carryOut(root, { edits, needs, onBegin, pace: call.pace });
    return { backup, changes, untouched, lost, step };
  }

  async #plan(
    root: string,
    steps: readonly Step[],
    call: Call<PlanOptions>,
    isRecorded: boolean,
  ): Promise<Plan & { edits: Edit[] }> {
    const [store, scanner] = [this.#store, this.#scanner];
    await scanner.coverage.learn();
    using folders = new OpenFolders(root);
    using made = call.madeIn === undefined ? undefined : new OpenFolders(realFolder("madeIn", call.madeIn));
    folders.get("");
    const planner = new Planner({ ...call, store, scanner, folders, made });
    return await store.objects.adding(NO_CAP, async () => {
      const edits = await planner.plan(steps);
      const { conflict, uncertain, in_use: inUse } = planner.obstacles;
      const found = { conflict: named(conflict), uncertain: named(uncertain), in_use: named(inUse) };
      const error = obstacleError(found);
      if (error && !call.isPreview) throw error;
      const certain = edits.map((edit) => ({ ...edit, isUncertain: undefined, isPlanned: true as const }));
      const step =
        isRecorded && !call.isPreview && edits.length > 0
          ? store.recordStep(certain, undefined, call.owner)
          : undefined;
      const rest = { untouched: named(planner.untouched), lost: named(planner.lost) };
      return {
        edits,
        step,
        changes: toChanges(certain),
        conflicts: found.conflict,
        uncertain: found.uncertain,
        inUse: found.in_use,
        ...rest,
      };
    });
  }

  async #carryOut(
    path: string,
    work: { edits: readonly Edit[]; needs: string[]; isResumed?: boolean; onBegin?(): unknown; pace: Pace },
  ): Promise<string[]> {
    const [{ db, objects }, { workspace, maxStoreBytes }, { edits, needs, pace }] = [this.#store, this.#settings, work];
    using root = Folder.open(path);
    const newBytes = edits.reduce((sum, { after }) => sum + (after?.ref ? after.size + BLOCK_BYTES : 0), 0);
    const intent = {
      root: path,
      identity: root.identity(),
      needs,
      isCopy: path !== workspace,
      isTight: freeBytes(path) < newBytes + SPARE_BYTES,
      prefix: `.fairlead-${randomBytes(8).toString("hex")}-`,
      edits: [...edits],
      readOnly: await readOnlyFolders(root, edits),
    };
    saveIntent(db, workspace, intent);
    const site = { root, objects, keeping: new Keeping(root, this.#store, intent) };
    const rewrite = new Rewrite(site, intent, work.isResumed ?? false);
    let notKept: string[];
    try {
      await work.onBegin?.();
      notKept = await site.keeping.keep(edits, maxStoreBytes, pace);
      await rewrite.run(pace);
    } catch (error) {
      if (rewrite.hasBegun) await this.#takeBack(site, intent);
      site.keeping.release();
      clearIntent(db, workspace);
      // A file was not what the scan said. It may have changed with no change of its times.
      if (hasCode(error, "conflict")) this.#scanner.forget();
      throw error;
    }
    site.keeping.release();
    clearIntent(db, workspace);
    return named(notKept);
  }

  async #takeBack(site: Site, intent: Intent): Promise<void> {
    const edits = intent.edits.map(reversed);
    try {
      const readOnly = [...new Map([...(await readOnlyFolders(site.root, edits)), ...intent.readOnly])];
      const back = { ...intent, edits, readOnly };
      saveIntent(this.#store.db, this.#settings.workspace, back);
      await new Rewrite(site, back, true).run();
    } catch (cause) {
      const state = `${intent.root} is partly restored, and ${intent.needs[0]} has it as it was`;
      throw new SnapshotError("restore_incomplete", `${state}: ${messageOf(cause)}`, { cause });
    }
  }
}

function openIfThere(path: string): Folder | undefined {
  try {
    return Folder.open(path);
  } catch (error) {
    if (hasCode(error, "no_workspace", "ENOTDIR")) return undefined;
    throw error;
  }
}

/** Sorted, as text, and without those that are in another. */
function named(paths: Iterable<string>): string[] {
  const all = new Set(paths);
  return [...all]
    .filter((path) => !isCovered(parentOf(path), all))
    .sort()
    .map(toText);
}

async function readOnlyFolders(root: Folder, edits: readonly Edit[]): Promise<[string, number][]> {
  const found: [string, number][] = [];
  for (const path of new Set(edits.map((edit) => parentOf(edit.path)))) {
    const mode = await root.within(path, ({ fd }) => fstatSync(fd).mode & 0o7777);
    if (mode !== undefined && (mode & 0o700) !== 0o700) found.push([path, mode]);
  }
  return found;
}
