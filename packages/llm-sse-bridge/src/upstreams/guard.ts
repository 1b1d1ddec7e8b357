import { describeUnknownLimit } from "@fairlead/internals";
import { DIALECTS } from "../apis/dialects.ts";
import { BridgeError, type BridgeErrorCode, checkLimit } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import { CheckedStream } from "../relay/checked-stream.ts";
import { costOf, type Price, usageOf } from "../reply.ts";
import type { Api, Upstream } from "../upstream.ts";
import { type Account, Budget, type Limits, memoryAccount, type Spending } from "./budget.ts";
import { estimateInputTokens, mostOutput } from "./estimates.ts";
import { type CallReport, observedCall } from "./observe.ts";

export interface GuardOptions extends Limits {
  /** Every call goes to this model, whichever the client names. */
  model?: string | undefined;
  /**
   * For each call. A request that asks for more, or sets no limit, gets this. An Anthropic thinking budget is lowered
   * to fit, and `n` above 1 is refused. On Chat Completions the field that is added is `max_completion_tokens`, which
   * some servers ignore. Mistral refuses it: put `repair` inside the guard, and after one refusal it sends
   * `max_tokens`.
   */
  maxOutputTokens?: number | undefined;
  /** The rates of one model, so set `model` with it. */
  price?: Price | undefined;
  /**
   * The provider gives each reply's cost, so `maxCost` needs no price. With no price, calls run one at a time until a
   * reply has shown the cost of a token. A failed call is then charged at the last reply's rate, and a reply that
   * reports no cost fails with `budget_spent`.
   */
  reportsCost?: boolean | undefined;
  /** What was spent before, such as by a session that is being resumed. */
  spent?: Partial<Spending> | undefined;
  /** Keeps the spending, in place of this process's memory and `spent`. */
  account?: Account | undefined;
  /** Another guard, whose budget this one spends from. Its limits and `spent` then hold in place of these. */
  sharesWith?: GuardedUpstream | undefined;
}

export interface GuardedUpstream extends Upstream {
  /** The totals so far, with those that it started from. */
  readonly spent: Spending;
}

const NO_COST =
  "The cost limit cannot be kept, since the reply reports no cost and the model has no price; give a price, or limit tokens instead";
/** A call that fails with one of these was stopped by the bridge, further in, and never reached the provider. */
const REFUSALS: ReadonlySet<BridgeErrorCode> = new Set([
  "invalid_request",
  "request_too_large",
  "hosted_tool_refused",
  "budget_spent",
]);

const budgets = new WeakMap<GuardedUpstream, Budget>();

/**
 * Pins the model, caps output and enforces budgets. A spent budget rejects with `budget_spent`. No limit is set by
 * default.
 *
 * - A call may start while any budget is left. A parallel call waits while those in flight could use up the rest.
 * - Under a token or cost budget, usage is asked for even if the client did not. A call that ends without it is
 *   estimated at one token for four characters.
 * - A call that the client abandons is charged at least 100 output tokens for each second that it ran, up to its output
 *   limit, because providers bill hidden reasoning too.
 * - Codex retries a 402, so `startBridge` answers it with 400 instead.
 */
export function guard(upstream: Upstream, options: GuardOptions): GuardedUpstream {
  const shared = options.sharesWith && budgets.get(options.sharesWith);
  if (options.sharesWith && !shared) throw new BridgeError("invalid_option", "sharesWith must be what guard gave");
  const { maxCost, maxTotalTokens } = shared?.limits ?? options;
  checkOptions({ ...options, maxCost });
  const { api } = upstream;
  const { model, maxOutputTokens, price } = options;
  const budget = shared ?? new Budget(options, options.account ?? memoryAccount(options.spent));
  const isMetered = maxTotalTokens !== undefined || maxCost !== undefined;
  const countTokens = upstream.countTokens?.bind(upstream);
  /** The cost of a token in the last reply whose provider reported one. */
  let reportedRate: number | undefined;
  const guarded: GuardedUpstream = {
    api,
    countTokens:
      countTokens &&
      ((asked, callOptions) => {
        const body = { ...asked.body };
        if (model !== undefined) pinModel(body, model);
        return countTokens({ ...asked, body }, callOptions);
      }),
    get spent() {
      return { ...budget.account.spent };
    },
    async call(asked, { signal } = {}) {
      const body = { ...asked.body };
      if (model !== undefined) pinModel(body, model);
      if (maxOutputTokens !== undefined) capOutput(api, body, maxOutputTokens);
      const addsUsage = isMetered && requireUsage(api, body);
      const request = { ...asked, body };

      const most = isMetered ? usageOf(estimateInputTokens(api, request), mostOutput(api, body)) : usageOf(0, 0);
      const claim = {
        tokens: most.totalTokens,
        // With no price, calls run one at a time until a reply has shown the cost of a token.
        get cost() {
          if (maxCost === undefined) return 0;
          const reported = reportedRate === undefined ? undefined : reportedRate * most.totalTokens;
          return price ? Math.max(costOf(most, price), reported ?? 0) : (reported ?? Number.POSITIVE_INFINITY);
        },
      };
      const settle = await budget.admit(claim, signal);
      const charge = (
        { usage: { totalTokens: tokens }, cost }: CallReport,
        isAbandoned = false,
      ): void | Promise<void> => settle({ tokens, cost: cost ?? (reportedRate ?? 0) * tokens, isAbandoned });
      const response = await observedCall(upstream, request, signal, {
        price,
        async onReply(report) {
          const { cost, usage } = report;
          const isReported = cost !== undefined && !(price && cost === costOf(usage, price));
          if (isReported && usage.totalTokens > 0) reportedRate = cost / usage.totalTokens;
          await charge(report);
          if (cost === undefined && maxCost !== undefined) throw new BridgeError("budget_spent", NO_COST);
        },
        onFailure: (error, report) =>
          REFUSALS.has(error.code) ? settle("refused") : charge(report, error.code === "aborted"),
      });
      if (addsUsage && response.body instanceof CheckedStream) response.body.hidesUsage = true;
      return response;
    },
  };
  budgets.set(guarded, budget);
  return guarded;
}

function checkOptions(options: GuardOptions): void {
  const unknownLimit = describeUnknownLimit(options, ["maxOutputTokens", "maxRequests", "maxTotalTokens", "maxCost"]);
  if (unknownLimit) throw new BridgeError("invalid_option", unknownLimit);
  const { maxOutputTokens, maxRequests, maxTotalTokens, maxCost, price, spent } = options;
  checkLimit("maxOutputTokens", maxOutputTokens);
  for (const [name, value] of Object.entries({ maxRequests, maxTotalTokens, maxCost })) checkLimit(name, value, 0);
  for (const name of ["requests", "tokens", "cost"] as const) checkLimit(`spent.${name}`, spent?.[name], 0);
  if (price) {
    checkRates("price", price);
    price.tiers?.forEach((tier, at) => {
      checkLimit(`price.tiers[${at}].inputTokensAbove`, tier.inputTokensAbove ?? Number.NaN, 0);
      checkRates(`price.tiers[${at}]`, tier);
    });
  } else if (maxCost !== undefined && !options.reportsCost) {
    throw new BridgeError("invalid_option", "maxCost needs the model's price; give one, or use maxTotalTokens");
  }
}

function checkRates(place: string, rates: Price): void {
  for (const name of ["input", "output"] as const) checkLimit(`${place}.${name}`, rates[name] ?? Number.NaN, 0);
  for (const name of ["cacheRead", "cacheWrite"] as const) checkLimit(`${place}.${name}`, rates[name], 0);
}

function pinModel(body: JsonObject, model: string): void {
  body.model = model;
  // These fields would let a router fall back on other models.
  delete body.models;
  delete body.fallbacks;
}

function capOutput(api: Api, body: JsonObject, cap: number): void {
  if (body.n != null && body.n !== 1) {
    throw new BridgeError("invalid_request", 'The host caps output tokens, so "n" must be 1');
  }
  Object.assign(body, DIALECTS[api].request.capOutput(body, cap));
}

/** Makes sure that the reply will say what it used. True if the client had not asked for that. */
function requireUsage(api: Api, body: JsonObject): boolean {
  if (body.background) {
    throw new BridgeError("invalid_request", 'The host has set a budget, which cannot count a "background" call');
  }
  const fields = DIALECTS[api].request.askForUsage(body);
  Object.assign(body, fields);
  return fields !== undefined;
}
