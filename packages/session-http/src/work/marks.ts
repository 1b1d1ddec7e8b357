// Which sessions a group of servers goes on with. A server marks each session that it hosts, in a log beside the
// journal, and leaves the mark if the session is unfinished. It holds that log meanwhile, which keeps other servers out.
import type { Log, LogInfo, Store } from "@fairlead/durable-outbox";
import { codeOf } from "@fairlead/internals";
import { describeSession, readSession } from "@fairlead/live-session/host";
import { z } from "zod";

const PREFIX = "served/";

/** A stored format: the cursor of the log. */
const markSchema = z.object({
  group: z.string(),
  /** The journal's last `seq` just after the server opened the session. Absent while it is opening. */
  seq: z.int().optional(),
  /** The session has work left that its journal does not show, such as a check. */
  isBusy: z.boolean().optional(),
});
export type Mark = z.infer<typeof markSchema>;

export class Marks {
  readonly #store: Store;
  readonly #group: string;
  readonly #signal: AbortSignal;

  constructor(store: Store, group: string, signal: AbortSignal) {
    this.#store = store;
    this.#group = group;
    this.#signal = signal;
  }

  /** Rejects with `held` if another server has the session. */
  hold(name: string, takeOver: boolean): Promise<Log> {
    return this.#store.openLog(PREFIX + name, { takeOver });
  }

  /** Whether a server of this group has the session, or may be opening it. */
  async isHeldByGroup(name: string): Promise<boolean> {
    const log = await this.#store.stat(PREFIX + name);
    return log?.isHeld === true && this.#isOfGroup(log);
  }

  /** Lets the log go after `work`, and removes it unless the session is still to be gone on with. */
  async during<Result>(held: Log, name: string, work: () => Promise<Result>): Promise<Result> {
    await using log = held;
    try {
      return await work();
    } finally {
      if (log.cursor === undefined || !(await describeSession(this.#store, name))) await this.remove(log);
    }
  }

  async write(log: Log, progress: Omit<Mark, "group">): Promise<void> {
    await log.appendAll([], { cursor: { group: this.#group, ...progress } satisfies Mark });
  }

  /** A log that was taken over is another server's, and stays. */
  async remove(log: Log): Promise<void> {
    if (!log.signal.aborted) await this.#store.delete(log.name);
  }

  /** Undefined if the session is not to be gone on with: it has no work left, or someone else has opened it since. */
  async inForce(name: string): Promise<Mark | undefined> {
    const mark = toMark(await this.#store.stat(PREFIX + name));
    const status = mark && (await describeSession(this.#store, name))?.status;
    if (!mark || !status || (status !== "running" && status !== "waiting" && !mark.isBusy)) return undefined;
    if (mark.seq === undefined) return mark;
    for await (const { type } of readSession(this.#store, name, { after: mark.seq, signal: this.#signal }))
      if (type === "session_opened") return undefined;
    return mark;
  }

  async removeIfSpent(name: string): Promise<void> {
    try {
      await using log = await this.#store.openLog(PREFIX + name, { create: false, takeOver: false });
      if (!(await this.inForce(name))) await this.remove(log);
    } catch (error) {
      if (codeOf(error) !== "held" && codeOf(error) !== "not_found") throw error;
    }
  }

  /** The sessions that this group has marked, and that no server has now. A server may have died before it wrote its mark. */
  async left(): Promise<string[]> {
    return (await this.#store.list({ prefix: PREFIX }))
      .filter((log) => !log.isHeld && this.#isOfGroup(log))
      .map(({ name }) => name.slice(PREFIX.length));
  }

  #isOfGroup(log: LogInfo): boolean {
    return log.cursor === undefined || toMark(log)?.group === this.#group;
  }
}

function toMark(log: LogInfo | undefined): Mark | undefined {
  return markSchema.safeParse(log?.cursor).data;
}
