// A budget that all of an owner's sessions share. Its account is the cursor of a log, which each process changes by
// opening the log and committing: fencing refuses the commit of one that has read an outdated account.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Store } from "@fairlead/durable-outbox";
import { abortable, type Agrees, codeOf } from "@fairlead/internals";
import { type Account, type GuardOptions, guard, type Spending, type Upstream } from "@fairlead/llm-sse-bridge";
import { z } from "zod";
import { parseOptions } from "../errors.ts";
import { digestOf } from "../journal/digest.ts";
import type { Journal } from "../journal/journal.ts";
import { ownerSchema } from "../journal/owners.ts";
import { logName } from "../journal/reader.ts";
import { summarySchema } from "../journal/summary.ts";

/** How often a call asks again, while the calls under way may use all that is left. */
const RECHECK_MS = 100;
/** Tries after which the account is taken from a process that keeps it open, as a frozen one does. */
const PATIENT_TRIES = 20;

export interface OwnerBudget {
  /** Needs `model.price`, or `model.reportsCost`. */
  maxCost?: number | undefined;
  maxTotalTokens?: number | undefined;
  maxRequests?: number | undefined;
  /** Each period, such as "2027-01", starts from nothing. A function is asked before each model call. Default "". */
  period?: string | (() => string) | undefined;
}

export const ownerBudgetSchema = z.strictObject({
  maxCost: z.number().nonnegative().optional(),
  maxTotalTokens: z.int().nonnegative().optional(),
  maxRequests: z.int().nonnegative().optional(),
  period: z.union([z.string(), z.custom<() => string>((value) => typeof value === "function")]).optional(),
});
true satisfies Agrees<OwnerBudget, z.infer<typeof ownerBudgetSchema>>;

/** A stored format. */
const booksSchema = z.object({
  spent: z.object({ requests: z.number(), tokens: z.number(), cost: z.number() }),
  /** The calls under way, each with the session and the opening of it that makes the call. An unknown cost is null. */
  claims: z.array(
    z.object({
      id: z.string(),
      session: z.string(),
      opening: z.int(),
      /** The `id` of its journal's log, since a name can be used again. */
      journalId: z.number().optional(),
      tokens: z.number(),
      cost: z.number().nullable(),
    }),
  ),
});
type Books = z.infer<typeof booksSchema>;
type Claim = Books["claims"][number];
type Charge = Pick<Claim, "tokens" | "cost">;

/** What an owner's sessions have spent under `ownerBudget`, without the calls that are under way. */
export async function readSpending(store: Store, owner: string, options: { period?: string } = {}): Promise<Spending> {
  const log = accountLog(parseOptions(ownerSchema, owner, "owner"), options.period);
  const books = toBooks((await store.stat(log))?.cursor);
  for (const lost of await lostClaims(store, books)) settle(books, lost.id, lost);
  return books.spent;
}

export function withinOwnerBudget(
  upstream: Upstream,
  journal: Journal,
  { period, ...limits }: OwnerBudget,
  { price, reportsCost }: Pick<GuardOptions, "price" | "reportsCost">,
): Upstream {
  const { store, state, name: session } = journal;
  let { spent } = toBooks(undefined);
  let journalId: number | undefined;
  const admit: Account["admit"] = async (most, mayStart, signal) => {
    const log = accountLog(state.owner ?? "", typeof period === "function" ? period() : period);
    journalId ??= (await abortable(store.stat(logName(session)), signal))?.id;
    const id = randomBytes(9).toString("base64url");
    const { run } = state;
    const claimed = (): Charge => ({ tokens: most.tokens, cost: Number.isFinite(most.cost) ? most.cost : null });
    const close = async (given: (Charge & { isAbandoned?: boolean }) | "refused"): Promise<void> => {
      // Only its claim is sure to cover a call that was cut off. But stopping a run must not cost a whole reply.
      const isCutOff = given !== "refused" && given.isAbandoned && !run.stop;
      const charge = isCutOff ? { ...claimed(), cost: claimed().cost ?? given.cost } : given;
      // A claim that stayed would hold up other calls for as long as this session is open.
      while (!(await change(store, log, (books) => settle(books, id, charge)).catch(() => journal.signal.aborted)))
        await sleep(RECHECK_MS);
    };
    for (;;) {
      const seen = toBooks((await abortable(store.stat(log), signal))?.cursor);
      const lost = await abortable(lostClaims(store, seen), signal);
      const enter = (books: Books): boolean => {
        // A commit may have landed although its writer was told that it was fenced.
        if (books.claims.some((claim) => claim.id === id)) return true;
        for (const claim of lost) settle(books, claim.id, claim);
        const claims = books.claims.map(({ tokens, cost }) => ({ tokens, cost: cost ?? Number.POSITIVE_INFINITY }));
        if (!mayStart((spent = books.spent), claims)) return false;
        books.claims.push({ id, session, opening: state.openedSeq, journalId, ...claimed() });
        books.spent.requests++;
        return true;
      };
      if (enter(seen)) {
        const entering = change(store, log, enter);
        const isIn = await abortable(entering, signal).catch((error: unknown) => {
          // The claim may have landed all the same.
          if (codeOf(error) !== "budget_spent") void Promise.allSettled([entering]).then(() => close("refused"));
          throw error;
        });
        if (isIn) return close;
      }
      await abortable(sleep(RECHECK_MS), signal);
    }
  };
  const account = {
    admit,
    get spent() {
      return spent;
    },
  };
  return guard(upstream, { ...limits, price, reportsCost, account });
}

function accountLog(owner: string, period = ""): string {
  return `budget/${digestOf(owner)}/${digestOf(period)}`;
}

function toBooks(cursor: unknown): Books {
  return booksSchema.parse(cursor ?? { spent: { requests: 0, tokens: 0, cost: 0 }, claims: [] });
}

/** Does nothing if the claim is settled already. */
function settle(books: Books, id: string, charge: Charge | "refused"): true {
  const index = books.claims.findIndex((claim) => claim.id === id);
  if (index < 0) return true;
  books.claims.splice(index, 1);
  if (charge === "refused") books.spent.requests--;
  else {
    books.spent.tokens += charge.tokens;
    books.spent.cost += charge.cost ?? 0;
  }
  return true;
}

/** The claims whose hosts are gone. The provider may have billed their calls, so each is charged in full. */
async function lostClaims(store: Store, { claims }: Books): Promise<Claim[]> {
  const journals = await Promise.all(claims.map(({ session }) => store.stat(logName(session))));
  return claims.filter(({ opening, journalId }, index) => {
    const journal = journals[index];
    if (!journal?.isHeld || journal.id !== (journalId ?? journal.id)) return true;
    return summarySchema.safeParse(journal.cursor).data?.openedSeq !== opening;
  });
}

/** Stores what `edit` makes of the account, unless it gives false. It may be called several times. */
async function change(store: Store, name: string, edit: (books: Books) => boolean): Promise<boolean> {
  for (let tries = 1; ; tries++) {
    try {
      await using log = await store.openLog(name, { takeOver: tries % PATIENT_TRIES === 0 });
      const books = toBooks(log.cursor);
      if (!edit(books)) return false;
      await log.appendAll([], { cursor: books });
      return true;
    } catch (error) {
      if (codeOf(error) !== "held" && codeOf(error) !== "fenced") throw error;
      await sleep(Math.random() * 10 * Math.min(tries, PATIENT_TRIES));
    }
  }
}
