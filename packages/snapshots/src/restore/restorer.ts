import { randomBytes } from "node:crypto";
import { fstatSync, mkdirSync, readdirSync } from "node:fs";
import { isWithin, messageOf } from "@fairlead/internals";
import { toChanges } from "../changes.ts";
import { hasCode, SnapshotError } from "../errors.ts";
import { Folder } from "../folder.ts";
import { realFolder, type Settings } from "../options.ts";
import { type Pace, pacer } from "../pace.ts";
import { parentOf, toText } from "../paths.ts";
import type { Scanner } from "../scan/scanner.ts";
import type { Store } from "../store/store.ts";
import { type Edit, encodeTree } from "../store/trees.ts";
import type { ApplyOptions, Restored, Snapshot, Step } from "../types.ts";
import { clearIntent, type Intent, loadIntent, saveIntent } from "./intent.ts";
import { plan } from "./plan.ts";
import { Rewrite } from "./rewrite.ts";

interface Call extends Pick<ApplyOptions, "onBegin"> {
  owner: string;
  pace: Pace;
}

/** A backup may exceed `maxStoreBytes`, or nothing could be restored from a full store. */
const NO_CAP = Number.POSITIVE_INFINITY;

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

  async restore(id: string, into: string | undefined, call: Call): Promise<Restored> {
    const { workspace } = this.#settings;
    this.#store.snapshot(id);
    const root = into === undefined ? workspace : realFolder("into", into);
    if (isWithin(this.#settings.path, root)) throw new SnapshotError("not_empty", `${root} holds the store`);
    // A workspace that was removed is made again, but not at the end of a link.
    if (realFolder("workspace", root) === root) mkdirSync(root, { recursive: true });
    if (into !== undefined && readdirSync(root).length > 0) {
      throw new SnapshotError("not_empty", `into must be an empty folder, and ${root} is not`);
    }
    const current = await (into === undefined ? this.#backUp(call) : this.#emptySnapshot(call.owner));
    return this.#change(root, current, [{ from: current.id, to: id }], false, call);
  }

  async apply(steps: readonly Step[], force: boolean, call: Call): Promise<Restored> {
    for (const { from, to } of steps) this.#store.leftOut(from, to);
    return this.#change(this.#settings.workspace, await this.#backUp(call), steps, force, call);
  }

  isUnfinished(): boolean {
    return loadIntent(this.#store.db, this.#settings.workspace) !== undefined;
  }

  /** Finishes a restore whose process died, or failing that takes it back. */
  async recover(): Promise<void> {
    const [{ db, objects }, { workspace }] = [this.#store, this.#settings];
    const intent = loadIntent(db, workspace);
    if (!intent) return;
    let root: Folder | undefined;
    try {
      root = Folder.open(intent.root);
    } catch (error) {
      if (!hasCode(error, "no_workspace", "ENOTDIR")) throw error;
    }
    try {
      const folder = root?.identity() === intent.identity ? root : undefined;
      if (folder) await new Rewrite(folder, objects, intent, true).run().catch(() => this.#takeBack(folder, intent));
    } finally {
      root?.close();
      // If neither way works, the error is given once, so that the store stays usable.
      clearIntent(db, workspace);
    }
  }

  #backUp({ owner, pace }: Call): Promise<Snapshot> {
    return this.#scanner.take({ owner, scan: true, capBytes: NO_CAP, pace });
  }

  #emptySnapshot(owner: string): Promise<Snapshot> {
    return this.#store.objects.adding(NO_CAP, async () => {
      const snapshot = { id: this.#store.objects.put("tree", encodeTree(new Map())), skipped: [] };
      this.#store.record(snapshot, owner);
      return snapshot;
    });
  }

  async #change(
    path: string,
    current: Snapshot,
    steps: readonly Step[],
    force: boolean,
    call: Call,
  ): Promise<Restored> {
    const [store, settings] = [this.#store, this.#settings];
    const { edits, untouched } = await plan({ store, settings, current, steps, force, pace: call.pace });
    const root = Folder.open(path);
    try {
      const intent = {
        root: path,
        identity: root.identity(),
        backup: current.id,
        needs: [current.id, ...steps.map(({ to }) => to)],
        isCopy: path !== settings.workspace,
        prefix: `.fairlead-${randomBytes(8).toString("hex")}-`,
        edits,
        readOnly: await readOnlyFolders(root, edits),
      };
      if (edits.length > 0) await this.#carryOut(root, intent, call);
    } finally {
      root.close();
    }
    return { backup: current.id, changes: await toChanges(edits, pacer()), untouched: untouched.map(toText) };
  }

  async #carryOut(root: Folder, intent: Intent, { pace, onBegin }: Call): Promise<void> {
    const [{ db, objects }, { workspace }] = [this.#store, this.#settings];
    saveIntent(db, workspace, intent);
    const rewrite = new Rewrite(root, objects, intent, false);
    try {
      await onBegin?.(intent.backup);
      await rewrite.run(pace);
    } catch (error) {
      if (rewrite.hasBegun) await this.#takeBack(root, intent);
      clearIntent(db, workspace);
      // A file was not what the scan said. It may have changed with no change of its times.
      if (hasCode(error, "conflict")) this.#scanner.forget();
      throw error;
    }
    clearIntent(db, workspace);
  }

  async #takeBack(root: Folder, intent: Intent): Promise<void> {
    const edits = intent.edits.map(({ path, before, after }) => ({ path, before: after, after: before }));
    try {
      const readOnly = [...new Map([...(await readOnlyFolders(root, edits)), ...intent.readOnly])];
      const back = { ...intent, edits, readOnly };
      saveIntent(this.#store.db, this.#settings.workspace, back);
      await new Rewrite(root, this.#store.objects, back, true).run();
    } catch (cause) {
      const state = `${intent.root} is partly restored, and snapshot ${intent.backup} has it as it was`;
      throw new SnapshotError("restore_incomplete", `${state}: ${messageOf(cause)}`, { cause });
    }
  }
}

async function readOnlyFolders(root: Folder, edits: readonly Edit[]): Promise<[string, number][]> {
  const found: [string, number][] = [];
  for (const path of new Set(edits.map((edit) => parentOf(edit.path)))) {
    const mode = await root.within(path, ({ fd }) => fstatSync(fd).mode & 0o7777);
    if (mode !== undefined && (mode & 0o700) !== 0o700) found.push([path, mode]);
  }
  return found;
}
