// For browsers and Node: it needs only `fetch`.
import type { Message, SessionEvent } from "@fairlead/live-session/host";
import type {
  CreateRequest,
  Diff,
  Forked,
  HistoryPage,
  SessionDetails,
  SessionEntry,
  SessionStatus,
  UndoRequest,
  WentBack,
} from "./api/types.ts";
import { type FollowOptions, follow } from "./client/follow.ts";
import { type ClientOptions, type RequestOptions, request, retrying } from "./client/request.ts";
import { SessionHttpError, unlessMissing } from "./errors.ts";

export type {
  CreateRequest,
  Diff,
  FileChange,
  Forked,
  HistoryPage,
  SessionDetails,
  SessionEntry,
  SessionStatus,
  UndoRequest,
  WentBack,
} from "./api/types.ts";
export type { ConnectionChange, FollowOptions } from "./client/follow.ts";
export type { ClientOptions } from "./client/request.ts";
export { SessionHttpError, type SessionHttpErrorCode } from "./errors.ts";

export interface CallOptions {
  signal?: AbortSignal;
}

/** Calls are repeated while the server cannot be reached: `undo` and `fork` only if they are known not to have begun. */
export interface SessionClient {
  list(
    options?: { status?: SessionStatus; limit?: number; offset?: number } & CallOptions,
  ): Promise<{ sessions: SessionEntry[]; hasMore: boolean }>;
  create(request: CreateRequest & CallOptions): Promise<{ name: string }>;
  /** The server reads the whole journal for this. */
  inspect(name: string, options?: CallOptions): Promise<SessionDetails>;
  /** About `limit` stored events, which end at `through` or at the session's end. */
  history(name: string, options?: { through?: number; limit?: number } & CallOptions): Promise<HistoryPage>;
  /**
   * Each stored event after `after` exactly once, and live ones between them. It reconnects for as long as it takes, and
   * ends only when `signal` aborts or the server refuses.
   */
  events(name: string, options?: FollowOptions): AsyncGenerator<SessionEvent>;
  /** Starts a run, or steers the one under way. */
  send(name: string, message: Message, options?: { id?: string } & CallOptions): Promise<{ id: string }>;
  answer(name: string, id: string, answer: unknown, options?: CallOptions): Promise<void>;
  abort(name: string, options?: { force?: boolean } & CallOptions): Promise<void>;
  /** `step` is the `seq` of a `tool_result`. Default: all that the session has changed. */
  diff(name: string, options?: { step?: number } & CallOptions): Promise<Diff>;
  undo(name: string, options?: UndoRequest & CallOptions): Promise<WentBack>;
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
  const at = (name: string, rest = ""): string => `/sessions/${encodeURIComponent(name)}${rest}`;
  return {
    list: ({ signal, ...query } = {}) => repeated("/sessions", { query, signal }),
    create: ({ name = randomHex(6), message, signal }) => repeated("/sessions", { body: { name, message }, signal }),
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
    undo: (name, { signal, ...body } = {}) => repeated(at(name, "/undo"), { body, signal }, false),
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
