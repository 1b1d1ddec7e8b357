// A request of the Responses API may approve a call of a hosted tool. The provider makes that call each time that it gets
// the approval without the call's result, as it does from a client that has lost the reply and asks again.
import { asObjects, asText, type JsonObject } from "../json.ts";
import { itemsOf, withItems } from "../request-repairs/nodes.ts";
import type { Upstream } from "../upstream.ts";
import { observedCall } from "../upstreams/observe.ts";

const OUTCOME_UNKNOWN =
  "outcome unknown: this call was approved, but the reply that held its result was lost. It may have had all, some or none of its effect. Check before you repeat it.";
const LAPSED = "This approval has lapsed, so the call is not made now. Ask again if it is still wanted.";

/** The approvals that the provider has had, by their ids. Each has the id of its result's item, or "" while there is none. */
export interface SentApprovals {
  get(id: string): string | undefined;
  /** Whether one that the provider has not had may still be sent. */
  isCurrent(id: string): boolean;
  /** Resolves once that is durable. `undefined` forgets them. */
  set(results: Record<string, string | undefined>): Promise<void>;
}

/**
 * Sends each approval once. In a later request that lacks its result, it becomes a refusal that says "outcome unknown".
 * One that is no longer current becomes a refusal too.
 */
export function withApprovalsOnce(upstream: Upstream, sent: SentApprovals): Upstream {
  const { api } = upstream;
  if (api !== "openai-responses") return upstream;
  return {
    api,
    countTokens: upstream.countTokens?.bind(upstream),
    async call(request, options) {
      const items = itemsOf(api, request.body);
      const approvals = items.filter(({ type, approve }) => type === "mcp_approval_response" && approve === true);
      if (approvals.length === 0) return upstream.call(request, options);

      // A result is in the request in full, or as a reference to its item.
      const [results, ids] = [resultsIn(items), new Set(items.map(({ id }) => id))];
      const open = approvals.filter((item) => !results[idOf(item)] && !ids.has(sent.get(idOf(item)) ?? ""));
      const isSent = (id: string): boolean => sent.get(id) !== undefined;
      const fresh = open.map(idOf).filter((id) => !isSent(id) && sent.isCurrent(id));
      const shown = items.map((item) =>
        open.includes(item) && !fresh.includes(idOf(item))
          ? { ...item, approve: false, reason: isSent(idOf(item)) ? OUTCOME_UNKNOWN : LAPSED }
          : item,
      );
      const view = { ...request, body: withItems(api, request.body, shown) };
      if (fresh.length === 0) return upstream.call(view, options);

      const mark = (value: string | undefined): Promise<void> =>
        sent.set(Object.fromEntries(fresh.map((id) => [id, value])));
      await mark("");
      const response = await observedCall(upstream, view, options?.signal, {
        onReply: ({ native }) => sent.set(resultsIn(asObjects(native.output))),
      });
      // A stream gets its status before any work is done. A whole reply may be refused after the call was made.
      if (request.body.stream === true && response.status >= 400 && response.status < 500) await mark(undefined);
      return response;
    },
  };
}

function idOf(item: JsonObject): string {
  return asText(item.approval_request_id);
}

function resultsIn(items: readonly JsonObject[]): Record<string, string> {
  const calls = items.filter((item) => item.type === "mcp_call" && idOf(item));
  return Object.fromEntries(calls.map((call) => [idOf(call), asText(call.id)]));
}
