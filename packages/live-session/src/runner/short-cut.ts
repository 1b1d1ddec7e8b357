// An API client writes the whole conversation as JSON for each call, and the endpoint in the same process parses it
// again. In a long session that is most of what a turn costs, so an adapter may hand the conversation over as it is.
import { bridgeFetch, type JsonObject, type Upstream } from "@fairlead/llm-sse-bridge";

const upstreams = new WeakMap<typeof fetch, Upstream>();

export function offerShortCut(endpointFetch: typeof fetch, upstream: Upstream): void {
  upstreams.set(endpointFetch, upstream);
}

/**
 * A `fetch` like the endpoint's, which puts `fields` in place of those that the client sends.
 * Undefined if someone has wrapped the endpoint's `fetch`, since their code must see the whole request.
 */
export function fetchWithFields(endpointFetch: typeof fetch, fields: JsonObject): typeof fetch | undefined {
  const upstream = upstreams.get(endpointFetch);
  if (!upstream) return undefined;
  const call: Upstream["call"] = (request, options) =>
    upstream.call({ ...request, body: { ...request.body, ...fields } }, options);
  return bridgeFetch({ upstream: { api: upstream.api, call } });
}
