// A task's private copy of its folder. Each attempt makes a new one from Postgres, so nothing that an earlier worker
// still does can reach it, and removes it at its end.
import { randomUUID } from "node:crypto";
import { mkdir, readdir, realpath } from "node:fs/promises";
import { basename, join } from "node:path";
import { type IgnoreAbove, openSnapshots, type Snapshot, SnapshotError, type Snapshots } from "@fairlead/snapshots";
import type { Database } from "../database.ts";
import { FleetError } from "../errors.ts";
import { ARCHIVES, TASKS } from "../schema.ts";
import type { TaskRow } from "../task.ts";
import { cutIntoPieces, importArchives, inMiB, type Piece, putPiece } from "./archives.ts";
import { removeFolder } from "./folders.ts";

/** A job's id and the attempt at it. */
const COPY_NAME = /^[0-9a-f-]{36}\.\d+$/;

export interface CopyPlan {
  db: Database;
  /** As this attempt claimed it. */
  task: TaskRow;
  /** The folder that was submitted. */
  origin: string;
  /** The `.gitignore` files above `origin`. Those above the copy have nothing to do with the task. */
  ignoresAbove: IgnoreAbove[];
  /** They stayed in `origin`, so no snapshot of the copy may hold a file in their place. */
  ignoredFiles: string[];
  maxBytes: number;
  /** Holds the copies of this machine's workers. */
  folder: string;
  /** Ends the making of the copy. */
  signal: AbortSignal;
  /** Ends the storing of snapshots, which goes on while a session closes. */
  lease: AbortSignal;
  /** Called when a snapshot cannot be stored or read. Once it resolves, nothing more may be journalled. */
  onFailure(this: void, error: unknown): Promise<void>;
}

export interface Copy extends AsyncDisposable {
  workspace: string;
  /** Their `take` resolves only once the snapshot is in Postgres, as the one that the next copy is made from. */
  snapshots: Snapshots;
}

export async function openCopy(plan: CopyPlan): Promise<Copy> {
  const { db, task, ignoresAbove, signal } = plan;
  await mkdir(plan.folder, { recursive: true, mode: 0o700 });
  // With no link in it, the path is the one that commands see.
  const root = join(await realpath(plan.folder), `${task.job}.${task.attempt}`);
  // Tools name things after their folder.
  const workspace = join(root, "files", basename(plan.origin) || "root");
  let local: Snapshots | undefined;
  const close = async (): Promise<void> => {
    await local?.close();
    // What cannot be removed now is tried again by `removeStaleCopies`, which reports it.
    await removeFolder(root).catch(() => {});
  };
  try {
    await mkdir(root, { recursive: true, mode: 0o700 });
    await mkdir(workspace, { recursive: true });
    const maxStoreBytes = 4 * plan.maxBytes + 2 ** 26;
    local = await openSnapshots({
      workspace,
      path: join(root, "snapshots"),
      ignoresAbove,
      exclude: plan.ignoredFiles,
      maxStoreBytes,
      isPrivate: true,
      signal,
    });
    const dropUnfinished = `DELETE FROM ${ARCHIVES} WHERE task = $1 AND snapshot IS NULL
      AND EXISTS (SELECT FROM ${TASKS} WHERE id = $1 AND job = $2 AND attempt = $3)`;
    await db.query(dropUnfinished, [task.id, task.job, task.attempt], signal);
    const stored = await importArchives(db, task, local, signal);
    await local.restore(task.last_snapshot ?? task.base ?? "", { into: workspace, signal });
    const saver = new Saver(plan, local, stored);
    return { workspace, snapshots: reportingFailures(local, saver, plan), [Symbol.asyncDispose]: close };
  } catch (error) {
    await close();
    throw error;
  }
}

/**
 * After a failed `take` or `diff`, a call could get a result although its files are lost with the copy.
 * So `onFailure` ends the attempt before the session sees the error.
 */
function reportingFailures(local: Snapshots, saver: Saver, { onFailure }: CopyPlan): Snapshots {
  const report = async (error: unknown): Promise<never> => {
    // Any other error is the reason of the caller's own abort.
    if (error instanceof SnapshotError) await onFailure(error);
    throw error;
  };
  return {
    ...local,
    take: (options) => saver.take(options),
    diff: (...given: unknown[]) => local.diff(...(given as Parameters<Snapshots["diff"]>)).catch(report),
  };
}

type TakeOptions = Parameters<Snapshots["take"]>[0];

/**
 * The task's row, and not its journal, names the last snapshot. Children share the copy and have journals of their
 * own, so no one journal need have the newest.
 */
class Saver {
  readonly #plan: CopyPlan;
  readonly #local: Snapshots;
  readonly #stored: { ids: Set<string>; ownBytes: number };
  #last: string | null;
  #hasTaken = false;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(plan: CopyPlan, local: Snapshots, stored: { ids: Set<string>; ownBytes: number }) {
    this.#plan = plan;
    this.#local = local;
    this.#stored = stored;
    this.#last = plan.task.last_snapshot;
  }

  take(options: TakeOptions): Promise<Snapshot> {
    const taken = this.#turn
      .then(() => this.#take(options))
      .catch(async (error: unknown) => {
        if (!options?.signal?.aborted) await this.#plan.onFailure(error);
        throw error;
      });
    this.#turn = taken.catch(() => {});
    return taken;
  }

  async #take(options: TakeOptions): Promise<Snapshot> {
    let snapshot = await this.#local.take(options);
    if (!this.#hasTaken && this.#last !== null && snapshot.id !== this.#last) {
      // Undo what the set-up changed in this later copy, so that it neither overwrites the session's work nor counts as
      // it.
      await this.#local.restore(this.#last, { signal: options?.signal });
      snapshot = await this.#local.take(options);
    }
    this.#hasTaken = true;
    if (snapshot.id !== this.#last) await this.#save(snapshot.id);
    return snapshot;
  }

  async #save(id: string): Promise<void> {
    const { db, task, maxBytes, lease } = this.#plan;
    const archive = randomUUID();
    const commit = (piece?: Piece): Promise<void> =>
      db.transaction(async (sql) => {
        const isWhole = piece?.isLast ?? true;
        const [held] = await sql.rows(
          `UPDATE ${TASKS} SET first_snapshot = coalesce(first_snapshot, $4), last_snapshot = coalesce($4, last_snapshot)
           WHERE id = $1 AND job = $2 AND attempt = $3 RETURNING id`,
          task.id,
          task.job,
          task.attempt,
          isWhole ? id : null,
        );
        if (!held) throw new FleetError("wrong_status", `"${task.name}" is no longer this worker's`);
        if (!piece) return;
        await sql.rows(
          `INSERT INTO ${ARCHIVES} (id, task, snapshot) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET snapshot = $3`,
          archive,
          task.id,
          isWhole ? id : null,
        );
        await putPiece(sql, archive, piece);
      }, lease);

    const tooLarge = (): FleetError =>
      new FleetError("too_large", `Its changes take more than ${inMiB(maxBytes)} compressed`);
    if (this.#stored.ids.has(id)) await commit();
    else {
      const news = this.#local.export(id, { since: this.#last ?? task.base ?? undefined, signal: lease });
      for await (const piece of cutIntoPieces(news, maxBytes - this.#stored.ownBytes, tooLarge)) {
        await commit(piece);
        this.#stored.ownBytes += piece.bytes.length;
      }
    }
    this.#stored.ids.add((this.#last = id));
  }
}

/** Removes the copies of attempts that are over, such as those of a worker that was killed. */
export async function removeStaleCopies(db: Database, folder: string): Promise<void> {
  const names = (await readdir(folder).catch(() => [])).filter((name) => COPY_NAME.test(name));
  if (names.length === 0) return;
  const live = await db.sql.rows<{ name: string }>(
    `SELECT job || '.' || attempt AS name FROM ${TASKS} WHERE status = 'running' AND base IS NOT NULL`,
  );
  const kept = new Set(live.map(({ name }) => name));
  for (const name of names) if (!kept.has(name)) await removeFolder(join(folder, name));
}
