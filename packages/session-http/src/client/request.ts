import { codeOf } from "@fairlead/internals";
import { isErrorCode, SessionHttpError, type SessionHttpErrorCode } from "../errors.ts";

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 3000;
/** The error code for a response that did not come from the handler, such as a proxy's. */
const CODE_OF_STATUS: Record<number, SessionHttpErrorCode> = {
  401: "unauthenticated",
  403: "forbidden",
  404: "not_found",
  408: "unavailable",
  413: "too_large",
  429: "queue_full",
  500: "internal",
  501: "internal",
};

export interface ClientOptions {
  /** Where the handler is mounted. In a browser it may be a path. */
  url: string;
  /** Sent as `Authorization: Bearer`. */
  token?: string;
  /** For other credentials, or to call a handler directly. */
  fetch?(this: void, request: Request): Promise<Response>;
  /** How long a call is repeated while the server cannot be reached. Default 30 s. */
  retryMs?: number;
  /** A stream that has brought nothing for this long, not even a heartbeat, is made anew. Default 45 s. */
  silenceMs?: number;
}

export type Query = Record<string, string | number | undefined>;

/** The failures of requests that are known to have had no effect. */
const notBegun = new WeakSet<Error>();

export interface RequestOptions {
  /** Default: POST with a body, and GET without. */
  method?: string;
  query?: Query;
  body?: object;
  signal?: AbortSignal;
}

/** Gives a response that succeeded. */
export async function request(
  client: ClientOptions,
  path: string,
  { query = {}, body, method = body ? "POST" : "GET", signal }: RequestOptions,
): Promise<Response> {
  const { url, token, fetch: send = fetch } = client;
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${encodeURIComponent(String(value).toWellFormed())}`,
  );
  const outgoing = new Request(`${url.replace(/\/+$/, "")}${path}${pairs.length > 0 ? `?${pairs.join("&")}` : ""}`, {
    headers: {
      ...(token !== undefined && { authorization: `Bearer ${token}` }),
      ...(body && { "content-type": "application/json" }),
    },
    method,
    ...(body && { body: JSON.stringify(body) }),
    signal,
  });
  const response = await send(outgoing).catch((cause: unknown) => {
    signal?.throwIfAborted();
    const error = new SessionHttpError("unavailable", "The server cannot be reached", { cause });
    if (codeOf((cause as Error | undefined)?.cause) === "ECONNREFUSED") notBegun.add(error);
    throw error;
  });
  if (response.ok && /^text\/html/i.test(response.headers.get("content-type") ?? "")) {
    await response.body?.cancel();
    throw new SessionHttpError("invalid_option", `The server answered with a web page: is the handler at "${url}"?`);
  }
  if (response.ok) return response;
  const reply = (await response.json().catch(() => undefined)) as { error?: Record<string, unknown> } | undefined;
  const { code, message } = reply?.error ?? {};
  if (isErrorCode(code)) {
    const error = new SessionHttpError(code, String(message));
    if (response.headers.has("retry-after")) notBegun.add(error);
    throw error;
  }
  const guess = CODE_OF_STATUS[response.status] ?? (response.status > 501 ? "unavailable" : "invalid_option");
  throw new SessionHttpError(guess, `The server answered with the status ${response.status}`);
}

/** With `isSafe` false, it repeats only an attempt that is known to have had no effect. `isRepeat` says that one may have. */
export async function retrying<Result>(
  { retryMs = 30_000 }: ClientOptions,
  attempt: (isRepeat: boolean) => Promise<Result>,
  { signal, isSafe }: { signal: AbortSignal | undefined; isSafe: boolean },
): Promise<Result> {
  const deadline = Date.now() + retryMs;
  let isRepeat = false;
  for (let failures = 0; ; failures++) {
    try {
      return await attempt(isRepeat);
    } catch (error) {
      if (!(error instanceof SessionHttpError && error.code === "unavailable") || Date.now() >= deadline) throw error;
      isRepeat ||= !notBegun.has(error);
      if (isRepeat && !isSafe) throw error;
    }
    await backOff(failures, signal);
  }
}

/** The wait is partly random, so that the clients of a restarted server do not all come back at once. */
export function backOff(failures: number, signal: AbortSignal | undefined): Promise<void> {
  const delayMs = Math.min(FIRST_DELAY_MS * 2 ** failures, LONGEST_DELAY_MS) * (0.5 + Math.random() / 2);
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, delayMs);
    signal?.addEventListener("abort", abort, { once: true });
  });
}
