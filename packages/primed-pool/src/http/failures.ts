import { messageOf } from "@fairlead/internals";
import { statusOfReported } from "@fairlead/llm-sse-bridge/providers";
import { z } from "zod";
import { DecisionError, statusError } from "../errors.ts";

/** What both SDKs' errors have when the server answered. */
const httpFailure = z.object({
  status: z.int(),
  headers: z.custom<Headers>().optional(),
  error: z.unknown().optional(),
});

/** With these, no connection was made. */
const NEVER_CONNECTED =
  /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ERR_SSL_WRONG_VERSION_NUMBER)$|^ERR_PROXY|CERT|UNABLE_TO_VERIFY/;
const MAX_MESSAGE_LENGTH = 1000;

export function sdkError(cause: unknown): DecisionError {
  const answered = httpFailure.safeParse(cause).data;
  if (answered) {
    if (answered.status >= 300 && answered.status < 400) {
      return statusError(answered.status, `The provider redirects (${answered.status}); correct the base URL.`);
    }
    const message = messageOf(cause).slice(0, MAX_MESSAGE_LENGTH);
    return statusError(answered.status, message, { cause, body: answered.error, headers: answered.headers });
  }
  let root = cause;
  for (let depth = 0; depth < 8 && root instanceof Error && root.cause; depth++) root = root.cause;
  if (root instanceof DecisionError) return root;
  const code = z.object({ code: z.string() }).safeParse(root).data?.code ?? "";
  const details = NEVER_CONNECTED.test(code) ? ({ dispatch: "not_dispatched" } as const) : { settled: false };
  const message = `The request to the provider failed: ${messageOf(root) || code}`;
  return new DecisionError("transport", message, { cause, retryable: true, ...details });
}

const gatewayFailure = z.looseObject({ message: z.string() });

/** Gateways send status 200 early, and then the provider's error as the body. */
export function refuseErrorBody(body: unknown): void {
  if (typeof body !== "object" || body === null || !("error" in body) || !body.error) return;
  const failure = gatewayFailure.safeParse(body.error).data;
  if (!failure) return;
  const message = failure.message.slice(0, MAX_MESSAGE_LENGTH);
  const status = statusOfReported(failure);
  // An error with no known status counts as a 502, as it does in the bridge.
  throw statusError(status ?? 502, message, { body: body.error });
}
