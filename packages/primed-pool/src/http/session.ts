import { stoppedAtLimit } from "@fairlead/llm-sse-bridge/providers";
import { MAX_TIMER_MS } from "../core/options.ts";
import { PRIMER_REQUEST } from "../replies.ts";
import type { Answer, Branch, LimitWindow, RuntimeHost, PrimedSession, Turn } from "../runtime.ts";
import { refuseErrorBody, sdkError } from "./failures.ts";

export interface SdkRequestOptions {
  signal: AbortSignal;
  maxRetries: number;
  timeout: number;
}

export interface HttpApi {
  /** `isPrimer` asks for as little output as the API allows. */
  send(turn: Turn, options: SdkRequestOptions, isPrimer: boolean): Promise<{ data: unknown; response: Response }>;
  /** What `send` asks for, unless it sends a primer. */
  outputLimit: unknown;
  read(reply: unknown): Answer;
  windows(headers: Headers): LimitWindow[];
}

/** Every request carries the whole prefix, so there is no state to branch or release. */
export function httpSession(host: RuntimeHost, api: HttpApi): PrimedSession {
  async function exchange(turn: Turn, signal: AbortSignal, isPrimer: boolean): Promise<Answer> {
    // The deadline and the retries are the pool's, so the SDK's are turned off.
    const options = { signal, maxRetries: 0, timeout: MAX_TIMER_MS };
    const { data, response } = await api.send(turn, options, isPrimer).catch((thrown: unknown) => {
      throw sdkError(thrown);
    });
    const windows = api.windows(response.headers);
    if (windows.length > 0) host.reportLimits({ windows });
    refuseErrorBody(data);
    const answer = api.read(data);
    if (answer.incomplete || !stoppedAtLimit(answer.tokens?.output ?? 0, Number(api.outputLimit))) return answer;
    return { ...answer, incomplete: "the model stopped at its limit of output tokens" };
  }
  const branch: Branch = { run: (turn, signal) => exchange(turn, signal, false), discard() {} };
  return {
    warm: async (signal) => (await exchange({ text: PRIMER_REQUEST }, signal, true)).tokens,
    branch: async () => branch,
    release: async () => {},
  };
}

/** Reads the `limit`, `remaining` and `reset` headers of each window that has them. */
export function headerWindows(
  ids: readonly string[],
  header: (id: string, field: string) => string | null,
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
