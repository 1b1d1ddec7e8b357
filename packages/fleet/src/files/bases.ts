// The folders that are submitted with `snapshot`: from the submitter's disk into Postgres, and out again with the last task.
import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "@fairlead/internals";
import { type IgnoreAbove, openSnapshots, readIgnoresAbove, type Skipped, SnapshotError } from "@fairlead/snapshots";
import type { Sql } from "../database.ts";
import { FleetError } from "../errors.ts";
import { ARCHIVES, TASKS } from "../schema.ts";
import type { CopySpec } from "../task.ts";
import { MARK_FOLDER } from "../workspace.ts";
import { cutIntoPieces, inMiB, type Piece, storeBase } from "./archives.ts";
import { openScratch, type Scratch } from "./folders.ts";

const MAX_LEFT_OUT = 100;

export interface Base {
  id: string;
  leftOut: string[];
  ignoredFiles: string[];
  ignoresAbove: IgnoreAbove[];
  store(sql: Sql): Promise<void>;
}

/** Takes one snapshot of each folder, however many tasks name it. They are kept on this machine until it is disposed of. */
export class Bases implements AsyncDisposable {
  readonly #taken = new Map<string, Base>();
  readonly #signal: AbortSignal | undefined;
  #scratch: Scratch | undefined;

  constructor(signal: AbortSignal | undefined) {
    this.#signal = signal;
  }

  async take(workspace: string, spec: CopySpec): Promise<Base> {
    const key = JSON.stringify([workspace, spec]);
    const base = this.#taken.get(key) ?? (await this.#take(workspace, spec));
    this.#taken.set(key, base);
    return base;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#scratch?.[Symbol.asyncDispose]();
  }

  async #take(workspace: string, { exclude, includesIgnored, maxBytes }: CopySpec): Promise<Base> {
    const signal = this.#signal;
    const scratch = (this.#scratch ??= await openScratch()).path;
    const options = {
      workspace,
      path: join(scratch, String(this.#taken.size)),
      exclude: [...exclude, MARK_FOLDER, scratch],
      ignoresFiles: !includesIgnored,
      // This only ends the scan of a huge folder early. The archive's own size decides.
      maxStoreBytes: 2 * maxBytes + 2 ** 20,
      watch: false,
      signal,
    };
    const tooLarge = (): FleetError =>
      new FleetError(
        "too_large",
        `${workspace} takes more than ${inMiB(maxBytes)} compressed: name its large folders in .gitignore, or raise the limit`,
      );
    async function* pieces(id: string): AsyncGenerator<Piece> {
      await using snapshots = await openSnapshots(options);
      yield* cutIntoPieces(snapshots.export(id, { signal }), maxBytes, tooLarge);
    }
    try {
      await using snapshots = await openSnapshots(options);
      const { id, skipped } = await snapshots.take({ signal });
      const paths = skipped.flatMap(({ path }) => (path === MARK_FOLDER ? [] : path));
      const ignored = skipped.flatMap(({ path, reason }) => (reason === "ignored" && path !== MARK_FOLDER ? path : []));
      const ignoredFiles = ignored.filter((path) => !isFolder(join(workspace, path)));
      if (!includesIgnored && ignored.length > 0) requireSomething(workspace, skipped);
      return {
        id,
        leftOut: [...new Set([...ignoredFiles, ...paths])].slice(0, MAX_LEFT_OUT),
        ignoredFiles,
        ignoresAbove: readIgnoresAbove(workspace),
        store: (sql) => storeBase(sql, id, () => pieces(id)),
      };
    } catch (cause) {
      if (!(cause instanceof SnapshotError)) throw cause;
      if (cause.code === "store_full") throw tooLarge();
      if (cause.code === "too_large") throw new FleetError("too_large", cause.message, { cause });
      if (cause.code !== "no_workspace" && cause.code !== "invalid_option") throw cause;
      throw new FleetError("workspace_missing", `${workspace} cannot be a workspace: ${messageOf(cause)}`, { cause });
    }
  }
}

function isFolder(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}

/** A repository above the folder, such as one of a home's dotfiles, may ignore all of it. */
function requireSomething(workspace: string, skipped: readonly Skipped[]): void {
  const leftOut = new Set(skipped.map(({ path }) => path));
  if (!readdirSync(workspace).every((name) => leftOut.has(name))) return;
  const fix = 'run "git init" there, or ask for ignored files to be included';
  throw new FleetError("invalid_option", `Git ignores all that is in ${workspace}, so its copy would be empty: ${fix}`);
}

/** Removes a submitted folder that no task needs any more. */
export async function releaseBase(sql: Sql, snapshot: string): Promise<void> {
  const base = `${ARCHIVES} WHERE task IS NULL AND snapshot = $1`;
  // The lock has a statement of its own, so that the next one sees what its last holder submitted or removed.
  await sql.rows(`SELECT FROM ${base} FOR UPDATE`, snapshot);
  await sql.rows(`DELETE FROM ${base} AND NOT EXISTS (SELECT FROM ${TASKS} WHERE base = $1)`, snapshot);
}
