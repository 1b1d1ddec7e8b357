import { DIALECTS } from "../apis/dialects.ts";
import type { Upstream } from "../upstream.ts";

/**
 * A provider sends the requests that share a key to the machine that has their prompt in its cache. The key goes in a
 * header, and with `isField` in the body too. An API that marks what to cache in the prompt itself gets neither.
 */
export function withCacheKey(
  upstream: Upstream,
  { key, isField }: { key(this: void): string; isField: boolean },
): Upstream {
  const field = DIALECTS[upstream.api].request.cacheKeyField;
  if (!field) return upstream;
  return {
    ...upstream,
    call({ body, headers }, options) {
      const keyed = isField && body[field] === undefined ? { ...body, [field]: key() } : body;
      return upstream.call({ body: keyed, headers: { "x-session-id": key(), ...headers } }, options);
    },
  };
}

/** For a server that needs the limit on output under its older name. A request that has none gets `defaultLimit`. */
export function withMaxTokens(upstream: Upstream, defaultLimit: number): Upstream {
  return {
    api: upstream.api,
    call(request, options) {
      const { max_completion_tokens: limit = defaultLimit, ...body } = request.body;
      return upstream.call({ ...request, body: { max_tokens: limit, ...body } }, options);
    },
  };
}
