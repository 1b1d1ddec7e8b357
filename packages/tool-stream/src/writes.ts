// How a tool tells its host which files it writes, so that the host can keep the old ones and undo exactly that.

/** Something that is about to happen to a file or folder. It may still fail. */
export interface Write {
  /**
   * `change`: it is created, or written in place. `replace`: its name is made, removed or given to another file, and the
   * old file's bytes stay as they are. `touch`: its metadata is set. `unknown`: a process writes, and `path` is "".
   */
  action: "change" | "replace" | "touch" | "unknown";
  /** Absolute, or relative to the workspace. A byte that is not UTF-8 is the lone surrogate U+DC00 plus that byte. */
  path: string;
  /** For a move: the old path. */
  from?: string | undefined;
  /** Anything in this folder may be written too. */
  isDeep?: true;
  /** A traced process makes it, so it may outlast the call. Any other write is over when its call is. */
  isTraced?: true;
  /** If that process has inherited a mark: the mark, and the host's id of the thread. */
  origin?: { mark: number; thread: number } | undefined;
}

/** Is told `done` when the write is over, and before that `shared` if someone else has the file open for writing too. */
export type WriteFollower = (event: { type: "done" | "shared" }) => void;

/** The write waits until this has returned, or its promise has settled. */
export type WriteListener = (write: Write) => WriteFollower | void | Promise<WriteFollower | void>;

/** What a host that can undo files adds to a tool's context. */
export interface ToolFiles {
  /**
   * For each write that `Tool.writes` did not name. It stays valid after the call. Absent if no one else has the
   * folder. For a child process, pass it as the sandbox's `onWrite`.
   */
  willWrite?: WriteListener | undefined;
  /** Whether only this session has changed the file since it was seen. */
  isOwnChange(path: string, seen: SeenFile): Promise<boolean>;
}

/** A file as the model last saw it. */
export interface SeenFile {
  size: number;
  mtimeMs: number;
  /** The SHA-256 of its contents, in hexadecimal. */
  digest?: string | undefined;
}
