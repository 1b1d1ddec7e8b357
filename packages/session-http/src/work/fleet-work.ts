import { codeOf } from "@fairlead/internals";
import type { Message } from "@fairlead/live-session/host";
import { SessionHttpError } from "../errors.ts";
import type { TaskQueue } from "../options.ts";
import type { Pending, Work } from "./work.ts";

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
    hosted: () => undefined,
    pending,
    async allPending() {
      const lists = await Promise.all([fleet.list({ status: "queued" }), fleet.list({ status: "parked" })]);
      return lists.flat().flatMap(toPending);
    },
    close: () => Promise.resolve(),
  };
}

function toPending({ name, status, problem, updatedAt }: Awaited<ReturnType<TaskQueue["get"]>>): Pending[] {
  const isPending = status === "queued" || status === "parked" || status === "running";
  return isPending ? [{ name, status, problem, updatedAt }] : [];
}

function textOf(message: Message): string {
  if (typeof message === "string") return message;
  const texts = message.flatMap((part) => (part.type === "text" ? part.text : []));
  if (texts.length < message.length) throw new SessionHttpError("invalid_option", "A fleet takes no images");
  return texts.join("\n");
}
