import { setTimeout as sleep } from "node:timers/promises";
import type { Store } from "@fairlead/durable-outbox";
import { codeOf } from "@fairlead/internals";
import { deleteSession, describeSession, type Message } from "@fairlead/live-session/host";
import { SessionHttpError, unlessMissing } from "../errors.ts";
import type { QueuedTask, SessionHandlerOptions, TaskQueue } from "../options.ts";
import { asStored, type Pending, type Target, type Work } from "./work.ts";

const PENDING = ["queued", "running", "parked", "aborted"] as const;
const RECHECK_MS = 50;
/** How long a request waits for a worker to let a task go. */
const LET_GO_MS = 10_000;

/** It keeps nothing in memory, so any number of servers may stand in front of one fleet. */
export function fleetWork(store: Store, fleet: TaskQueue, task: SessionHandlerOptions<never>["task"]): Work {
  async function pending(name: string): Promise<Pending | undefined> {
    const found = await fleet.get(name).catch(unlessMissing);
    return found && toPending(found)[0];
  }

  async function whileRunning({ name, signal }: Target): Promise<void> {
    for (const end = Date.now() + LET_GO_MS; Date.now() < end && (await pending(name))?.status === "running"; ) {
      signal.throwIfAborted();
      await sleep(RECHECK_MS);
    }
  }

  return {
    async create({ name, owner }, message) {
      const text = textOf(message);
      await fleet.submit([
        { ...(await task?.(name, { owner, isFork: false })), name, text, ...(owner !== undefined && { owner }) },
      ]);
    },
    adopt: async ({ name, owner }) => fleet.adopt?.({ ...(await task?.(name, { owner, isFork: true })), name }),
    send: ({ name }, message, id) => fleet.steer(name, textOf(message), { id }),
    answer: ({ name }, id, answer) => fleet.answer(name, id, answer),
    abort: ({ name }) => fleet.abort(name),
    async whileClosed(target, change) {
      const { name } = target;
      // A client sees a run's result a moment before its worker has closed the session.
      if ((await describeSession(store, name))?.status === "idle") await whileRunning(target);
      const { status } = (await pending(name)) ?? {};
      if (status === "queued" || status === "running")
        throw new SessionHttpError("busy", `Session "${name}" is ${status}`);
      return change();
    },
    async remove(target, erase) {
      const { name } = target;
      if (!fleet.remove) throw new SessionHttpError("not_offered", "This server's queue cannot remove a task");
      const isTask = await fleet.abort(name).then(() => true, unlessMissing);
      if (!isTask) return erase().then(() => deleteSession(store, name).catch(unlessMissing));
      await whileRunning(target);
      await fleet.remove(name, { erase }).catch(async (error: unknown) => {
        // The session stays, and must take messages again.
        await fleet.abort(name).catch(() => {});
        throw error;
      });
    },
    files: async (name, signal) =>
      fleet.openHistory?.(name, { signal }).catch((error: unknown) => {
        if (codeOf(error) !== "wrong_status") unlessMissing(error);
        return undefined;
      }),
    pending,
    async allPending(owner) {
      const own = owner === undefined ? {} : { owner, limit: Number.MAX_SAFE_INTEGER };
      const lists = await Promise.all(PENDING.map((status) => fleet.list({ status, ...own })));
      return lists.flat().flatMap((found) => (owner === undefined || found.owner === owner ? toPending(found) : []));
    },
  };
}

function toPending({ name, owner, status: given, problem, updatedAt }: QueuedTask): Pending[] {
  const status = PENDING.find((known) => known === given);
  return status ? [{ name, owner, status: status === "aborted" ? "idle" : status, problem, updatedAt }] : [];
}

function textOf(message: Message): string {
  const stored = asStored(message);
  if (typeof stored !== "string") throw new SessionHttpError("invalid_option", "A fleet takes no images");
  return stored;
}
