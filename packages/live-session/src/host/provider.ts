// The way from a session to its provider: what is added to each request, and what is repaired in it.
import { type GuardedUpstream, guard, type RepairReport, repair, type Upstream } from "@fairlead/llm-sse-bridge";
import type { SessionState } from "../journal/state.ts";
import { isOpenAis } from "../protocol/model.ts";
import type { Settings } from "./options.ts";

export function providerUpstream(
  settings: Settings,
  state: SessionState,
  { onRepair, sharesWith }: { onRepair(this: void, report: RepairReport): void; sharesWith?: GuardedUpstream },
): GuardedUpstream {
  const { model, limits } = settings;
  const { cost, ...tokens } = state.usage;
  const { learnt } = state;
  const repairs = learnt?.api === model.api && learnt.model === model.id ? learnt.repairs : undefined;
  return guard(withCacheKey(repair(settings.upstream, { repairs, onRepair }), model, state), {
    model: model.id,
    maxOutputTokens: model.maxOutputTokens,
    price: model.price,
    reportsCost: model.reportsCost,
    maxCost: limits.maxCost,
    maxTotalTokens: limits.maxTotalTokens,
    sharesWith,
    spent: { cost, tokens: Object.values(tokens).reduce((sum, count) => sum + count, 0) },
  });
}

/** A provider sends the requests that share a key to the machine that has their prompt in its cache. */
function withCacheKey(upstream: Upstream, model: Settings["model"], state: SessionState): Upstream {
  const { api, hints } = model;
  if (api === "anthropic-messages") return upstream;
  // `lookUpModel` sets `supportsStore: false` for a server that does not know OpenAI's newer fields.
  const isPlainServer = !hints || (hints.compat as { supportsStore?: unknown } | undefined)?.supportsStore === false;
  const takesField = isOpenAis(model) || !isPlainServer;
  return {
    ...upstream,
    call({ body, headers }, options) {
      const key = state.cacheKey;
      const keyed = takesField && body.prompt_cache_key === undefined ? { ...body, prompt_cache_key: key } : body;
      return upstream.call({ body: keyed, headers: { "x-session-id": key, ...headers } }, options);
    },
  };
}
