export interface SnapshotsOptions {
  /** The folder to take snapshots of. Calls that only read the store work if it is missing. */
  workspace: string;
  /**
   * The store: a folder outside the workspace, created if it is missing. It is one SQLite database of compressed
   * objects, which are checked against their SHA-256 on every read. Files that snapshots leave out are recognised by
   * their size and time, so move a store with a tool that keeps times.
   */
  path: string;
  /** More folders to leave out, as lines of a `.gitignore` at the top of the workspace. */
  ignore?: readonly string[];
  /** Leaves out all that git ignores. By default ignored single files, such as `.env`, are held, so that they can be restored. */
  ignoresFiles?: boolean;
  /**
   * For a copy of a folder: what `readIgnoresAbove` gave for the original. Default: the `.gitignore` files above the
   * workspace, which are read once, when the store is opened. They do not count if they ignore the whole workspace.
   */
  ignoresAbove?: readonly IgnoreAbove[];
  /** Files and folders to leave out, by their paths. The store may be inside one of them. */
  exclude?: readonly string[];
  /** A larger file is left out. Default 100 MiB. */
  maxFileBytes?: number;
  /** A workspace with more files, links and folders is refused as `too_large`. Default 1,000,000. */
  maxFiles?: number;
  /**
   * What the store may hold, after compression. Default 5 GiB. At that size, or on a full disk, `take` calls `collect`
   * and tries again. A restore's backup may exceed it. A snapshot leaves an eighth of the disk free, up to 256 MiB.
   */
  maxStoreBytes?: number;
  /** How long to wait while another process writes to the store. Default two minutes. */
  lockTimeoutMs?: number;
  /**
   * With `false`, every snapshot scans the workspace. Default `true`. Only Linux with a local disk watches. The watcher
   * misses:
   *
   * - A write through `mmap`. If that leaves the file's times unchanged, a scan misses it too.
   * - A write through a hard link that was made outside the workspace since the last scan.
   * - Events that were lost because another `fs.watch` of the same thread overflowed the kernel's queue.
   */
  watch?: boolean;
  /** No one but the session writes to this folder, such as a copy that was made for it. Its tools then need no tracing. */
  isPrivate?: boolean;
  signal?: AbortSignal;
}

/** A `.gitignore` above a workspace, as JSON. */
export interface IgnoreAbove {
  /** The way from its folder down to the workspace. */
  toWorkspace: string;
  base64: string;
}

export interface Abortable {
  signal?: AbortSignal;
}

export interface Owned extends Abortable {
  /** Keeps the snapshot alive until it is released. Default "default". */
  owner?: string;
}

/** Something that a snapshot does not hold. For a folder, that goes for all that is in it. */
export interface Skipped {
  path: string;
  /**
   * `special` is a socket, pipe or device. `git` is anything named `.git`. `ignored` is what `exclude` names, and
   * folders that match `ignore` or git's rules, but for the files that git tracks in them. A `.gitignore` over 1 MiB is
   * not read. `unreadable` includes a path that is too long for the system.
   */
  reason: "git" | "ignored" | "too_large" | "special" | "unreadable";
}

export interface Snapshot {
  id: string;
  skipped: Skipped[];
}

export interface Change {
  path: string;
  kind: "added" | "changed" | "removed";
  /** Set for a folder or file that snapshots leave out: the number of its files that changed. They are not listed. */
  leftOutFiles?: number | undefined;
  /** It happened while a tool ran that reports no writes, so someone else may have made it. */
  isUncertain?: true | undefined;
  /** What was there before could not all be kept, so it cannot be brought back. */
  isLost?: true | undefined;
}

/** The changes between two snapshots. */
export interface Step {
  from: string;
  to: string;
  /** Names a list of exactly what a session did, which also covers what snapshots leave out. `keep` takes it too. */
  edits?: string | undefined;
  /** The list is to be taken back. Set it when you swap `from` and `to` of a step that has one. */
  isBack?: true | undefined;
}

export interface PatchOptions extends Abortable {
  /** Goes before each path. Git wants a path from the top of the repository, such as `packages/app`. */
  folder?: string;
  /** It is only to be shown, so git is not started to ask about LFS and its hash. Git may then refuse to apply it. */
  isForReading?: boolean | undefined;
}

export interface Hunk {
  /** The numbers of its first line, from 1. */
  oldStart: number;
  newStart: number;
  /** As in a patch: each starts with a space, `-`, `+` or a backslash. */
  lines: string[];
}

export interface FileDiff {
  hunks: Hunk[];
  /** What the lines do not show, such as a change of mode or of line ends. */
  notes: string[];
  /** As `data:` addresses. */
  images?: { before?: string | undefined; after?: string | undefined } | undefined;
}

export interface ReviewedFile extends Change {
  movedFrom?: string | undefined;
  /** It differs if the diff does. */
  version: string;
  /** Numbers of lines. Absent if the file is no text, or was not read. */
  added?: number | undefined;
  removed?: number | undefined;
  /** Absent if the file was not read. */
  diff?: FileDiff | undefined;
}

export interface ReviewOptions extends Abortable {
  /** Only this file. */
  path?: string | undefined;
  /** A file that would take the reading past this is only listed. Each counts as 8 KiB at least. Default: no limit. */
  maxBytes?: number | undefined;
  /** Unchanged lines around each change. Default 3. */
  context?: number | undefined;
}

export interface ProposedEdit {
  /** Relative to the workspace. */
  path: string;
  /** What `newText` replaces. Default: the whole file. */
  oldText?: string | undefined;
  newText: string;
}

export interface MergeOptions {
  /** Changes only these paths, with all that is below them. */
  paths?: readonly string[] | undefined;
  /** Overwrites what someone else has changed in the same lines, and includes `yes`. */
  force?: boolean | undefined;
  /** Includes the changes that are uncertain. */
  yes?: boolean | undefined;
  /** Leaves the paths that are in the way, and changes the rest. */
  partial?: boolean | undefined;
  /** The folder in which the steps were made, if it is another. Files that snapshots leave out are copied from there. */
  madeIn?: string | undefined;
}

export interface PlanOptions extends Owned, MergeOptions {
  /** Lists what is in the way, in place of rejecting, and gives no `step`. */
  isPreview?: boolean | undefined;
  /** Rejects as usual, but gives no `step`. */
  isTrial?: boolean | undefined;
}

export interface Plan extends Omit<Restored, "backup"> {
  /** Paths that someone else changed in the same lines. */
  conflicts: string[];
  uncertain: string[];
  /** Files that a process has open for writing. */
  inUse: string[];
}

export interface ApplyOptions extends Owned, MergeOptions {
  /**
   * Awaited before the first file changes, once a kill could no longer stop the work. Write there any record that must
   * change with the files. It must not use these snapshots. If it rejects, nothing changes. It is not called if no file
   * has to change. An abort or a failure can still stop the work, so revert your record if `apply` rejects.
   */
  onBegin?(this: void, backup: string): Promise<unknown>;
}

export interface Restored {
  /** The snapshot of the folder as it was just before. Restore it to undo this. */
  backup: string;
  changes: Change[];
  /** What differs still: it is left out of snapshots and someone else has changed it, or `partial` left it. */
  untouched: string[];
  /** What should come back and cannot, since it was not kept. */
  lost: string[];
  /** Exactly these changes, if there are any. Apply it backwards to undo them. */
  step?: Step | undefined;
}

/** As in `@fairlead/tool-stream`, which describes its fields. */
export interface Write {
  action: "change" | "replace" | "touch" | "unknown";
  path: string;
  from?: string | undefined;
  isDeep?: true;
  isTraced?: true;
}

export type WriteFollower = (event: { type: "done" | "shared" }) => void;

export interface TrackOptions {
  owner: string;
  /** The session's. Several may have one owner. */
  name: string;
  /** Only to see what the session's host has heard so far. It leaves that host's tracker open. */
  isPeek?: boolean;
  /** The receipts of the last looks that were recorded, in case their `forget` was cut off. */
  receipts?: readonly string[];
  /** When the store is full, the oldest holds of the owners whose names start with this are ended. */
  evicts?: string;
}

export interface LookOptions extends Abortable {
  /** The snapshot of the look before. */
  since: string | undefined;
  /** The writers that have been at work since then, and that do not report their writes. */
  suspects: readonly string[];
  /** Whether to take a snapshot too, which `scan` does without trusting the watcher. */
  snapshot: "none" | "quick" | "scan";
  /** The next look will have suspects. */
  needsSnapshot?: boolean;
  /** What is stored from now on does not give way to newer history, until the next look with this. */
  startsRun?: boolean;
}

export interface Look {
  snapshot: string | undefined;
  /** Why there is no snapshot. */
  problem: string | undefined;
  /** False if there were suspects, and one of the two snapshots to compare is missing. */
  isCovered: boolean;
  /** What the writers have done, in order. */
  steps: (Step & { by: string[] })[];
  /** Record these with the steps, and then give them to `forget`. Until then, a new tracker finds those steps again. */
  receipts: string[];
  /** The first 100 paths that the snapshot leaves out, but for `.git`. */
  leftOut: string[];
  /** The owners whose history has given way. */
  evicted: string[];
  /** What these steps keep takes the store past its limit, so it is the next to give way. */
  isOverLimit?: boolean;
}

/**
 * Records who writes what. What it has heard outlasts a killed host, and comes with the next tracker's first look. It
 * sets 2 MiB aside, so that a command that fills the disk can be undone.
 */
export interface Tracker {
  /**
   * The write must wait for this, and be followed to its end. `by` is any name for the writer. It fits a sandbox's
   * `onWrite`. A large file is copied first, which takes time unless the file system can share its blocks.
   */
  willWrite(by: string, write: Write): WriteFollower | undefined | Promise<WriteFollower | undefined>;
  /** One at a time, and the first before any write. */
  look(options: LookOptions): Promise<Look>;
  forget(receipts: readonly string[]): Promise<void>;
  /** Whether these steps lead from the file as it was seen to the file as it is. */
  isOwnChange(
    steps: readonly Step[],
    path: string,
    seen: { size: number; mtimeMs: number; digest?: string | undefined },
  ): Promise<boolean>;
  /** Call it only when no process can write any more. */
  close(): Promise<void>;
}

/**
 * Paths are relative, with `/`. A byte of a name that is not UTF-8 appears as the lone surrogate U+DC00 plus that byte,
 * as in Python.
 */
export interface Snapshots extends AsyncDisposable {
  /** As in the options. */
  readonly isPrivate: boolean;
  /** Resolves once the snapshot is durable. Equal trees have equal ids. `scan` does not trust the watcher. */
  take(options?: Owned & { scan?: boolean }): Promise<Snapshot>;
  /** A snapshot that was taken before, with all that any take of it left out. */
  get(id: string): Promise<Snapshot>;
  /** Files, links, empty folders and folders' modes that differ. What either snapshot left out is not compared. */
  diff(fromId: string, toId: string, options?: Abortable): Promise<Change[]>;
  /** What these steps changed together. A path that changed only between two steps is not listed. */
  diff(steps: readonly Step[], options?: Abortable): Promise<Change[]>;
  /**
   * The same changes, in pieces of a patch that `git apply` takes. It covers binary files, links and the executable
   * bit. Git's format cannot hold empty folders or other modes.
   */
  patch(fromId: string, toId: string, options?: PatchOptions): AsyncIterable<string>;
  patch(steps: readonly Step[], options?: PatchOptions): AsyncIterable<string>;
  /**
   * The same changes for people to read. A file that was moved is one change. CRLF, Latin-1 and UTF-16 are read as
   * text.
   */
  review(steps: readonly Step[], options?: ReviewOptions): Promise<ReviewedFile[]>;
  /** What an edit would do to the workspace. Undefined if the file is excluded or no text, or lacks exactly one `oldText`. */
  reviewEdit(edit: ProposedEdit): Promise<ReviewedFile | undefined>;
  /** A file's bytes, or a link's target, in pieces of at most 1 MiB. */
  read(id: string, path: string, options?: Abortable): AsyncIterable<Uint8Array>;
  /**
   * Makes the workspace, or the empty folder `into`, equal to the snapshot. `owner` keeps the backup.
   *
   * These hold for `apply` too:
   *
   * - Unless a recorded step names it, a path that snapshots leave out now is never touched. Nor is one removed that
   *   the target left out, or that its `.gitignore` files match.
   * - New files are written and synced under temporary names first, so an abort or a full disk changes nothing. Once
   *   files are being replaced, an abort is ignored and a failure is rolled back. A copy made with `into` is not
   *   synced.
   * - A file that no longer matches the backup just before it is replaced rolls all back, with `conflict`.
   * - After a kill, the next open or write for that workspace finishes it, or else rolls it back. Files that someone
   *   has changed in between stay as they are.
   * - No link is followed. On Linux that holds even for one that is swapped in meanwhile.
   */
  restore(id: string, options?: Owned & { into?: string }): Promise<Restored>;
  /**
   * Makes the changes of these steps, in order, and no others. What someone else changed in other lines is merged. If
   * anything is in the way, it changes nothing and rejects. To undo steps, pass them backwards. A merge takes text
   * files of up to 16 MiB with up to 5,000 changed lines.
   */
  apply(steps: readonly Step[], options?: ApplyOptions): Promise<Restored>;
  /** The first half of `apply`, with no backup and no scan. It changes no file. */
  plan(steps: readonly Step[], options?: PlanOptions): Promise<Plan>;
  /**
   * The second half, for a plan's `step`. With `isResumed` it skips the paths that are no longer as planned, and may be
   * repeated. `notKept` names what it removed for good, for lack of room.
   */
  carryOut(step: Step, options?: Abortable & { isResumed?: boolean }): Promise<{ notKept: string[] }>;
  /** One step with the changes of all these. */
  join(steps: readonly Step[], options?: Owned): Promise<Step>;
  /** It is closed with these snapshots, or by the next call for the same session. */
  track(options: TrackOptions): Tracker;
  /** A snapshot as bytes for `import`. With `since`, only what a store that has that snapshot lacks. */
  export(id: string, options?: Abortable & { since?: string }): AsyncIterable<Uint8Array>;
  /** Checks and stores what `export` gave, wholly or not at all. */
  import(archive: AsyncIterable<Uint8Array> | Iterable<Uint8Array>, options?: Owned): Promise<Snapshot>;
  /** Gives snapshots one more owner. An unknown id is an error, unless `skipsUnknown` is set. */
  keep(owner: string, ids: readonly string[], options?: Abortable & { skipsUnknown?: boolean }): Promise<void>;
  /** Ends an owner's hold on `ids`, or by default on all its snapshots. */
  release(owner: string, options?: Abortable & { ids?: readonly string[] }): Promise<void>;
  owners(): Promise<string[]>;
  /**
   * Removes the snapshots that have no owner, and gives their space back. A small edit of a file of up to 1 MiB is
   * stored as a delta, so up to 15 earlier versions of a kept file may outlive their snapshots.
   */
  collect(options?: Abortable): Promise<{ removed: number; storeBytes: number }>;
  /** Rejects what is pending with `closed`. A restore that has begun to change files is finished first. */
  close(): Promise<void>;
}
