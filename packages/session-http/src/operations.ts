// What each route does, once its caller is known and its input is checked.
import { randomBytes, randomUUID } from "node:crypto";
import { deleteSession, describeSession, inspectSession } from "@fairlead/live-session/host";
import type { Forked, HistoryPage, SessionDetails, SessionEntry } from "./api/types.ts";
import { accessTo, allow, type Operations, reach, readingSignal, withFiles } from "./call.ts";
import { nameTaken, SessionHttpError } from "./errors.ts";
import { FILE_OPERATIONS } from "./file-operations.ts";
import { asGiven, givenName, storedName } from "./names.ts";
import { allSessions, findSession, readBackwards } from "./reading.ts";
import { Streams } from "./stream/streams.ts";

export const OPERATIONS: Operations = {
  ...FILE_OPERATIONS,

  async list({ store, work, owner, may }, { status, search = "", limit, offset }) {
    const words = search.toLowerCase().split(/\s+/);
    const sessions: SessionEntry[] = [];
    for (const entry of await allSessions(store, work, owner)) {
      const text = `${givenName(entry.name, owner)} ${entry.firstMessage ?? ""}`.toLowerCase();
      if (!words.every((word) => text.includes(word))) continue;
      if ((status && entry.status !== status) || (await may(accessTo(entry, "read"))) !== true) continue;
      if (sessions.push(asGiven(entry, owner)) > offset + limit) break;
    }
    return { sessions: sessions.slice(offset, offset + limit), hasMore: sessions.length > offset + limit };
  },

  async create(call, { name = randomName(), message, inCopy }) {
    const { store, work, owner } = call;
    const target = { name: await storedName(store, work, name, owner), owner, signal: readingSignal(call) };
    await allow(call, accessTo(target, "create"));
    if (inCopy && !call.copy) throw new SessionHttpError("not_offered", "This server makes no copies of its folder");
    const needsCopy = inCopy && !(await findSession(store, work, target.name));
    await using _copy = needsCopy ? await call.copy?.(target.name, { owner }) : undefined;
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

function randomName(): string {
  return randomBytes(6).toString("hex");
}
