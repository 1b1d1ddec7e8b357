// For browsers and Node: it needs only `fetch`.
import type { Message, SessionEvent } from "@fairlead/live-session/host";
import type {
  Applied,
  ApplyRequest,
  CreateRequest,
  Diff,
  Forked,
  HistoryPage,
  Outcome,
  RedoRequest,
  Review,
  ReviewedFile,
  ReviewRequest,
  Scope,
  SessionDetails,
  SessionEntry,
  SessionStatus,
  TakeBackRequest,
  UndoRequest,
  WentBack,
} from "./api/types.ts";
import { type FollowOptions, follow } from "./client/follow.ts";
import { type ClientOptions, type RequestOptions, request, retrying } from "./client/request.ts";
import { SessionHttpError, unlessMissing } from "./errors.ts";

export type {
  Applied,
  ApplyRequest,
  CreateRequest,
  Diff,
  FileChange,
  FileDiff,
  Forked,
  HistoryPage,
  MergeRequest,
  Outcome,
  RedoRequest,
  Review,
  ReviewedFile,
  ReviewRequest,
  Scope,
  SessionDetails,
  SessionEntry,
  SessionStatus,
  TakeBackRequest,
  UndoRequest,
  WentBack,
} from "./api/types.ts";
export type { ConnectionChange, FollowOptions } from "./client/follow.ts";
export type { ClientOptions } from "./client/request.ts";
export { SessionHttpError, type SessionHttpErrorCode } from "./errors.ts";

export interface CallOptions {
  signal?: AbortSignal;
}

/** Calls are repeated while the server cannot be reached: those that change files only if they are known not to have begun. */
export interface SessionClient {
  /** The most recently changed comes first. */
  list(
    options?: { status?: SessionStatus; search?: string; limit?: number; offset?: number } & CallOptions,
  ): Promise<{ sessions: SessionEntry[]; hasMore: boolean }>;
  create(request: CreateRequest & CallOptions): Promise<{ name: string }>;
  /** The server reads the whole journal for this. */
  inspect(name: string, options?: CallOptions): Promise<SessionDetails>;
  /** About `limit` stored events, which end at `through` or at the session's end. */
  history(name: string, options?: { through?: number; limit?: number } & CallOptions): Promise<HistoryPage>;
  /**
   * Each stored event after `after` exactly once, and live ones between them. It reconnects for as long as it takes, and
   * ends only when `signal` aborts or the server refuses. Following a session never opens it. Live events come from any
   * host on Postgres, and otherwise only from one in the server's process.
   */
  events(name: string, options?: FollowOptions): AsyncGenerator<SessionEvent>;
  /**
   * Starts a run, or steers the one under way. It resolves once the message is durable, and counts once for each `id`.
   */
  send(name: string, message: Message, options?: { id?: string } & CallOptions): Promise<{ id: string }>;
  answer(name: string, id: string, answer: unknown, options?: CallOptions): Promise<void>;
  /** With `force`, it takes the session from another process. */
  abort(name: string, options?: { force?: boolean } & CallOptions): Promise<void>;
  /** `step` is the `seq` of a `tool_result`. Default: all that the session has changed. */
  diff(name: string, options?: { step?: number } & CallOptions): Promise<Diff>;
  /** The whole patch, however long. */
  patch(name: string, options?: Scope & CallOptions): Promise<Blob>;
  review(name: string, options?: ReviewRequest & CallOptions): Promise<Review>;
  /** The diff of an edit that waits for approval, if it can be told. */
  reviewWait(name: string, id: string, options?: CallOptions): Promise<{ file?: ReviewedFile }>;
  /** The session must be idle. Give `seen`, so that a retry cannot take back a second run. */
  undo(name: string, options?: UndoRequest & CallOptions): Promise<WentBack>;
  redo(name: string, options?: RedoRequest & CallOptions): Promise<WentBack>;
  takeBack(name: string, options: TakeBackRequest & CallOptions): Promise<Outcome>;
  apply(name: string, options?: ApplyRequest & CallOptions): Promise<Applied>;
  fork(name: string, options?: { name?: string; at?: number } & CallOptions): Promise<Forked>;
  /** Stops the session, and removes it with its children and files. */
  delete(name: string, options?: CallOptions): Promise<void>;
}

export function createSessionClient(client: ClientOptions): SessionClient {
  async function once<Reply>(path: string, options: RequestOptions): Promise<Reply> {
    const text = await (await request(client, path, options)).text().catch((cause: unknown) => {
      options.signal?.throwIfAborted();
      throw new SessionHttpError("unavailable", "The server's reply was cut short", { cause });
    });
    return JSON.parse(text) as Reply;
  }
  const repeated = <Reply>(path: string, options: RequestOptions, isSafe = true): Promise<Reply> =>
    retrying(client, () => once<Reply>(path, options), { signal: options.signal, isSafe });
  const change = <Reply>(path: string, { signal, ...body }: ApplyRequest & CallOptions = {}): Promise<Reply> =>
    repeated(path, { body, signal }, body.isPreview === true);
  const at = (name: string, rest = ""): string => `/sessions/${encodeURIComponent(name)}${rest}`;
  return {
    list: ({ signal, ...query } = {}) => repeated("/sessions", { query, signal }),
    create: ({ name = randomHex(6), message, inCopy, signal }) =>
      repeated("/sessions", { body: { name, message, inCopy }, signal }),
    inspect: (name, { signal } = {}) => repeated(at(name), { signal }),
    history: (name, { signal, ...query } = {}) => repeated(at(name, "/history"), { query, signal }),
    events: (name, options = {}) => follow(client, at(name, "/events"), options),
    send: (name, message, { id = randomHex(16), signal } = {}) =>
      repeated(at(name, "/messages"), { body: { id, message }, signal }),
    async answer(name, id, answer, { signal } = {}) {
      await repeated(at(name, `/waits/${encodeURIComponent(id)}`), { body: { answer }, signal });
    },
    async abort(name, { signal, ...body } = {}) {
      await repeated(at(name, "/abort"), { body, signal });
    },
    diff: (name, { signal, ...query } = {}) => repeated(at(name, "/diff"), { query, signal }),
    patch: (name, { signal, ...query } = {}) =>
      retrying(client, async () => (await request(client, at(name, "/patch"), { query, signal })).blob(), {
        signal,
        isSafe: true,
      }),
    review: (name, { signal, ...query } = {}) => repeated(at(name, "/review"), { query, signal }),
    reviewWait: (name, id, { signal } = {}) =>
      repeated(at(name, `/waits/${encodeURIComponent(id)}/review`), { signal }),
    undo: (name, options) => change(at(name, "/undo"), options),
    redo: (name, options) => change(at(name, "/redo"), options),
    takeBack: (name, options) => change(at(name, "/take-back"), options),
    apply: (name, options) => change(at(name, "/apply"), options),
    fork: (name, { signal, ...body } = {}) => repeated(at(name, "/fork"), { body, signal }, false),
    async delete(name, { signal } = {}) {
      const attempt = (isRepeat: boolean): Promise<unknown> => {
        const removing = once(at(name), { method: "DELETE", signal });
        return isRepeat ? removing.catch(unlessMissing) : removing;
      };
      await retrying(client, attempt, { signal, isSafe: true });
    },
  };
}

function randomHex(bytes: number): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, "0")).join(
    "",
  );
}
