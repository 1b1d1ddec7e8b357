// Takes a session's snapshots, and decides who made the changes between two of them. What changes while a tool call
// runs is the session's own. What changes at any other time is someone else's, and an undo must leave it alone.
import { abortable, messageOf } from "@fairlead/internals";
import type { Change, Skipped, Snapshots } from "@fairlead/snapshots";
import { clip } from "../clip.ts";
import type { Input } from "../core/inputs.ts";
import type { Journal } from "../journal/journal.ts";
import type { CallFiles, RunFiles } from "../journal/records.ts";
import { mayChangeFiles } from "../journal/state.ts";

const MAX_LISTED = 100;
const MAX_WARNINGS = 10;
const SLOW_MS = 10_000;

export interface FileSettings {
  snapshots: Snapshots;
  /** Keeps the snapshots from being collected. */
  owner: string;
  readRevision?(this: void): Promise<string | undefined>;
  hasBackgroundJobs?(this: void): boolean;
  /** The parent session's tracker, for a child that shares its workspace. It does the scans for both. */
  outer?: FileTracker;
}

export class FileTracker {
  readonly #journal: Journal;
  readonly #settings: FileSettings;
  readonly #dispatch: (input: Input) => void;
  readonly #closing = new AbortController();
  readonly #signal: AbortSignal;
  readonly #warnedOf = new Set<string>();
  #turn: Promise<unknown> = Promise.resolve();
  /** Tool calls that are under way. */
  #calls = 0;
  /** True while every call under way is waiting. */
  #isPaused = false;
  #hadJobs = false;
  /** This and `#hasActed` cover only the present run under this host. */
  #hasScanned = false;
  #hasActed = false;
  #skipped: Skipped[] = [];
  #revision: string | undefined;

  constructor(journal: Journal, settings: FileSettings, dispatch: (input: Input) => void) {
    this.#journal = journal;
    this.#settings = settings;
    this.#dispatch = dispatch;
    this.#signal = AbortSignal.any([journal.signal, this.#closing.signal]);
  }

  /** What changed under each call that a dead host left running. */
  async recover(): Promise<Map<string, CallFiles>> {
    const { run, lastSnapshot } = this.#journal.state;
    const lost = run.effects.unsettledCalls().filter(({ call }) => call && mayChangeFiles(call));
    const found = new Map<string, CallFiles>();
    if (lost.length === 0 || run.isWaiting || run.isAtRest || !run.hasSnapshot || lastSnapshot === undefined)
      return found;
    // On another machine the snapshot to compare with may be missing.
    await this.#covering(() => this.#settings.snapshots.get(lastSnapshot));
    await this.#take({ isOwn: true, isAfterCrash: true });
    for (const { id, filesFrom } of lost) {
      const files = await this.#changedSince(filesFrom);
      if (files) found.set(id, files);
    }
    return found;
  }

  /** The scan goes on beside the first model call. */
  beginRun(): void {
    void this.#inTurn(async () => (this.#hasScanned ? undefined : this.#takeAfterGap()));
  }

  /** Runs a tool call between two snapshots. If `signal` aborts before the first is taken, `call` is run without them. */
  async track<Result>(call: () => Promise<Result>, signal: AbortSignal): Promise<[Result, CallFiles | undefined]> {
    const entered = this.enter();
    const message = "A tool call waits for a snapshot of the workspace. The first one of a large folder takes a while";
    const timer = setTimeout(() => this.#journal.emit({ type: "warning", message }), SLOW_MS);
    const from = await abortable(entered, signal).catch(() => undefined);
    clearTimeout(timer);
    if (signal.aborted) {
      void entered.then(() => this.#forgetCall());
      return [await call(), undefined];
    }
    const result = await call();
    await this.leave();
    const files = await this.#changedSince(from);
    return [result, files?.count ? files : undefined];
  }

  /** A call is about to change files. Gives the snapshot before it, which the journal then has. */
  async enter(): Promise<string | undefined> {
    await this.#settings.outer?.enter();
    return this.#inTurn(async () => {
      if (!this.#isAtWork) await this.#takeAfterGap();
      this.#calls++;
      this.#hasActed = true;
      await this.#journal.written().catch(() => {});
      return this.#journal.state.lastSnapshot;
    });
  }

  async leave(): Promise<void> {
    await this.#inTurn(async () => {
      // A call that ends while it waits, as at an abort, has done nothing since the pause.
      await this.#take({ isOwn: !this.#isPaused });
      this.#calls--;
    });
    await this.#settings.outer?.leave();
  }

  /** What changes from now on is not the session's doing, though its calls have not ended. */
  pause(): Promise<void> {
    return this.#inTurn(async () => {
      await this.#catchUp();
      [this.#isPaused, this.#hadJobs] = [true, false];
    });
  }

  async resume(): Promise<void> {
    await this.#settings.outer?.resume();
    await this.#inTurn(async () => (this.#isPaused ? this.#takeAfterGap() : undefined));
  }

  /** A run that was stopped before it changed anything does not wait for its first snapshot. */
  async endRun(isStopped: boolean): Promise<RunFiles> {
    const { run } = this.#journal.state;
    if (this.#hasActed || !isStopped) await this.#inTurn(() => this.#catchUp());
    this.#hasScanned = this.#hasActed = this.#hadJobs = this.#isPaused = false;
    const changes =
      run.fileSteps.length > 0 ? await this.#covering(() => this.#settings.snapshots.diff(run.fileSteps)) : [];
    const leftOut = this.#skipped.flatMap(({ path, reason }) => (reason === "git" ? [] : path)).slice(0, MAX_LISTED);
    return { ...listed(changes ?? []), isCovered: !run.isUncovered, leftOut };
  }

  /** Aborts any scan. If unfinished calls are left, it records that the last snapshot has all their changes. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#turn;
    const { run, lastSnapshot: id } = this.#journal.state;
    if (!this.#hasActed || this.#calls !== 0 || !run.hasSnapshot || id === undefined) return;
    if (run.effects.unsettledCalls().length > 0)
      this.#dispatch({
        type: "files_seen",
        record: { type: "snapshot", id, revision: this.#revision, isAtRest: true },
      });
  }

  get #isAtWork(): boolean {
    return this.#calls > 0 && !this.#isPaused;
  }

  #forgetCall(): void {
    const { outer } = this.#settings;
    this.#calls--;
    if (outer) outer.#forgetCall();
  }

  /** A full scan finds what the watcher missed, such as a write through `mmap`. That counts as a tool's change. */
  async #catchUp(): Promise<void> {
    if (!this.#hasActed || this.#isPaused) return;
    await this.#take({ isOwn: this.#isAtWork || this.#hadJobs });
    if (!this.#settings.outer) await this.#take({ isOwn: true, scan: true });
  }

  /** Between two calls only the session's background jobs, if it has any, change files on its behalf. */
  async #takeAfterGap(): Promise<void> {
    await this.#take({ isOwn: this.#hasScanned && this.#hadJobs });
    this.#isPaused = false;
  }

  async #take({
    isOwn,
    scan = false,
    isAfterCrash,
  }: {
    isOwn: boolean;
    scan?: boolean;
    isAfterCrash?: true;
  }): Promise<void> {
    const { snapshots, owner, outer, hasBackgroundJobs } = this.#settings;
    const { state } = this.#journal;
    const isFirst = !this.#hasScanned;
    this.#hasScanned = true;
    if (state.run.isUncovered) return;
    await this.#covering(async () => {
      const revision = await this.#readRevision();
      const { id, skipped } = await snapshots.take({ owner, scan: scan || (isFirst && !outer), signal: this.#signal });
      this.#hadJobs = hasBackgroundJobs?.() ?? false;
      this.#report(skipped);
      if (id === state.lastSnapshot && revision === this.#revision && state.run.hasSnapshot && !state.run.isAtRest)
        return;
      this.#revision = revision;
      this.#dispatch({
        type: "files_seen",
        record: { type: "snapshot", id, isOwn: isOwn || undefined, isAfterCrash, revision },
      });
    });
  }

  /** The revision only labels a snapshot, so a failure to read it must not stop the snapshots. */
  async #readRevision(): Promise<string | undefined> {
    try {
      return await this.#settings.readRevision?.();
    } catch {
      return undefined;
    }
  }

  async #changedSince(from: string | undefined): Promise<CallFiles | undefined> {
    const { run, lastSnapshot: to } = this.#journal.state;
    if (run.isUncovered || from === undefined || to === undefined) return undefined;
    const changes = from === to ? [] : await this.#covering(() => this.#settings.snapshots.diff(from, to));
    return changes && { from, to, ...listed(changes) };
  }

  /** After a failure the run goes on without snapshots. The next run tries again. */
  async #covering<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await work();
    } catch (error) {
      if (this.#signal.aborted || this.#journal.state.run.isUncovered) return undefined;
      const message = clip(
        `No snapshot could be taken, so what this run changes from here on cannot be undone: ${messageOf(error)}`,
      );
      this.#dispatch({ type: "files_seen", record: { type: "warning", code: "not_covered", message } });
      return undefined;
    }
  }

  /** Warns of files that are too large or unreadable. Ignored folders need no warning, since the user expects that. */
  #report(skipped: Skipped[]): void {
    this.#skipped = skipped;
    for (const { path, reason } of this.#settings.outer ? [] : skipped) {
      if (reason !== "too_large" && reason !== "unreadable") continue;
      if (this.#warnedOf.has(path) || this.#warnedOf.size >= MAX_WARNINGS) continue;
      this.#warnedOf.add(path);
      const why = reason === "too_large" ? "is too large for snapshots" : "cannot be read for snapshots";
      this.#journal.emit({
        type: "warning",
        message: `${JSON.stringify(path)} ${why}, so changes to it cannot be undone`,
      });
    }
  }

  /** Snapshots are journalled in the order in which they were taken. `work` must not reject. */
  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turn.then(work);
    this.#turn = result;
    return result;
  }
}

function listed(changes: Change[]): { changes: Change[]; count: number } {
  return { changes: changes.slice(0, MAX_LISTED), count: changes.length };
}
