import type { AgentOptions, ClientRequest, IncomingMessage } from "node:http";
import { MAX_TIMER_MS, proxyOptions, secretsAmong } from "@fairlead/internals";
import { DIALECTS, describeApi } from "../apis/dialects.ts";
import { checkApi, JSON_TYPE, requestHeaders, responseHeaders } from "../apis/http-shape.ts";
import { BridgeError, checkLimit, oneLine } from "../errors.ts";
import { MAX_REPLY_CHARS } from "../relay/body-text.ts";
import type { Api, ModelResponse, Upstream } from "../upstream.ts";
import { type HostedTools, refuseHostedTools } from "./hosted-tools.ts";
import { HttpBody } from "./http-body.ts";
import { networkFailure } from "./network-errors.ts";
import { Redactor } from "./redactor.ts";
import { encodeRequest, lengthOfPieces } from "./request-bytes.ts";

export interface HttpUpstreamOptions {
  api: Api;
  /** As the API's official SDK takes it: with `/v1` for OpenAI, without for Anthropic. Default: theirs. */
  baseUrl?: string | undefined;
  /**
   * Leave it out for a server that needs none. If a response repeats it, the client sees `[redacted]`. A key under 16
   * characters is masked only in errors, and one under 4 not at all.
   */
  apiKey?: string | undefined;
  /**
   * Sent with every request, in place of any of the same name. Values of those that are named like credentials are
   * masked too.
   */
  headers?: Record<string, string> | undefined;
  /** Default: none. */
  hostedTools?: HostedTools | undefined;
  /**
   * How long the provider may be silent. Default 30 minutes. For a stream the default starts at 5, and doubles each time
   * that it runs out, so that a hang ends early and a slow model still gets its time.
   */
  idleTimeoutMs?: number | undefined;
  /** The longest whole reply, or line of a stream. Default 32 MiB. */
  maxReplyBytes?: number | undefined;
}

const [FIRST_SILENCE_MS, LONGEST_SILENCE_MS] = [5 * 60_000, 30 * 60_000];
const FREE_SOCKET_MS = 30_000;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;

/**
 * A provider, over HTTP. It adds the key, follows no redirect and never retries. Idle connections hold no process open.
 * It honours `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, except for loopback.
 *
 * The provider gets only those of the client's headers that choose features, route to a cache or say what a request is.
 * The client gets only the provider's content type, request ids, and headers about retries and rate limits.
 */
export function httpUpstream(options: HttpUpstreamOptions): Upstream {
  const { api, hostedTools, idleTimeoutMs = LONGEST_SILENCE_MS, maxReplyBytes = MAX_REPLY_CHARS } = options;
  checkApi(api);
  checkLimit("idleTimeoutMs", idleTimeoutMs);
  checkLimit("maxReplyBytes", maxReplyBytes);
  const url = endpointUrl(api, options.baseUrl);
  const shownUrl = url.origin + url.pathname;
  const ownHeaders = hostHeaders(options);
  const client = process.getBuiltinModule(
    url.protocol === "https:" ? "node:https" : "node:http",
  ) as typeof import("node:http");
  const { protocol, hostname, port, auth } = process.getBuiltinModule("node:url").urlToHttpOptions(url);
  const agent = new client.Agent(agentOptions(url, idleTimeoutMs));
  const redactor = new Redactor([
    ...(auth ? [Buffer.from(auth).toString("base64"), decodeURIComponent(url.password || url.username)] : []),
    ...secretsAmong([...Object.entries(ownHeaders), ...url.searchParams]),
  ]);
  let hasAnswered = false;
  let streamSilenceMs = options.idleTimeoutMs ?? FIRST_SILENCE_MS;

  function answer(response: IncomingMessage, isStreamed: boolean, failure: (cause: unknown) => unknown): ModelResponse {
    const status = response.statusCode ?? 502;
    if (status < 200 || status > 599 || (status >= 300 && status < 400)) {
      response.destroy();
      const target = oneLine(redactor.error(response.headers.location ?? "another address"), 200);
      const message = `${shownUrl} answered ${status}, pointing to ${target}; the key is not sent on, so correct the base URL`;
      throw new BridgeError("redirected", message, { cause: { status } });
    }
    const headers = responseHeaders(response.headers);
    for (const [name, value] of Object.entries(headers)) {
      headers[name] = status < 300 ? redactor.reply(value, false) : redactor.error(value);
    }
    const byLine = status < 300 && isStreamed;
    const redact = (text: string): string => (status < 300 ? redactor.reply(text, byLine) : redactor.error(text));
    return {
      status,
      headers,
      url: shownUrl,
      body: new HttpBody(response, { byLine, maxBytes: maxReplyBytes, redact, failure }),
    };
  }

  const postTo =
    ({ pathname, search }: URL): Upstream["call"] =>
    (request, { signal } = {}) =>
      new Promise((resolve, reject) => {
        signal?.throwIfAborted();
        refuseHostedTools(api, request.body, hostedTools);
        const pieces = encodeRequest(api, request.body);
        const headers = mergeHeaders(api, requestHeaders(request.headers), ownHeaders);
        headers["content-length"] = String(lengthOfPieces(pieces));
        const silenceMs = request.body.stream === true ? streamSilenceMs : idleTimeoutMs;
        const outgoing: ClientRequest = client.request({
          method: "POST",
          protocol,
          hostname,
          port,
          path: pathname + search,
          auth,
          agent,
          headers,
          timeout: Math.min(silenceMs, MAX_TIMER_MS),
        });
        let timedOut: BridgeError | undefined;
        const failure = (cause: unknown): unknown =>
          signal?.aborted ? signal.reason : (timedOut ?? networkFailure(cause, url, hasAnswered));
        const abort = (): void => void outgoing.destroy();
        signal?.addEventListener("abort", abort);
        outgoing
          .on("close", () => signal?.removeEventListener("abort", abort))
          .on("error", (cause) => reject(failure(cause)))
          .on("timeout", () => {
            if (request.body.stream === true) streamSilenceMs = Math.min(2 * silenceMs, idleTimeoutMs);
            const message = `${url.host} was silent for ${silenceMs} ms; try again, or raise idleTimeoutMs`;
            timedOut = new BridgeError("timeout", message, { retryable: true });
            outgoing.destroy(timedOut);
          })
          .on("response", (response) => {
            hasAnswered = true;
            // llama.cpp offers keep-alive but closes the connection after a stream, which could cut the next request.
            if (response.headers.server === "llama.cpp") outgoing.shouldKeepAlive = false;
            try {
              resolve(answer(response, request.body.stream === true, failure));
            } catch (error) {
              reject(error);
            }
          });
        for (const piece of pieces) outgoing.write(piece);
        outgoing.end();
      });

  const { countRoute } = DIALECTS[api].http;
  return {
    api,
    call: postTo(url),
    countTokens: countRoute ? postTo(endpointUrl(api, options.baseUrl, countRoute)) : undefined,
  };
}

function endpointUrl(api: Api, baseUrl: string | undefined, route = DIALECTS[api].http.route): URL {
  const official = describeApi(api).baseUrl;
  const url = URL.parse(baseUrl ?? official);
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new BridgeError("invalid_option", `The base URL must start with http:// or https://, such as ${official}`);
  }
  url.pathname = url.pathname.replace(/\/+$/, "") + route;
  return url;
}

function hostHeaders({ api, apiKey, headers = {} }: HttpUpstreamOptions): Record<string, string> {
  const own: Record<string, string> = { "content-type": JSON_TYPE, "user-agent": "fairlead-llm-sse-bridge" };
  const key = apiKey?.trim();
  if (key) Object.assign(own, DIALECTS[api].http.keyHeaders(key));
  for (const [name, value] of Object.entries(headers)) own[name.toLowerCase()] = value;
  for (const [name, value] of Object.entries(own)) {
    if (HEADER_NAME.test(name) && HEADER_VALUE.test(value)) continue;
    const message = `The header "${oneLine(name, 40)}" holds a character that HTTP forbids; check the key and headers`;
    throw new BridgeError("invalid_option", message);
  }
  return own;
}

function mergeHeaders(api: Api, headers: Record<string, string>, own: Record<string, string>): Record<string, string> {
  for (const [name, value] of Object.entries(headers)) {
    if (!HEADER_VALUE.test(value)) throw new BridgeError("invalid_request", `The header "${name}" is not valid`);
  }
  // A list of features, to which host and client may both add.
  const betas = [own["anthropic-beta"], headers["anthropic-beta"]].filter(Boolean).join(",");
  return { ...DIALECTS[api].http.defaultHeaders, ...headers, ...own, ...(betas && { "anthropic-beta": betas }) };
}

function agentOptions(url: URL, idleTimeoutMs: number): AgentOptions {
  // Node applies a request's timeout to a reused socket only if it differs from the agent's.
  const timeout = idleTimeoutMs === FREE_SOCKET_MS ? FREE_SOCKET_MS - 1 : FREE_SOCKET_MS;
  return { keepAlive: true, timeout, ...proxyOptions(url) };
}
