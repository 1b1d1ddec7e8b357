import { attempt, isPlain } from "@fairlead/internals";
import type { JsonObject, ModelResponse, Upstream } from "@fairlead/llm-sse-bridge";
import { describeApi, errorDetail, statusOfReported, stoppedAtLimit } from "@fairlead/llm-sse-bridge/providers";
import { DecisionError, statusError } from "../errors.ts";
import { PRIMER_REQUEST } from "../replies.ts";
import type { Answer, Branch, LimitWindow, PrimedSession, RuntimeHost, Turn } from "../runtime.ts";
import { unanswered } from "./upstreams.ts";

const MAX_MESSAGE_LENGTH = 1000;

export interface HttpApi {
  /** `isPrimer` asks for as little output as the API allows. */
  body(turn: Turn, isPrimer: boolean): JsonObject;
  read(reply: unknown): Answer;
  windows(headers: ModelResponse["headers"]): LimitWindow[];
}

/** Every request carries the whole prefix, so there is no state to branch or release. */
export function httpSession(host: RuntimeHost, upstream: Upstream, api: HttpApi): PrimedSession {
  const { outputFields } = describeApi(upstream.api);
  async function exchange(turn: Turn, signal: AbortSignal, isPrimer: boolean): Promise<Answer> {
    const body = api.body(turn, isPrimer);
    const { status, headers, text } = await send(upstream, body, signal);
    if (status >= 300) {
      // A model that reasons may use up the primer's few tokens, which Chat Completions can treat as an error.
      if (isPrimer && status === 400 && text.includes("output limit was reached")) return exchange(turn, signal, false);
      throw refusal(text, status, headers);
    }
    const windows = api.windows(headers);
    if (windows.length > 0) host.reportLimits({ windows });
    const reply = attempt((): unknown => JSON.parse(text));
    if (reply === undefined && headers["content-type"]?.includes("json")) {
      throw new DecisionError("transport", "The provider's reply is JSON that is not whole.", { retryable: true });
    }
    // Gateways send status 200 early, and then the provider's error as the body.
    if (isPlain(reply) && isPlain(reply.error) && reply.error.message) throw refusal(text);
    const answer = api.read(reply);
    const limit = outputFields.map((field) => body[field]).find(Boolean);
    if (answer.incomplete || !stoppedAtLimit(answer.tokens?.output ?? 0, Number(limit))) return answer;
    return { ...answer, incomplete: "the model stopped at its limit of output tokens" };
  }
  const branch: Branch = { run: (turn, signal) => exchange(turn, signal, false), discard() {} };
  return {
    warm: async (signal) => (await exchange({ text: PRIMER_REQUEST }, signal, true)).tokens,
    branch: async () => branch,
    release: async () => {},
  };
}

async function send(
  upstream: Upstream,
  body: JsonObject,
  signal: AbortSignal,
): Promise<Omit<ModelResponse, "body"> & { text: string }> {
  try {
    const { body: pieces, ...head } = await upstream.call({ body }, { signal });
    return { ...head, text: (await Array.fromAsync(pieces)).join("").replace(/^\uFEFF/, "") };
  } catch (thrown) {
    throw unanswered(thrown);
  }
}

/** An error that came with no status of its own, and implies none, counts as a 502, as it does in the bridge. */
function refusal(text: string, status?: number, headers?: ModelResponse["headers"]): DecisionError {
  const body = errorDetail(text);
  const said = typeof body.message === "string" ? body.message : text;
  const message = `${status ?? ""} ${said}`.trim().slice(0, MAX_MESSAGE_LENGTH);
  return statusError(status ?? statusOfReported(body) ?? 502, message, { body, headers });
}

/** Reads the `limit`, `remaining` and `reset` headers of each window that has them. */
export function headerWindows(
  ids: readonly string[],
  header: (id: string, field: string) => string | undefined,
  parseReset: (text: string) => number,
): LimitWindow[] {
  return ids.flatMap((id) => {
    const limit = Number(header(id, "limit"));
    const remaining = limit > 0 ? Number.parseFloat(header(id, "remaining") ?? "") : Number.NaN;
    if (Number.isNaN(remaining)) return [];
    return {
      id,
      usedPercent: (100 * (limit - remaining)) / limit,
      resetsAt: parseReset(header(id, "reset") ?? "") || undefined,
    };
  });
}
