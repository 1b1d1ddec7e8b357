// What each route does, once its caller is known and its input is checked.
import { randomBytes, randomUUID } from "node:crypto";
import type { Store } from "@fairlead/durable-outbox";
import {
  deleteSession,
  describeSession,
  inspectSession,
  readSession,
  rewindSession,
  undoSession,
} from "@fairlead/live-session/host";
import type { InputOf, RouteName } from "./api/routes.ts";
import type { Diff, Forked, HistoryPage, SessionDetails, SessionEntry, WentBack } from "./api/types.ts";
import { nameTaken, notFound, SessionHttpError } from "./errors.ts";
import { asGiven, givenName, storedName } from "./names.ts";
import type { Access, SessionFiles, SessionHandlerOptions, Settings } from "./options.ts";
import { allSessions, findSession, type Found, readBackwards, rootOf } from "./reading.ts";
import { Streams } from "./stream/streams.ts";
import type { Target, Work } from "./work/work.ts";

export interface Call extends Pick<SessionHandlerOptions<never>, "files" | "remove"> {
  store: Store;
  settings: Settings;
  work: Work;
  streams: Streams;
  /** The user's, if the handler has owners. */
  owner: string | undefined;
  request: Request;
  /** From the path, and the name as it is stored. Empty where the path has none. */
  name: string;
  id: string;
  /** Aborted when the handler closes. */
  closing: AbortSignal;
  /** Aborted when its grace is over too. */
  cutOff: AbortSignal;
  may(access: Access): boolean | string | Promise<boolean | string>;
}

type Operations = { [Name in RouteName]: (call: Call, input: InputOf<Name>) => Promise<object> };

export const OPERATIONS: Operations = {
  async list({ store, work, owner, may }, { status, limit, offset }) {
    const sessions: SessionEntry[] = [];
    for (const entry of await allSessions(store, work, owner)) {
      if ((status && entry.status !== status) || (await may(accessTo(entry, "read"))) !== true) continue;
      if (sessions.push(asGiven(entry, owner)) > offset + limit) break;
    }
    return { sessions: sessions.slice(offset, offset + limit), hasMore: sessions.length > offset + limit };
  },

  async create(call, { name = randomName(), message }) {
    const { store, work, owner } = call;
    const target = { name: await storedName(store, work, name, owner), owner, signal: readingSignal(call) };
    await allow(call, accessTo(target, "create"));
    await work.create(target, message);
    return { name };
  },

  async delete(call) {
    const { store, name, work, files, remove, cutOff } = call;
    const { target } = await reach(call, "delete");
    // Both options came with this route, so an `authorize` that has never heard of it cannot permit it.
    if (call.owner === undefined && !remove)
      throw new SessionHttpError("not_offered", "This server deletes no session: its handler has no owner or remove");
    await work.remove(target, async () => {
      await remove?.(name, { owner: target.owner });
      if (files && (await describeSession(store, name)))
        await withFiles(call, cutOff, async (opened) => opened.remove?.());
    });
    call.streams.end(name);
    return { name: givenName(name, call.owner) };
  },

  async inspect(call): Promise<SessionDetails> {
    const { entry, lastSeq } = await reach(call, "read");
    const whole = await inspectSession(call.store, call.name, { signal: readingSignal(call) });
    const { waits = [], children = [], lastResult, usage = entry.usage } = whole ?? {};
    // The journal may have moved on since the entry was read.
    const status = whole && whole.status !== "idle" && entry.status === "idle" ? whole.status : entry.status;
    const named = children.map((child) => givenName(child, call.owner));
    return { ...asGiven(entry, call.owner), status, usage, waits, children: named, lastResult, lastSeq };
  },

  async history(call, { through: asked, limit }): Promise<HistoryPage> {
    const { entry, firstSeq, lastSeq } = await reach(call, "read", asked);
    const through = Math.min(asked ?? lastSeq, lastSeq);
    const page = await readBackwards(call.store, call.name, { firstSeq, through, limit, signal: readingSignal(call) });
    return { session: asGiven(entry, call.owner), ...page, through };
  },

  async events(call, { after }) {
    const { name, request, streams } = call;
    const { entry, lastSeq } = await reach(call, "read", after);
    if (after > lastSeq)
      throw new SessionHttpError("invalid_option", `Session "${name}" has no event ${after}: it ends at ${lastSeq}`);
    call.closing.throwIfAborted();
    const followed = { name, owner: entry.owner, createdAt: lastSeq > 0 ? entry.createdAt : undefined, lastSeq };
    return request.method === "HEAD" ? Streams.headers() : streams.follow(followed, after, request.signal);
  },

  async send(call, { id = randomUUID(), message }) {
    const { target } = await reach(call, "send");
    await call.work.send(target, message, id);
    return { id };
  },

  async answer(call, { answer }) {
    const { target } = await reach(call, "answer");
    await call.work.answer(target, call.id, answer);
    return { id: call.id };
  },

  async abort(call, options) {
    const { target } = await reach(call, "abort");
    await call.work.abort(target, options);
    return { name: givenName(call.name, call.owner) };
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
  async undo(call, { to, seen, ...given }): Promise<WentBack> {
    const { store, work, name, cutOff: signal } = call;
    const { target } = await reach(call, "undo");
    const options = { ...given, takeOver: false };
    const goBack = (change: () => Promise<WentBack>): Promise<WentBack> =>
      work.whileClosed(target, async () => {
        for await (const { type } of seen === undefined ? [] : readSession(store, name, { after: seen, signal }))
          if (type === "user_message" || type === "rewound")
            throw new SessionHttpError("moved_on", `Session "${name}" has had a message or an undo since: look again`);
        return change();
      });
    if (given.keepsFiles && !call.files) {
      const alone = { takeOver: false, signal };
      return goBack(() =>
        to === undefined ? undoSession(store, name, alone) : rewindSession(store, name, { ...alone, to }),
      );
    }
    return withFiles(call, signal, (files) =>
      goBack(() => (to === undefined ? files.undo(options) : files.rewind({ ...options, to }))),
    );
  },

  async fork(call, { name: given = randomName(), at }): Promise<Forked> {
    const { store, work } = call;
    const name = await storedName(store, work, given, call.owner);
    const target = { ...(await reach(call, "fork")).target, name };
    await allow(call, accessTo(target, "create"));
    if (await findSession(store, work, name)) throw nameTaken(name);
    const forked = await withFiles(call, call.cutOff, async (files, isQueues) => {
      const made = await files.fork(name, { at });
      if (isQueues) return made;
      await work.adopt?.(target).catch(async (error: unknown) => {
        await deleteSession(store, name);
        throw error;
      });
      return made;
    });
    return { name: given, at: forked.at, warnings: forked.warnings };
  },
};

/** No refusal tells whether the session exists. `seq` is an event of it that the client names. */
async function reach(call: Call, action: Access["action"], seq = 0): Promise<Found & { target: Target }> {
  const { store, work, name, owner } = call;
  const found = await findSession(store, work, name);
  const root = await rootOf(store, found?.entry ?? { name });
  if (owner !== undefined && root.owner !== owner) throw notFound(name);
  await allow(call, accessTo(root, action));
  if (root.name !== name && action !== "read") {
    const problem = `Session "${name}" is a child of "${root.name}": use that session instead`;
    throw new SessionHttpError("invalid_option", problem);
  }
  if (!found) throw notFound(name);
  if (seq > 0 && seq < found.firstSeq - 1)
    throw new SessionHttpError("not_found", `Event ${seq} is of an earlier session named "${name}", which was removed`);
  return { ...found, target: { name, owner: root.owner, signal: readingSignal(call) } };
}

function accessTo({ name, owner }: { name: string; owner?: string | undefined }, action: Access["action"]): Access {
  return { action, name, ...(owner !== undefined && { owner }) };
}

async function allow({ may }: Call, access: Access): Promise<void> {
  const verdict = await may(access);
  if (verdict === true) return;
  throw new SessionHttpError("forbidden", verdict || `You may not ${access.action} here: session "${access.name}"`);
}

async function withFiles<Result>(
  { work, files, name }: Call,
  signal: AbortSignal,
  use: (files: SessionFiles, isQueues: boolean) => Promise<Result>,
): Promise<Result> {
  const queues = await work.files?.(name, signal);
  const opened = queues ?? (await files?.(name, signal));
  if (!opened) {
    const problem = "This server keeps no files, so it offers no diff or fork, and undo only with keepsFiles";
    throw new SessionHttpError("not_offered", problem);
  }
  return use(opened, queues !== undefined).finally(() => opened.close());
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
