import type { IncomingMessage, ServerResponse } from "node:http";
import { isSameSecret, MAX_TIMER_MS } from "@fairlead/internals";
import { DIALECTS } from "../apis/dialects.ts";
import { checkApi, requestHeaders } from "../apis/http-shape.ts";
import { BridgeError, checkLimit, toBridgeError } from "../errors.ts";
import { DEFAULT_MAX_BODY_BYTES, requestTooLarge } from "../request-checks.ts";
import { type Answer, answer, type EndpointOptions, refusal } from "./answer.ts";
import { serveOnLoopback } from "./listen.ts";
import { modelList, type Route, routeOf } from "./routes.ts";

export interface BridgeOptions extends EndpointOptions {
  /** On 127.0.0.1. Default: any that is free. */
  port?: number | undefined;
  /**
   * How often a waiting client is sent a heartbeat. Default 15 s. It keeps `fetch` from giving up on a silent model
   * after 300 s. Before the provider's status it is `102 Processing`, and only for `fetch` clients: Python's
   * `http.client` would take that for the final status.
   */
  heartbeatMs?: number | undefined;
  /** Further request headers, in lower case, that `upstream` is to see. `httpUpstream` does not send them on. */
  readsHeaders?: readonly string[] | undefined;
}

export interface Bridge extends AsyncDisposable {
  /** The origin. */
  readonly url: string;
  /** For the API's official SDK. */
  readonly baseUrl: string;
  /** The client's API key. */
  readonly token: string;
  /** Aborts the calls in flight and stops listening. */
  close(): Promise<void>;
}

/** Serves an upstream on loopback, to clients that have the token. */
export async function startBridge(options: BridgeOptions): Promise<Bridge> {
  const { upstream, port = 0, maxBodyBytes = DEFAULT_MAX_BODY_BYTES, heartbeatMs = 15_000 } = options;
  const { api } = upstream;
  checkApi(api);
  checkLimit("maxBodyBytes", maxBodyBytes);
  checkLimit("heartbeatMs", heartbeatMs);
  const token = `fairlead-${process.getBuiltinModule("node:crypto").randomBytes(24).toString("hex")}`;
  const { base } = DIALECTS[api].http;
  const calls = new Map<ServerResponse, AbortController>();

  const isToken = (given: unknown): boolean => typeof given === "string" && isSameSecret(given, token);

  function admit({ method = "", url = "", headers }: IncomingMessage): Route {
    if (!isToken(headers.authorization?.replace(/^bearer +/i, "")) && !isToken(headers["x-api-key"])) {
      throw new BridgeError("invalid_token", "Wrong or missing key; give the bridge's token as the API key");
    }
    const [path = ""] = url.split("?", 1);
    const route = routeOf(options, method, path);
    if (Number(headers["content-length"]) > maxBodyBytes) throw requestTooLarge(maxBodyBytes);
    return route;
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    let text: string;
    let route: Route;
    try {
      route = admit(request);
      if (route === "models") return await send(response, modelList(api, options.models));
      text = await readBody(request, maxBodyBytes);
    } catch (thrown) {
      return send(response, refusal(api, toBridgeError(thrown)));
    }
    const call = new AbortController();
    calls.set(response, call);
    response.on("close", () => {
      calls.delete(response);
      if (!response.writableEnded) call.abort();
    });
    await send(
      response,
      await answer(upstream, route, text, requestHeaders(request.headers, options.readsHeaders), call.signal),
    );
  }

  const { url, stop } = await serveOnLoopback(port, serve);
  const heartbeat = setInterval(
    () => calls.forEach((_, response) => beat(response)),
    Math.min(heartbeatMs, MAX_TIMER_MS),
  );
  heartbeat.unref();

  let closed: Promise<void> | undefined;
  function close(): Promise<void> {
    clearInterval(heartbeat);
    closed ??= stop();
    for (const call of calls.values()) call.abort();
    return closed;
  }
  return { url, baseUrl: url + base, token, close, [Symbol.asyncDispose]: close };
}

/** Node's `fetch` gives up after 300 s without headers, or without a byte of the body. */
function beat(response: ServerResponse): void {
  if (response.writableEnded || response.writableNeedDrain) return;
  if (response.headersSent) response.write(": ping\n");
  // Only `fetch` sends this header. Python's http.client would take an interim status for the final one.
  else if (response.req.headers["sec-fetch-mode"]) response.writeProcessing();
}

function readBody(request: IncomingMessage, maxBytes: number): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    request
      .on("data", (chunk: Buffer) => {
        const wasWithinLimit = bytes <= maxBytes;
        bytes += chunk.length;
        if (bytes <= maxBytes) chunks.push(chunk);
        else if (wasWithinLimit) {
          chunks.length = 0;
          reject(requestTooLarge(maxBytes));
        }
      })
      .on("end", () => resolve(Buffer.concat(chunks.splice(0)).toString()))
      .on("error", reject);
  });
}

async function send(response: ServerResponse, { status, headers, body }: Answer): Promise<void> {
  if (typeof body === "string") {
    response
      .writeHead(statusFor(response.req, status, headers), { ...headers, "content-length": Buffer.byteLength(body) })
      .end(body);
    return;
  }
  response.writeHead(status, { ...headers, "cache-control": "no-cache" });
  // The headers share a packet with the first events if those are at hand, and do not wait for them if not.
  const flush = setImmediate(() => response.flushHeaders());
  for await (const text of body) {
    clearImmediate(flush);
    if (!response.write(text) && !response.destroyed) await drained(response);
    if (response.destroyed) return;
  }
  clearImmediate(flush);
  response.end();
}

/** Codex ignores `x-should-retry`, and retries these statuses five times. It shows a 400's message and stops. */
function statusFor({ headers: asked }: IncomingMessage, status: number, headers: Answer["headers"]): number {
  const isFinal = headers["x-should-retry"] === "false" && [402, 403, 413].includes(status);
  return isFinal && /^codex/i.test(String(asked.originator ?? asked["user-agent"])) ? 400 : status;
}

function drained(response: ServerResponse): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      response.off("drain", done).off("close", done);
      resolve();
    };
    response.on("drain", done).on("close", done);
  });
}
