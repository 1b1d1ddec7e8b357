// Which server has which session. A journal does not say whether its host is alive, and opening it stops that host, so
// a server notes each session that it hosts in a log beside it. A session with no claim is somebody else's.
// Claims only keep servers out of each other's way: if two do open one session, the journal's fencing stops the first.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { Store } from "@fairlead/durable-outbox";
import { codeOf } from "@fairlead/internals";
import { describeSession, readSession } from "@fairlead/live-session/host";
import { z } from "zod";

const PREFIX = "served/";

/** A stored format: the cursor of the log. */
const claimSchema = z.object({
  server: z.string(),
  group: z.string(),
  machine: z.string(),
  pid: z.int().positive(),
  /** When it lapses, unless it is renewed. 0 if the server has let the session go. */
  until: z.number(),
  /** The journal's last `seq` just after the server opened the session. Absent while it is opening. */
  seq: z.int().optional(),
  /** The session has work left that its journal does not show, such as a check. */
  isBusy: z.boolean().optional(),
});
type Claim = z.infer<typeof claimSchema>;
type Progress = Pick<Claim, "seq" | "isBusy">;

/**
 * `held`: another living server has the session. `left`: a server of this group let it go, and nobody has opened it
 * since. `foreign`: anything else.
 */
export type Standing = "held" | "left" | "foreign";

export class Claims {
  readonly #store: Store;
  readonly #leaseMs: number;
  readonly #self: Omit<Claim, "until" | keyof Progress>;

  constructor(store: Store, { group, leaseMs }: { group: string; leaseMs: number }) {
    this.#store = store;
    this.#leaseMs = leaseMs;
    this.#self = { server: randomUUID(), group, machine: hostname(), pid: process.pid };
  }

  hold(name: string, { seq, isBusy }: Progress = {}): Promise<void> {
    return this.#write(name, { ...this.#self, until: Date.now() + this.#leaseMs, seq, isBusy });
  }

  /** Releases an unfinished session, so that any server of the group may continue it. */
  leave(name: string, { seq, isBusy }: Progress): Promise<void> {
    return this.#write(name, { ...this.#self, until: 0, seq, isBusy });
  }

  /** Leaves alone a claim that another server has made meanwhile. */
  async drop(name: string): Promise<void> {
    const claim = await readClaim(this.#store, name);
    if (claim && !this.#isHeld(claim)) await this.#store.delete(PREFIX + name);
  }

  async standing(name: string, signal: AbortSignal): Promise<Standing> {
    const claim = await readClaim(this.#store, name);
    if (!claim) return "foreign";
    if (this.#isHeld(claim)) return "held";
    if (claim.group !== this.#self.group || !(await describeSession(this.#store, name))) return "foreign";
    if (claim.seq === undefined) return "left";
    for await (const { type } of readSession(this.#store, name, { after: claim.seq, signal }))
      if (type === "session_opened") return "foreign";
    return "left";
  }

  async wasBusy(name: string): Promise<boolean> {
    return (await readClaim(this.#store, name))?.isBusy === true;
  }

  /** The sessions that this group has claimed, and that no other living server holds. */
  async unheld(): Promise<string[]> {
    return (await this.#store.list({ prefix: PREFIX })).flatMap(({ name, cursor }) => {
      const claim = claimSchema.safeParse(cursor).data;
      return claim?.group === this.#self.group && !this.#isHeld(claim) ? name.slice(PREFIX.length) : [];
    });
  }

  #isHeld(claim: Claim): boolean {
    return claim.server !== this.#self.server && isInForce(claim);
  }

  async #write(name: string, cursor: Claim): Promise<void> {
    const log = await this.#store.openLog(PREFIX + name);
    await log.appendAll([], { cursor }).finally(() => log.close());
  }
}

/** True while a living handler, in any process, has the session open or is opening it. To open it now would stop that host. */
export async function isServed(store: Store, name: string): Promise<boolean> {
  const claim = await readClaim(store, name);
  return claim !== undefined && isInForce(claim);
}

async function readClaim(store: Store, name: string): Promise<Claim | undefined> {
  return claimSchema.safeParse((await store.stat(PREFIX + name))?.cursor).data;
}

function isInForce({ machine, pid, until }: Claim): boolean {
  return until > Date.now() && (machine !== hostname() || isAlive(pid));
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
