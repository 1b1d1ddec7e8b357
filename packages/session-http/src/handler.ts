import { setMaxListeners } from "node:events";
import { codeOf, messageOf, notify } from "@fairlead/internals";
import { Hono } from "hono";
import { readInput } from "./api/input.ts";
import { openApiDocument } from "./api/openapi.ts";
import { type Route, type RouteName, ROUTES } from "./api/routes.ts";
import { isErrorCode, SessionHttpError, type SessionHttpErrorCode } from "./errors.ts";
import { type Call, OPERATIONS } from "./operations.ts";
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

export interface SessionHandler extends AsyncDisposable {
  /** It never rejects: a failure is a response. */
  fetch(this: void, request: Request): Promise<Response>;
  /**
   * Ends the streams, and closes the open sessions. The next handler goes on with their runs.
   * Running tool calls get `graceMs` (default 0) to finish. A later call may shorten that.
   */
  close(options?: { graceMs?: number }): Promise<void>;
}

/** With `open`, the handler at once continues the runs that an earlier handler left unfinished. */
export function createSessionHandler<User>(options: SessionHandlerOptions<User>): SessionHandler {
  const { store, authenticate, authorize, open, fleet, files } = options;
  const settings = readSettings(options);
  const life = new AbortController();
  const { signal } = life;
  setMaxListeners(0, signal);
  const report = (message: string, cause: unknown): void =>
    notify(options.onEvent, { type: "warning", message, cause });

  function chooseWork(): Work {
    if (fleet && !open) return fleetWork(fleet, options.task);
    if (fleet || !open) throw new SessionHttpError("invalid_option", "Give either open or fleet");
    const warn = (name: string, message: string): void =>
      streams.emit(name, { type: "warning", at: Date.now(), message });
    return new LocalWork({
      store,
      settings,
      signal,
      report,
      open: async (name, takeOver) => open({ name, store, takeOver, signal, warn: (message) => warn(name, message) }),
      onChange: (name) => streams.switchSource(name),
    });
  }
  const work = chooseWork();
  const streams: Streams = new Streams({ store, settings, report, hosted: (name) => work.hosted?.(name) });

  async function identify(request: Request): Promise<User> {
    signal.throwIfAborted();
    const user = await authenticate(request);
    if (!user) throw new SessionHttpError("unauthenticated", "The request's credentials are missing or wrong");
    return user;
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
      const call: Call = { store, settings, work, streams, files, request, name, id, closing: signal, may };
      const reply = await operate(call, input);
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
  app.onError((error, { req }) => refuse(error, req.raw));

  function refuse(error: unknown, request: Request): Response {
    if (error instanceof SessionHttpError) return toResponse(error);
    const code = CODES[String(codeOf(error))] ?? codeOf(error);
    if (isErrorCode(code)) return toResponse(new SessionHttpError(code, messageOf(error)));
    if (!request.signal.aborted) report(messageOf(error), error);
    return toResponse(new SessionHttpError("internal", "The server failed; its log has the cause"));
  }

  let closing: Promise<void> | undefined;
  function close({ graceMs }: { graceMs?: number } = {}): Promise<void> {
    if (graceMs !== undefined) work.setGrace?.(graceMs);
    life.abort(new SessionHttpError("unavailable", "The server is shutting down"));
    return (closing ??= streams.close().then(() => work.close?.()));
  }
  async function fetch(request: Request): Promise<Response> {
    try {
      return await app.fetch(request);
    } catch (thrown) {
      return refuse(thrown, request);
    }
  }
  return { fetch, close, [Symbol.asyncDispose]: () => close() };
}

function toResponse({ code, message, status }: SessionHttpError): Response {
  const headers = new Headers(HEADERS);
  if (status === 401) headers.set("www-authenticate", "Bearer");
  if (status === 429) headers.set("retry-after", "1");
  return Response.json({ error: { code, message } }, { status, headers });
}
