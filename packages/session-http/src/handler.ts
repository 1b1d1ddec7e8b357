import { setMaxListeners } from "node:events";
import { abortable, codeOf, MAX_TIMER_MS, messageOf, notify, OWNER } from "@fairlead/internals";
import { Hono } from "hono";
import { readInput } from "./api/input.ts";
import { openApiDocument } from "./api/openapi.ts";
import { type Route, type RouteName, ROUTES } from "./api/routes.ts";
import type { Call } from "./call.ts";
import { isErrorCode, SessionHttpError, type SessionHttpErrorCode } from "./errors.ts";
import { storedName, withGivenNames } from "./names.ts";
import { OPERATIONS } from "./operations.ts";
import { readSettings, type SessionHandlerOptions } from "./options.ts";
import { Streams } from "./stream/streams.ts";
import { fleetWork } from "./work/fleet-work.ts";
import { LocalWork } from "./work/local-work.ts";
import type { Work } from "./work/work.ts";

const HEADERS = { "cache-control": "no-store", "x-content-type-options": "nosniff" };
/** Renames other packages' error codes. A code that this package also has needs no entry. */
const CODES: Record<string, SessionHttpErrorCode> = {
  taken_over: "busy",
  wrong_status: "busy",
  no_workspace: "conflict",
  uncertain: "conflict",
  in_use: "conflict",
  unknown_snapshot: "conflict",
  closed: "unavailable",
};

const SHUTTING_DOWN = "The server is shutting down";
/** Its response has `Retry-After`, by which a client knows that even an undo is safe to repeat. */
const notBegun = new SessionHttpError("unavailable", SHUTTING_DOWN);

export interface SessionHandler extends AsyncDisposable {
  /** It never rejects: a failure is a response. */
  fetch(this: void, request: Request): Promise<Response>;
  /**
   * Ends the streams, and closes the open sessions. The next handler goes on with their runs.
   * Running tool calls and requests get `graceMs` (default 0) to finish. A later call may shorten that.
   */
  close(options?: { graceMs?: number }): Promise<void>;
}

/**
 * With `open`, the handler at once continues the runs that an earlier handler left unfinished.
 *
 * It records each session that it hosts in the log `served/NAME`. The next handler of its `group` starts once it no
 * longer holds that log: within about a second of its end, or after the Postgres store's `leaseMs` if it fell silent. A
 * waiting session stays closed until it gets an answer, from any process, or reaches its deadline.
 *
 * A session that this handler does not host is treated so:
 *
 * - If another handler of the group has it open, a message, an answer or an abort is passed on through the store, in a
 *   log `errand/ID`. That takes up to a second on SQLite. If that host ends meanwhile, this handler takes the session,
 *   and after 20 s without either the reply is `unavailable`. For an undo or a delete, that handler closes it first.
 * - If any other process has it open, an answer is passed on, and all else is `busy`. An abort with `force` stops that
 *   host.
 * - If it has no host, a message or an answer opens it, and an abort ends its run. Until then, one whose program died
 *   is listed as `running` with `isHosted: false`.
 * - A run that a handler of another group has left stays that group's: a message is `busy`, and an answer is only
 *   stored.
 */
export function createSessionHandler<User>(options: SessionHandlerOptions<User>): SessionHandler {
  const { store, authenticate, authorize = () => true, open, fleet, files, copy, remove } = options;
  const settings = readSettings(options);
  const life = new AbortController();
  const { signal } = life;
  const cutOff = new AbortController();
  const underWay = new Set<Promise<unknown>>();
  setMaxListeners(0, signal, cutOff.signal);
  const report = (message: string, cause: unknown): void =>
    notify(options.onEvent, { type: "warning", message, cause });

  function chooseWork(): Work {
    if (fleet && !open) return fleetWork(store, fleet, options.task);
    if (fleet || !open) throw new SessionHttpError("invalid_option", "Give either open or fleet");
    const warn = (name: string, message: string): void =>
      streams.emit(name, { type: "warning", at: Date.now(), message });
    return new LocalWork({
      store,
      settings,
      signal,
      report,
      explain,
      open: async (request) => open({ ...request, store, signal, warn: (message) => warn(request.name, message) }),
      onChange: (name) => streams.switchSource(name),
    });
  }
  const work = chooseWork();
  const streams: Streams = new Streams({ store, settings, report, hosted: (name) => work.hosted?.(name) });

  async function identify(request: Request): Promise<User> {
    if (signal.aborted) throw notBegun;
    const user = await authenticate(request);
    if (!user) throw new SessionHttpError("unauthenticated", "The request's credentials are missing or wrong");
    return user;
  }

  /** A user with no owner must not pass for one who may see all. */
  function ownerOf(user: User): string | undefined {
    const owner: unknown = options.owner?.(user);
    if (!options.owner || (typeof owner === "string" && OWNER.pattern.test(owner))) return owner as string | undefined;
    throw new TypeError(`owner must give a string, which ${OWNER.rule}`);
  }

  const app = new Hono().basePath(settings.basePath);
  for (const [operation, route] of Object.entries<Route>(ROUTES)) {
    const operate = OPERATIONS[operation as RouteName] as (call: Call, input: object) => Promise<object>;
    app[route.method](route.path, async ({ req }) => {
      const request = req.raw;
      const user = await identify(request);
      const input = await readInput(request, route, settings.maxBodyBytes);
      const { name = "", id = "" } = req.param() as Record<string, string | undefined>;
      const may: Call["may"] = (access) => authorize(user, access);
      const parts = { store, settings, work, streams, files, copy, remove, closing: signal, cutOff: cutOff.signal };
      if (signal.aborted) throw notBegun;
      const owner = ownerOf(user);
      const operating = (async () => {
        const stored = name && (await storedName(store, work, name, owner));
        return operate({ ...parts, request, owner, name: stored, id, may }, input);
      })().catch((error: unknown) => {
        const { code, message } = explain(error, request);
        throw new SessionHttpError(code, withGivenNames(message, owner));
      });
      underWay.add(operating);
      const reply = await operating.finally(() => underWay.delete(operating));
      return reply instanceof Response ? reply : Response.json(reply, { status: route.status, headers: HEADERS });
    });
  }
  app.get("/openapi.json", async ({ req }) => {
    await identify(req.raw);
    return Response.json(openApiDocument(settings), { headers: HEADERS });
  });
  app.notFound(({ req }) =>
    toResponse(new SessionHttpError("not_found", `There is no route ${req.method} ${req.path}`)),
  );
  app.onError((error, { req }) => toResponse(explain(error, req.raw)));

  function explain(error: unknown, request?: Request): SessionHttpError {
    if (error instanceof SessionHttpError) return error;
    const code = CODES[String(codeOf(error))] ?? codeOf(error);
    if (isErrorCode(code)) return new SessionHttpError(code, messageOf(error));
    if (!request?.signal.aborted) report(messageOf(error), error);
    return new SessionHttpError("internal", "The server failed; its log has the cause");
  }

  let closing: Promise<void> | undefined;
  function close({ graceMs }: { graceMs?: number } = {}): Promise<void> {
    if (graceMs !== undefined) work.setGrace?.(graceMs);
    life.abort(new SessionHttpError("unavailable", SHUTTING_DOWN));
    if (closing && graceMs === undefined) return closing;
    const timer = setTimeout(() => cutOff.abort(signal.reason), Math.min(graceMs ?? 0, MAX_TIMER_MS));
    closing ??= (async () => {
      const answered = abortable(Promise.allSettled(underWay), cutOff.signal).catch(() => {});
      await Promise.all([streams.close().then(() => work.close?.()), answered]);
    })();
    return closing.finally(() => clearTimeout(timer));
  }
  async function fetch(request: Request): Promise<Response> {
    try {
      return await app.fetch(request);
    } catch (thrown) {
      return toResponse(explain(thrown, request));
    }
  }
  return { fetch, close, [Symbol.asyncDispose]: () => close() };
}

function toResponse(error: SessionHttpError): Response {
  const { code, message, status } = error;
  const headers = new Headers(HEADERS);
  if (status === 401) headers.set("www-authenticate", "Bearer");
  if (status === 429 || error === notBegun) headers.set("retry-after", "1");
  return Response.json({ error: { code, message } }, { status, headers });
}
