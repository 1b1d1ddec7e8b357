// An API client writes the whole conversation as JSON for each call, and the endpoint in the same process parses it
// again. In a long session that is most of what a turn costs, so an adapter may hand the conversation over as it is.
import { jsonAround } from "@fairlead/internals";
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

/** A request's text up to the last item of its longest list. `opening` is the part before the first item. */
interface Prefix {
  text: string;
  opening: string;
  field: string;
  items: unknown[];
}

/** For a client that cannot be kept from writing it all: this `fetch` parses only what a request adds to the one before. */
export function fetchOfAdditions(upstream: Upstream): typeof fetch {
  let last: (Prefix & { url: unknown }) | undefined;
  return (url, init) => {
    const text = typeof init?.body === "string" ? init.body : "";
    const next = text[last?.text.length ?? 0];
    // On a long text, this comparison is many times faster than `startsWith`.
    const isLonger = (next === "," || next === "]") && text.slice(0, last?.text.length) === last?.text;
    const known = isLonger && last?.url === url ? last : undefined;
    const call: Upstream["call"] = (request, options) => {
      const added = known && (request.body[known.field] as unknown[]);
      const body = added ? { ...request.body, [known.field]: [...known.items, ...added] } : request.body;
      const prefix = prefixOf(text, body);
      last = prefix && { ...prefix, url };
      return upstream.call({ ...request, body }, options);
    };
    const rest = known && { ...init, body: known.opening + text.slice(known.text.length + (next === "," ? 1 : 0)) };
    return bridgeFetch({ upstream: { ...upstream, call } })(url, rest ?? init);
  };
}

/** Undefined unless the text around the list is just what `JSON.stringify` writes. */
function prefixOf(text: string, body: Readonly<JsonObject>): Prefix | undefined {
  const fields = Object.entries(body);
  const lengths = fields.map(([, value]) => (Array.isArray(value) ? value.length : 0));
  const at = lengths.indexOf(Math.max(1, ...lengths));
  const [field, items] = fields[at] ?? [];
  if (field === undefined) return undefined;
  const { opening, closing } = jsonAround(body, field);
  if (!text.startsWith(opening) || !text.endsWith(closing)) return undefined;
  return { text: text.slice(0, -closing.length), opening, field, items: items as unknown[] };
}
