import {
  chmodSync,
  fchmodSync,
  fstatSync,
  fsync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  unlinkSync,
} from "node:fs";
import { promisify } from "node:util";
import { hasCode, obstacleError } from "../errors.ts";
import type { Folder } from "../folder.ts";
import { type Pace, pacer } from "../pace.ts";
import { lineage, nameOf, parentOf, toText } from "../paths.ts";
import type { Objects } from "../store/objects.ts";
import { type Edit, isAlike, isUnread } from "../store/trees.ts";
import { create, giveAway, observe, setAttributes, statIn } from "./files.ts";
import type { Intent } from "./intent.ts";
import type { Keeping } from "./keeping.ts";

/** A disk takes several syncs at once in little more than the time of one. */
const LANES = 16;

export interface Site {
  root: Folder;
  objects: Objects;
  keeping: Keeping;
}

/**
 * Carries out an intent, from whatever point an earlier try reached. New files are first written whole under temporary
 * names, and each path is replaced only while it holds exactly what the plan found there.
 */
export class Rewrite {
  /** Whether anything but temporary files may have changed. */
  hasBegun = false;
  readonly #root: Folder;
  readonly #objects: Objects;
  readonly #intent: Intent;
  readonly #keeping: Keeping;
  readonly #isResumed: boolean;
  readonly #sync: (fd: number) => Promise<void>;
  readonly #pace = pacer();
  readonly #staged = new Map<Edit, { home: string; name: string; isLink?: boolean }>();

  /** If someone else has changed a path, a first try fails. A resumed restore leaves that path as it is. */
  constructor({ root, objects, keeping }: Site, intent: Intent, isResumed: boolean) {
    this.#keeping = keeping;
    this.#root = root;
    this.#objects = objects;
    this.#intent = intent;
    this.#isResumed = isResumed;
    // A copy into an empty folder replaces nothing, so a power cut can lose nothing that the store does not have.
    this.#sync = intent.isCopy ? () => Promise.resolve() : promisify(fsync);
  }

  /** `paceStaging` can abort the work, but only while temporary files are being written. */
  async run(paceStaging: Pace = this.#pace): Promise<void> {
    const { edits, readOnly, isTight } = this.#intent;
    try {
      for (const [path, mode] of readOnly) await this.#root.within(path, ({ fd }) => fchmodSync(fd, mode | 0o700));
      for (const { path, before } of edits)
        if (before?.kind === "folder" && !(before.mode & 0o400)) await this.#unlock(path, before.mode);
      if (this.#isResumed) await this.#sweep();
      const stage = (pace: Pace): Promise<void> =>
        inLanes(edits.entries(), ([index, edit]) => this.#stage(edit, index, pace));
      if (!isTight) await stage(paceStaging);
      this.hasBegun = true;
      for (const edit of edits.toReversed()) await this.#clear(edit);
      if (isTight) await stage(this.#pace);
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

  /** A folder that cannot be read cannot be opened either. */
  #unlock(path: string, mode: number): Promise<void> {
    return this.#root.within(parentOf(path), (folder) => {
      if (statIn(folder, nameOf(path))?.isDirectory()) chmodSync(folder.at(nameOf(path)), mode | 0o700);
    });
  }

  /** Writes the new file in the nearest folder that exists, which is on the same disk as its place. */
  async #stage(edit: Edit, index: number, pace: Pace): Promise<void> {
    const { path, after: entry } = edit;
    if (!entry || entry.kind === "folder") return;
    await pace();
    if (this.#isResumed && !(await this.#isStillNeeded(edit))) return;
    const name = `${this.#intent.prefix}${index}`;
    for (const home of homesOf(path)) {
      await this.#root.within(home, async (folder) => {
        const like = (home === parentOf(path) && statIn(folder, nameOf(path))) || fstatSync(folder.fd);
        this.#staged.set(edit, { home, name });
        const kept = isUnread(entry) ? this.#keeping.locate(entry.kept ?? "/") : undefined;
        const file = {
          objects: this.#objects,
          entry,
          like,
          kept,
          keepsTime: edit.top !== undefined,
          pace,
          sync: this.#sync,
        };
        this.#staged.set(edit, { home, name, isLink: await create(folder, name, file) });
      });
      if (this.#staged.has(edit)) return;
    }
  }

  async #isStillNeeded(edit: Edit): Promise<boolean> {
    return !isAlike(await this.#root.within(parentOf(edit.path), (folder) => this.#observe(folder, edit)), edit.after);
  }

  /** Removes what a rename cannot replace. */
  async #clear(edit: Edit): Promise<void> {
    const { path, before, after } = edit;
    if (!before || !this.#needsClearing(edit)) return;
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
      } else if (isAlike(found, before)) unlinkSync(folder.at(nameOf(path)));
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
      if (!isAlike(found, this.#needsClearing(edit) ? undefined : before)) return isAlike(found, after);
      return this.#root.within(staged.home, (home) => {
        renameSync(home.at(staged.name), folder.at(name));
        if (staged.isLink && after) {
          // Renaming one name of a file onto another does nothing.
          rmSync(home.at(staged.name), { force: true });
          setAttributes(folder, name, after);
        }
        return this.#staged.delete(edit);
      });
    });
    if (!isPlaced) this.#yieldTo(path);
  }

  #observe(folder: Folder, { path, before, after }: Edit): ReturnType<typeof observe> {
    const sizes = [before, after].map((entry) => (entry?.ref ? entry.size : -1));
    return observe(folder, nameOf(path), Math.max(...sizes), this.#pace);
  }

  #needsClearing({ before, after }: Edit): boolean {
    if (!after || (before?.kind === "folder") !== (after.kind === "folder")) return true;
    return this.#intent.isTight === true && before?.kind === "file";
  }

  #yieldTo(path: string): void {
    if (!this.#isResumed) throw obstacleError({ conflict: [toText(path)] });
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
