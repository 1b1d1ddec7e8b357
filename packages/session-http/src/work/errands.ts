// How a server asks the one that hosts a session to do something. The request is a log of its own, which the asker holds
// for as long as it waits, so that nothing is done for one that has left. The host appends the outcome.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Store } from "@fairlead/durable-outbox";
import { codeOf, messageOf } from "@fairlead/internals";
import type { Message } from "@fairlead/live-session/host";
import { z } from "zod";
import { sendBody } from "../api/schemas.ts";
import { isErrorCode, SessionHttpError } from "../errors.ts";

const PREFIX = "errand/";
const RECHECK_MS = 100;
/** A log that nobody holds is removed at this age. Its asker has died, or would have read the outcome. */
const FORGOTTEN_MS = 60_000;

/** Stored formats: the log's first record, its cursor and its second record. */
const errandSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("send"), id: z.string(), message: sendBody.shape.message as z.ZodType<Message> }),
  z.object({ type: z.literal("abort") }),
  /** With `aborts`, a run is ended first. Without, it is a reason to refuse. */
  z.object({ type: z.literal("close"), aborts: z.boolean() }),
]);
const addressSchema = z.object({ name: z.string(), owner: z.string().optional(), group: z.string() });
const outcomeSchema = z.object({ error: z.object({ code: z.string(), message: z.string() }).optional() });

export type Errand = z.infer<typeof errandSchema>;
export type Address = z.infer<typeof addressSchema>;

interface Asking {
  /** Called again and again while there is no outcome. False gives up. */
  keepsWaiting(): Promise<boolean>;
  signal: AbortSignal;
}

/** False if it gave up, in which case the errand may have been done all the same. */
export async function ask(store: Store, address: Address, errand: Errand, asking: Asking): Promise<boolean> {
  const log = await store.openLog(PREFIX + randomUUID());
  try {
    await log.appendAll([errand], { cursor: address });
    for (;;) {
      for await (const { record } of store.read(log.name, { after: 1 })) {
        const { error } = outcomeSchema.parse(record);
        if (!error) return true;
        throw new SessionHttpError(isErrorCode(error.code) ? error.code : "internal", error.message);
      }
      asking.signal.throwIfAborted();
      if (!(await asking.keepsWaiting())) return false;
      // The host takes the log over just before it writes the outcome.
      const { signal } = log;
      await (signal.aborted ? sleep(RECHECK_MS / 10) : sleep(RECHECK_MS, undefined, { signal }).catch(() => {}));
    }
  } finally {
    await store.delete(log.name).catch(() => {});
    await log.close();
  }
}

/** The errands whose askers still wait, oldest first. It removes those that were left behind. */
export async function openErrands(store: Store): Promise<(Address & { log: string })[]> {
  const open: (Address & { log: string })[] = [];
  for (const { name: log, head, cursor, isHeld, updatedAt } of await store.list({ prefix: PREFIX })) {
    const address = addressSchema.safeParse(cursor).data;
    if (isHeld && head === 1 && address) open.unshift({ ...address, log });
    if (!isHeld && Date.now() - updatedAt > FORGOTTEN_MS) await store.delete(log);
  }
  return open;
}

/** Does nothing if the errand has been withdrawn or done. `carryOut` may reject with what a client is to be told. */
export async function runErrand(store: Store, log: string, carryOut: (errand: Errand) => Promise<void>): Promise<void> {
  try {
    const [request, done] = await Array.fromAsync(store.read(log));
    if (!request || done) return;
    const outcome = await carryOut(errandSchema.parse(request.record)).then(
      () => ({}),
      (error: unknown) => ({ error: { code: String(codeOf(error)), message: messageOf(error) } }),
    );
    await using writer = await store.openLog(log, { create: false });
    await writer.append(outcome);
  } catch (error) {
    if (codeOf(error) !== "not_found" && codeOf(error) !== "fenced") throw error;
  }
}
