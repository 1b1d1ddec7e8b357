// What each route does, once its caller is known and its input is checked.
import { randomBytes, randomUUID } from "node:crypto";
import type { Store } from "@fairlead/durable-outbox";
import { inspectSession, readSession } from "@fairlead/live-session/host";
import type { InputOf, RouteName } from "./api/routes.ts";
import type { Diff, Forked, HistoryPage, SessionDetails, SessionEntry } from "./api/types.ts";
import { notFound, SessionHttpError } from "./errors.ts";
import type { Access, SessionFiles, Settings } from "./options.ts";
import { allSessions, findSession, type Found, readBackwards, rootOf } from "./reading.ts";
import { Streams } from "./stream/streams.ts";
import type { Work } from "./work/work.ts";

export interface Call {
  store: Store;
  settings: Settings;
  work: Work;
  streams: Streams;
  files: ((name: string, signal: AbortSignal) => Promise<SessionFiles>) | undefined;
  request: Request;
  /** From the path; empty where it has none. */
  name: string;
  id: string;
  /** Aborted when the handler closes. */
  closing: AbortSignal;
  may(access: Access): boolean | string | Promise<boolean | string>;
}

type Operations = { [Name in RouteName]: (call: Call, input: InputOf<Name>) => Promise<object> };

export const OPERATIONS: Operations = {
  async list({ store, work, may }, { status, limit, offset }) {
    const sessions: SessionEntry[] = [];
    for (const entry of await allSessions(store, work)) {
      if ((status && entry.status !== status) || (await may({ action: "read", name: entry.name })) !== true) continue;
      if (sessions.push(entry) > offset + limit) break;
    }
    return { sessions: sessions.slice(offset, offset + limit), hasMore: sessions.length > offset + limit };
  },

  async create(call, { name = randomName(), message }) {
    await allow(call, { action: "create", name });
    await call.work.create(name, message);
    return { name };
  },

  async inspect(call): Promise<SessionDetails> {
    const { entry, lastSeq } = await reach(call, "read");
    const whole = await inspectSession(call.store, call.name, { signal: readingSignal(call) });
    const { waits = [], children = [], lastResult, usage = entry.usage } = whole ?? {};
    // The journal may have moved on since the entry was read.
    const status = whole && whole.status !== "idle" && entry.status === "idle" ? whole.status : entry.status;
    return { ...entry, status, usage, waits, children, lastResult, lastSeq };
  },

  async history(call, { through: asked, limit }): Promise<HistoryPage> {
    const { entry, lastSeq } = await reach(call, "read");
    const through = Math.min(asked ?? lastSeq, lastSeq);
    const page = await readBackwards(call.store, call.name, { through, limit, signal: readingSignal(call) });
    return { session: entry, ...page, through };
  },

  async events(call, { after }) {
    const { name, request, streams } = call;
    const { lastSeq } = await reach(call, "read");
    if (after > lastSeq)
      throw new SessionHttpError("invalid_option", `Session "${name}" has no event ${after}: it ends at ${lastSeq}`);
    call.closing.throwIfAborted();
    return request.method === "HEAD" ? Streams.headers() : streams.follow(name, { after, lastSeq }, request.signal);
  },

  async send(call, { id = randomUUID(), message }) {
    await reach(call, "send");
    await call.work.send(call.name, message, id);
    return { id };
  },

  async answer(call, { answer }) {
    await reach(call, "answer");
    await call.work.answer(call.name, call.id, answer);
    return { id: call.id };
  },

  async abort(call, options) {
    await reach(call, "abort");
    await call.work.abort(call.name, options);
    return { name: call.name };
  },

  async diff(call, { step }): Promise<Diff> {
    await reach(call, "read");
    const signal = readingSignal(call);
    const only = step === undefined ? undefined : await filesOfStep(call, step, signal);
    return withFiles(call, signal, async (files) => {
      const { changes, isCovered } = only ? { changes: only.changes, isCovered: true } : await files.changes();
      let [patch, bytes] = ["", 0];
      for await (const piece of files.patch(only && { from: only.from, to: only.to, edits: only.edits })) {
        const room = call.settings.maxPatchBytes - bytes;
        if ((bytes += Buffer.byteLength(piece)) <= call.settings.maxPatchBytes) patch += piece;
        else return { changes, isCovered, isCut: true, patch: patch + wholeLines(piece, room) };
      }
      return { changes, isCovered, isCut: false, patch };
    });
  },

  // A client that leaves must not stop a change of files halfway, so these two do not take the request's signal.
  async undo(call, { to, ...given }) {
    await reach(call, "undo");
    const options = { ...given, takeOver: false };
    return withFiles(call, call.closing, (files) =>
      call.work.whileClosed(call.name, () =>
        to === undefined ? files.undo(options) : files.rewind({ ...options, to }),
      ),
    );
  },

  async fork(call, { name = randomName(), at }): Promise<Forked> {
    await reach(call, "fork");
    await allow(call, { action: "create", name });
    if (await findSession(call.store, call.work, name))
      throw new SessionHttpError("name_taken", `There is already a session named "${name}"`);
    const forked = await withFiles(call, call.closing, (files) => files.fork(name, { at }));
    return { name, at: forked.at, warnings: forked.warnings };
  },
};

/** The check comes first, so that a refusal does not tell whether the session exists. */
async function reach(call: Call, action: Access["action"]): Promise<Found> {
  const { store, work, name } = call;
  const root = await rootOf(store, name);
  await allow(call, { action, name: root });
  if (root !== name && action !== "read")
    throw new SessionHttpError("invalid_option", `Session "${name}" is a child of "${root}": use that session instead`);
  const found = await findSession(store, work, name);
  if (!found) throw notFound(name);
  return found;
}

async function allow({ may }: Call, access: Access): Promise<void> {
  const verdict = await may(access);
  if (verdict === true) return;
  throw new SessionHttpError("forbidden", verdict || `You may not ${access.action} here: session "${access.name}"`);
}

async function withFiles<Result>(
  { files, name }: Call,
  signal: AbortSignal,
  use: (files: SessionFiles) => Promise<Result>,
): Promise<Result> {
  if (!files) throw new SessionHttpError("not_offered", "This server offers no diff, undo or fork");
  const opened = await files(name, signal);
  return use(opened).finally(() => opened.close());
}

/** A client names a step by its event, and never by its snapshots, which might be another session's. */
async function filesOfStep({ store, name }: Call, step: number, signal: AbortSignal) {
  for await (const event of readSession(store, name, { after: step - 1, signal })) {
    if (event.seq === step && event.type === "tool_result" && event.files) return event.files;
    break;
  }
  throw new SessionHttpError("not_found", `Event ${step} of session "${name}" changed no file`);
}

function wholeLines(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text).subarray(0, maxBytes);
  return bytes.toString("utf8", 0, bytes.lastIndexOf("\n") + 1);
}

function readingSignal({ request, closing }: Call): AbortSignal {
  return AbortSignal.any([request.signal, closing]);
}

function randomName(): string {
  return randomBytes(6).toString("hex");
}
