export interface SnapshotsOptions {
  /** The folder to take snapshots of. */
  workspace: string;
  /** The store: a folder outside the workspace, created if it is missing. */
  path: string;
  /** More folders to leave out, as lines of a `.gitignore` at the top of the workspace. */
  ignore?: readonly string[];
  /** For a copy of a folder: what `readIgnoresAbove` gave for the original. Those above the copy then do not count. */
  ignoresAbove?: readonly IgnoreAbove[];
  /** Files and folders to leave out, by their paths. The store may be inside one of them. */
  exclude?: readonly string[];
  /** A larger file is left out. Default 100 MiB. */
  maxFileBytes?: number;
  /** A workspace with more files, links and folders is refused as `too_large`. Default 250,000. */
  maxFiles?: number;
  /** What the store may hold, after compression. Default 5 GiB. */
  maxStoreBytes?: number;
  /** How long to wait while another process writes to the store. Default two minutes. */
  lockTimeoutMs?: number;
  /** With `false`, every snapshot scans the workspace. Default `true`. */
  watch?: boolean;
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
  /** `special` is a socket, pipe or device. */
  reason: "git" | "ignored" | "too_large" | "special" | "unreadable";
}

export interface Snapshot {
  id: string;
  skipped: Skipped[];
}

export interface Change {
  path: string;
  kind: "added" | "changed" | "removed";
}

/** The changes between two snapshots. */
export interface Step {
  from: string;
  to: string;
}

export interface PatchOptions extends Abortable {
  /** Goes before each path. Git wants a path from the top of the repository, such as `packages/app`. */
  folder?: string;
}

export interface ApplyOptions extends Owned {
  force?: boolean;
  /**
   * Awaited before the first file changes, once a kill could no longer stop the work. Write there any record that must
   * change with the files. It must not use these snapshots. If it rejects, nothing changes. It is not called if no file
   * has to change.
   */
  onBegin?(this: void, backup: string): Promise<unknown>;
}

export interface Restored {
  /** The snapshot of the folder as it was just before. Restore it to undo this. */
  backup: string;
  changes: Change[];
  /** What differs still, because it is left out of snapshots or holds something that is. */
  untouched: string[];
}

export interface Snapshots extends AsyncDisposable {
  /** Resolves once the snapshot is durable. Equal trees have equal ids. `scan` does not trust the watcher. */
  take(options?: Owned & { scan?: boolean }): Promise<Snapshot>;
  /** A snapshot that was taken before, with all that any take of it left out. */
  get(id: string): Promise<Snapshot>;
  /** Files, links, empty folders and folders' modes that differ. What either snapshot left out is not compared. */
  diff(fromId: string, toId: string, options?: Abortable): Promise<Change[]>;
  /** What these steps changed together. A path that changed only between two steps is not listed. */
  diff(steps: readonly Step[], options?: Abortable): Promise<Change[]>;
  /** The same changes, in pieces of a patch that `git apply` takes. */
  patch(fromId: string, toId: string, options?: PatchOptions): AsyncIterable<string>;
  patch(steps: readonly Step[], options?: PatchOptions): AsyncIterable<string>;
  /** A file's bytes, or a link's target, in pieces of at most 1 MiB. */
  read(id: string, path: string, options?: Abortable): AsyncIterable<Uint8Array>;
  /** Makes the workspace, or the empty folder `into`, equal to the snapshot. `owner` keeps the backup. */
  restore(id: string, options?: Owned & { into?: string }): Promise<Restored>;
  /**
   * Makes the changes of these steps, in order, and no others. If someone else changed one of their paths, between two
   * steps or since, it changes nothing and rejects with `conflict`, unless forced. To undo steps, pass them backwards.
   */
  apply(steps: readonly Step[], options?: ApplyOptions): Promise<Restored>;
  /** A snapshot as bytes for `import`. With `since`, only what a store that has that snapshot lacks. */
  export(id: string, options?: Abortable & { since?: string }): AsyncIterable<Uint8Array>;
  /** Checks and stores what `export` gave, wholly or not at all. */
  import(archive: AsyncIterable<Uint8Array> | Iterable<Uint8Array>, options?: Owned): Promise<Snapshot>;
  /** Gives snapshots one more owner. */
  keep(owner: string, ids: readonly string[], options?: Abortable): Promise<void>;
  /** Ends an owner's hold on `ids`, or by default on all its snapshots. */
  release(owner: string, options?: Abortable & { ids?: readonly string[] }): Promise<void>;
  owners(): Promise<string[]>;
  /** Removes the snapshots that have no owner, and gives their space back. */
  collect(options?: Abortable): Promise<{ removed: number; storeBytes: number }>;
  /** Rejects what is pending with `closed`. A restore that has begun to change files is finished first. */
  close(): Promise<void>;
}
