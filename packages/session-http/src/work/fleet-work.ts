import { codeOf } from "@fairlead/internals";
import type { Message } from "@fairlead/live-session/host";
import { SessionHttpError } from "../errors.ts";
import type { QueuedTask, TaskQueue } from "../options.ts";
import { asStored, type Pending, type Work } from "./work.ts";

/** It keeps nothing in memory, so any number of servers may stand in front of one fleet. */
export function fleetWork(fleet: TaskQueue, task?: (name: string) => object | Promise<object>): Work {
  async function pending(name: string): Promise<Pending | undefined> {
    const found = await fleet.get(name).catch((error: unknown) => {
      if (codeOf(error) !== "not_found") throw error;
    });
    return found ? toPending(found)[0] : undefined;
  }
  return {
    async create(name, message) {
      const text = textOf(message);
      await fleet.submit([{ ...(await task?.(name)), name, text }]);
    },
    send: (name, message, id) => fleet.steer(name, textOf(message), { id }),
    answer: (name, id, answer) => fleet.answer(name, id, answer),
    abort: (name) => fleet.abort(name),
    async whileClosed(name, change) {
      const { status } = (await pending(name)) ?? {};
      if (status && status !== "parked") throw new SessionHttpError("busy", `Session "${name}" is ${status}`);
      return change();
    },
    pending,
    async allPending() {
      const lists = await Promise.all([fleet.list({ status: "queued" }), fleet.list({ status: "parked" })]);
      return lists.flat().flatMap(toPending);
    },
  };
}

function toPending({ name, status, problem, updatedAt }: QueuedTask): Pending[] {
  const isPending = status === "queued" || status === "parked" || status === "running";
  return isPending ? [{ name, status, problem, updatedAt }] : [];
}

function textOf(message: Message): string {
  const stored = asStored(message);
  if (typeof stored !== "string") throw new SessionHttpError("invalid_option", "A fleet takes no images");
  return stored;
}
