import { z } from "zod";
import { DecisionError, messageOf, statusError } from "../errors.ts";

/** What both SDKs' errors have when the server answered. */
const httpFailure = z.object({
  status: z.int(),
  headers: z.custom<Headers>().optional(),
  code: z.unknown().optional(),
});

/** With these, no connection was made. */
const NEVER_CONNECTED = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"]);
const MAX_MESSAGE_LENGTH = 1000;

export function sdkError(cause: unknown): DecisionError {
  const answered = httpFailure.safeParse(cause).data;
  if (answered) {
    const message = messageOf(cause).slice(0, MAX_MESSAGE_LENGTH);
    // An empty balance is sent as a 429 too, but no wait lifts it.
    if (answered.code === "insufficient_quota") return new DecisionError("auth", message, { cause });
    return statusError(answered.status, message, { cause, resetsAt: retryAt(answered.headers) });
  }
  let root = cause;
  for (let depth = 0; depth < 8 && root instanceof Error && root.cause; depth++) root = root.cause;
  const code = z.object({ code: z.string() }).safeParse(root).data?.code ?? "";
  const details = NEVER_CONNECTED.has(code) ? ({ dispatch: "not_dispatched" } as const) : { settled: false };
  const message = `The request to the provider failed: ${messageOf(root) || code}`;
  return new DecisionError("transport", message, { cause, retryable: true, ...details });
}

function retryAt(headers: Headers | undefined): number | undefined {
  const ms = Number.parseFloat(headers?.get("retry-after-ms") ?? "");
  if (ms >= 0) return Date.now() + ms;
  const after = headers?.get("retry-after");
  if (!after) return undefined;
  const time = Number.isNaN(Number(after)) ? Date.parse(after) : Date.now() + Number(after) * 1000;
  return Number.isFinite(time) ? time : undefined;
}
