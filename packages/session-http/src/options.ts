import type { Store } from "@fairlead/durable-outbox";
import { describeIssues, MAX_TIMER_MS } from "@fairlead/internals";
import type { OpenedSession, Session } from "@fairlead/live-session/host";
import { z } from "zod";
import type { ApplyRequest, FileChange, Forked, Outcome, ReviewedFile, WentBack } from "./api/types.ts";
import { SessionHttpError } from "./errors.ts";

export interface Access {
  /** A fork needs `fork` on the session, and `create` on the new name. `undo` also stands for a redo, and for taking files back. */
  action: "read" | "create" | "send" | "abort" | "answer" | "undo" | "fork" | "apply" | "delete";
  /** For a child session, this is the name of its root session. */
  name: string;
  /** The session's, if it has one. For `create`, the one that it will have. */
  owner?: string;
}

export interface OpenRequest {
  name: string;
  store: Store;
  /** Pass it on to the session. It is the creator's for a new session, and the stored one for any other. */
  owner: string | undefined;
  /** Pass it on to the session. It is false, unless a client has asked to take the session from its host. */
  takeOver: boolean;
  /** Aborted when the handler closes. */
  signal: AbortSignal;
  /** Shows a live `warning` to whoever follows the session. */
  warn(this: void, message: string): void;
}

export interface ServedSession extends OpenedSession {
  /** True during work of yours between runs, such as a check. The session stays open, and is opened again after a restart. */
  readonly isBusy?: boolean;
}

export interface GoBack {
  isPreview?: boolean | undefined;
  yes?: boolean;
  partial?: boolean;
  force?: boolean;
  keepsFiles?: boolean;
  /** The handler gives false. Pass it on, so that a process that has just opened the session is left alone. */
  takeOver?: boolean;
}

export interface FileStep {
  from: string;
  to: string;
  edits?: string | undefined;
  isBack?: true | undefined;
}

type Merged = Omit<Outcome, "obstacles"> & NonNullable<Outcome["obstacles"]>;

/**
 * The `History` of `@fairlead/harness`, but for `fork`, whose folder is yours to choose. For example: `{ ...history,
 * fork: (name, { at }) => history.fork(name, { at, into: folderOf(name) }) }`.
 */
export interface SessionFiles {
  changes(): Promise<{ changes: FileChange[]; isCovered: boolean; steps?: FileStep[] }>;
  /** It is given several steps only if there is a `review`. */
  patch(step?: FileStep | FileStep[]): AsyncIterable<string>;
  /** With this, `undo` and `rewind` must heed `isPreview`. */
  review?(
    this: void,
    steps: FileStep[] | undefined,
    options: { path: string | undefined; context: number | undefined; maxBytes: number | undefined },
  ): Promise<{ files: ReviewedFile[]; isCovered: boolean }>;
  reviewCall?(call: { name: string; arguments: Record<string, unknown> }): Promise<ReviewedFile | undefined>;
  redo?(this: void, options: GoBack): Promise<WentBack>;
  takeBack?(
    this: void,
    options: GoBack & { steps: FileStep[] | undefined; paths: string[] | undefined },
  ): Promise<Merged>;
  apply?(this: void, request: ApplyRequest): Promise<Merged & { workspace: string; version: string }>;
  undo(options: GoBack): Promise<WentBack>;
  rewind(options: GoBack & { to: number }): Promise<WentBack>;
  fork(newName: string, options: { at?: number }): Promise<Omit<Forked, "name">>;
  /** Removes the session's files, and may remove the session too. */
  remove?(): Promise<void>;
  close(): Promise<void>;
}

export interface QueuedTask {
  name: string;
  owner?: string;
  status: string;
  problem: string | undefined;
  updatedAt: number;
}

/** What the handler uses of a `Fleet` of `@fairlead/fleet`. */
export interface TaskQueue {
  submit(tasks: { name: string; text: string; owner?: string }[]): Promise<{ isNew: boolean }[]>;
  get(name: string): Promise<QueuedTask>;
  list(options: {
    status: "queued" | "running" | "parked" | "aborted";
    owner?: string;
    limit?: number;
  }): Promise<QueuedTask[]>;
  steer(name: string, text: string, options: { id: string }): Promise<void>;
  answer(name: string, id: string, answer: unknown): Promise<void>;
  abort(name: string): Promise<void>;
  remove?(name: string, options: { erase(): Promise<void> }): Promise<void>;
  adopt?(task: { name: string }): Promise<void>;
  openHistory?(name: string, options: { signal: AbortSignal }): Promise<SessionFiles>;
}

/** A fault on the server's side. Its cause is not sent to any client. */
export interface HandlerEvent {
  type: "warning";
  message: string;
  cause: unknown;
}

export interface HandlerLimits {
  /** Default 8 MiB. A larger body gets 413. */
  maxBodyBytes?: number;
  /**
   * Sessions that this handler hosts at once. At the limit, the one unused for longest is closed. Default 64. If all
   * are running, the reply is 429.
   */
  maxOpenSessions?: number;
  /** The same for each owner's sessions. Default: a quarter of `maxOpenSessions`, rounded up. */
  maxSessionsPerOwner?: number;
  /** Event streams at once, of all sessions. One owner may have a quarter of them. Default 4096. */
  maxStreams?: number;
  /** A reader that falls further behind is dropped, and can resume. Default 4 MiB. */
  maxUnreadBytes?: number;
  /** A longer patch is cut. Default 4 MiB. */
  maxPatchBytes?: number;
  /** How long an idle or waiting session stays open, and with it its background jobs. Default 30 minutes. */
  idleMs?: number;
  /** A quiet stream gets a comment this often. Default 15 s. */
  heartbeatMs?: number;
}

export interface SessionHandlerOptions<User> extends HandlerLimits {
  /** It stays yours to close. */
  store: Store;
  /** Says who is asking, before the body is read. Anything falsy is a 401. */
  authenticate(
    this: void,
    request: Request,
  ): User | false | null | undefined | Promise<User | false | null | undefined>;
  /** Whose sessions the user creates and sees: an id of up to 200 characters. Any other session is a 404. */
  owner?(this: void, user: User): string;
  /**
   * Anything but `true` is a 403, and a string is its reason. A listing has only what the user may `read`.
   * With `owner` it is optional, and is asked only about that owner's sessions.
   */
  authorize?(this: void, user: User, access: Access): boolean | string | Promise<boolean | string>;
  /**
   * Opens a session under the request's `name` and `store`, to run in this process. Give this or `fleet`. It is also
   * called after a restart, with no HTTP request.
   */
  open?(this: void, request: OpenRequest): Promise<Session | ServedSession>;
  /**
   * Leaves the work to a fleet's workers. The handler then keeps nothing in memory. There are no images, and `abort`
   * returns before the worker has stopped. `delete` waits up to 10 s for that, and is then `busy`. A task with a
   * `snapshot` has diff, undo and fork with no `files`. For a shared folder, `files` works only if the workers'
   * snapshots are on this machine.
   */
  fleet?: TaskQueue;
  /** With `fleet`: the rest of a new task, such as its `workspace` and `settings`. It is also asked for a fork that `files` has made. */
  task?(this: void, name: string, session: { owner: string | undefined; isFork: boolean }): object | Promise<object>;
  /** Offers diff, undo and fork. What it gives is closed after each request. */
  files?(this: void, name: string, signal: AbortSignal): Promise<SessionFiles>;
  /**
   * Offers `inCopy`. It makes the folder in which `open` then opens this new session, and may be called again for it.
   * What it gives is disposed of once the session has opened, or has failed to.
   */
  copy?(this: void, name: string, session: { owner: string | undefined }): Promise<AsyncDisposable | undefined>;
  /**
   * Removes your files of a session that is being deleted, and has stopped. If it throws, the session stays.
   * DELETE is offered only with this or `owner`.
   */
  remove?(this: void, name: string, session: { owner: string | undefined }): Promise<void>;
  /** Handlers on one store continue each other's runs only if they have the same group. Default "". */
  group?: string;
  /** Where the handler is mounted, such as `/api`. */
  basePath?: string;
  onEvent?(this: void, event: HandlerEvent): void;
}

const size = z.int().positive();
const duration = z.number().positive();
const callback = z.custom((value) => typeof value === "function", "must be a function");

const settingsSchema = z.object({
  maxBodyBytes: size.default(8 * 2 ** 20),
  maxOpenSessions: size.default(64),
  maxSessionsPerOwner: size.optional(),
  maxStreams: size.default(4096),
  maxUnreadBytes: size.default(4 * 2 ** 20),
  maxPatchBytes: size.default(4 * 2 ** 20),
  idleMs: duration.or(z.literal(Number.POSITIVE_INFINITY)).default(30 * 60_000),
  heartbeatMs: duration.max(MAX_TIMER_MS).default(15_000),
  group: z.string().default(""),
  basePath: z
    .string()
    .regex(/^(\/[\w.~-]+)*$/, 'must look like "/api"')
    .default(""),
  authenticate: callback,
  owner: callback.optional(),
  authorize: callback.optional(),
});

export type Settings = Required<HandlerLimits> & { group: string; basePath: string };

export function readSettings<User>(options: SessionHandlerOptions<User>): Settings {
  const { data, error } = settingsSchema.safeParse(options);
  if (!data) throw new SessionHttpError("invalid_option", describeIssues(error), { cause: error });
  if (!data.owner && !data.authorize) throw new SessionHttpError("invalid_option", "Give owner or authorize, or both");
  return { ...data, maxSessionsPerOwner: data.maxSessionsPerOwner ?? Math.ceil(data.maxOpenSessions / 4) };
}
