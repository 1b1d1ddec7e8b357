import { fchmodSync, fstatSync, fsync, mkdirSync, readdirSync, renameSync, rmdirSync, unlinkSync } from "node:fs";
import { promisify } from "node:util";
import { conflict, hasCode } from "../errors.ts";
import type { Folder } from "../folder.ts";
import { type Pace, pacer } from "../pace.ts";
import { lineage, nameOf, parentOf, toText } from "../paths.ts";
import type { Objects } from "../store/objects.ts";
import { type Edit, isSame } from "../store/trees.ts";
import { create, giveAway, observe, statIn } from "./files.ts";
import type { Intent } from "./intent.ts";

/** A disk takes several syncs at once in little more than the time of one. */
const LANES = 16;

/**
 * Carries out an intent, from whatever point an earlier try reached. New files are first written whole under temporary
 * names, and each path is replaced only while it holds exactly what the backup has.
 */
export class Rewrite {
  /** Whether anything but temporary files may have changed. */
  hasBegun = false;
  readonly #root: Folder;
  readonly #objects: Objects;
  readonly #intent: Intent;
  readonly #isResumed: boolean;
  readonly #sync: (fd: number) => Promise<void>;
  readonly #pace = pacer();
  readonly #staged = new Map<Edit, { home: string; name: string }>();

  /** If someone else has changed a path, a first try fails. A resumed restore leaves that path as it is. */
  constructor(root: Folder, objects: Objects, intent: Intent, isResumed: boolean) {
    this.#root = root;
    this.#objects = objects;
    this.#intent = intent;
    this.#isResumed = isResumed;
    // A copy into an empty folder replaces nothing, so a power cut can lose nothing that the store does not have.
    this.#sync = intent.isCopy ? () => Promise.resolve() : promisify(fsync);
  }

  /** `paceStaging` can abort the work, but only while temporary files are being written. */
  async run(paceStaging: Pace = this.#pace): Promise<void> {
    const { edits, readOnly } = this.#intent;
    try {
      for (const [path, mode] of readOnly) await this.#root.within(path, ({ fd }) => fchmodSync(fd, mode | 0o700));
      if (this.#isResumed) await this.#sweep();
      await inLanes(edits.entries(), ([index, edit]) => this.#stage(edit, index, paceStaging));
      this.hasBegun = true;
      for (const edit of edits.toReversed()) await this.#clear(edit);
      for (const edit of edits) await this.#place(edit);
    } finally {
      if (this.#staged.size > 0) await this.#sweep();
      if (!this.hasBegun) await this.#setModes(new Map(readOnly));
    }
    const folders = new Set(edits.map(({ path }) => parentOf(path)));
    await inLanes(folders.values(), (path) => this.#root.within(path, ({ fd }) => this.#sync(fd)));
    const modes = new Map(readOnly);
    for (const { path, after } of edits) if (after?.kind === "folder") modes.set(path, after.mode);
    await this.#setModes(modes);
  }

  /** Writes the new file in the nearest folder that exists, which is on the same disk as its place. */
  async #stage(edit: Edit, index: number, pace: Pace): Promise<void> {
    const { path, after: entry } = edit;
    if (!entry || entry.kind === "folder") return;
    await pace();
    if (this.#isResumed && !(await this.#isStillNeeded(edit))) return;
    const name = `${this.#intent.prefix}${index}`;
    for (const home of homesOf(path)) {
      await this.#root.within(home, (folder) => {
        const like = (home === parentOf(path) && statIn(folder, nameOf(path))) || fstatSync(folder.fd);
        this.#staged.set(edit, { home, name });
        return create(folder, name, { objects: this.#objects, entry, like, pace, sync: this.#sync });
      });
      if (this.#staged.has(edit)) return;
    }
  }

  async #isStillNeeded(edit: Edit): Promise<boolean> {
    return !isSame(await this.#root.within(parentOf(edit.path), (folder) => this.#observe(folder, edit)), edit.after);
  }

  /** Removes what a rename cannot replace. */
  async #clear(edit: Edit): Promise<void> {
    const { path, before, after } = edit;
    if (!before || !needsClearing(edit)) return;
    await this.#pace();
    await this.#root.within(parentOf(path), async (folder) => {
      const found = await this.#observe(folder, edit);
      if (before.kind === "folder" && found?.kind === "folder") {
        try {
          rmdirSync(folder.at(nameOf(path)));
        } catch (error) {
          // Someone has put something into it, so it stays.
          if (!hasCode(error, "ENOTEMPTY", "EEXIST")) throw error;
        }
      } else if (isSame(found, before)) unlinkSync(folder.at(nameOf(path)));
      else if (found && !after) this.#yieldTo(path);
    });
  }

  async #place(edit: Edit): Promise<void> {
    const { path, before, after } = edit;
    const staged = this.#staged.get(edit);
    if (after?.kind !== "folder" && !staged) return;
    await this.#pace();
    const name = nameOf(path);
    const isPlaced = await this.#root.within(parentOf(path), async (folder) => {
      const found = await this.#observe(folder, edit);
      if (!staged) {
        if (found) return found.kind === "folder";
        mkdirSync(folder.at(name), 0o700);
        giveAway(folder, name, fstatSync(folder.fd));
        return true;
      }
      if (!isSame(found, needsClearing(edit) ? undefined : before)) return isSame(found, after);
      return this.#root.within(staged.home, (home) => {
        renameSync(home.at(staged.name), folder.at(name));
        return this.#staged.delete(edit);
      });
    });
    if (!isPlaced) this.#yieldTo(path);
  }

  #observe(folder: Folder, { path, before, after }: Edit): ReturnType<typeof observe> {
    return observe(folder, nameOf(path), Math.max(before?.size ?? 0, after?.size ?? 0), this.#pace);
  }

  #yieldTo(path: string): void {
    if (!this.#isResumed) throw conflict([toText(path)]);
  }

  /** Removes this restore's temporary files. */
  async #sweep(): Promise<void> {
    const { edits, prefix } = this.#intent;
    for (const home of new Set(edits.flatMap(({ path }) => homesOf(path)))) {
      await this.#root.within(home, (folder) => {
        for (const name of readdirSync(folder.at("."), "latin1"))
          if (name.startsWith(prefix)) unlinkSync(folder.at(name));
      });
    }
  }

  /** The deepest go first, since a folder's mode may bar the way to those in it. */
  async #setModes(modes: Map<string, number>): Promise<void> {
    const levels = Map.groupBy(modes, ([path]) => lineage(path).length);
    for (const [, level] of [...levels].sort(([a], [b]) => b - a)) {
      await inLanes(level.values(), ([path, mode]) =>
        this.#root.within(path, async ({ fd }) => {
          if ((fstatSync(fd).mode & 0o7777) === mode) return;
          fchmodSync(fd, mode);
          await this.#sync(fd);
        }),
      );
    }
  }
}

/** The folders above a path, the nearest first. */
function homesOf(path: string): string[] {
  return [...lineage(parentOf(path)), ""];
}

function needsClearing({ before, after }: Edit): boolean {
  return !after || (before?.kind === "folder") !== (after.kind === "folder");
}

/** Stops at the first failure, and rejects only when no work is under way. */
async function inLanes<T>(items: Iterator<T>, work: (item: T) => Promise<unknown>): Promise<void> {
  const failures: unknown[] = [];
  async function lane(): Promise<void> {
    for (let next = items.next(); !next.done && failures.length === 0; next = items.next()) {
      await work(next.value).catch((error: unknown) => failures.push(error));
    }
  }
  await Promise.all(Array.from({ length: LANES }, lane));
  if (failures.length > 0) throw failures[0];
}
