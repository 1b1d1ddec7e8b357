import { DIALECTS } from "../apis/dialects.ts";
import { JSON_TYPE, responseHeaders, SSE_TYPE } from "../apis/http-shape.ts";
import { httpFailure, looksLikeHtml, reportedFailure } from "../apis/provider-errors.ts";
import { BridgeError, oneLine } from "../errors.ts";
import { type JsonObject, parseObject, writeExactly } from "../json.ts";
import type { Api, ModelRequest, ModelResponse, ResponseBody, Upstream } from "../upstream.ts";
import { outputLimitOf } from "../upstreams/estimates.ts";
import { peek, readText } from "./body-text.ts";
import { CheckedStream } from "./checked-stream.ts";
import { StreamReader } from "./stream-reader.ts";

/** A body that has been read to its end: a reply, or the provider's refusal. */
export class WholeBody implements Iterable<string> {
  readonly text: string;
  readonly outcome: JsonObject | BridgeError;

  constructor(text: string, outcome: JsonObject | BridgeError) {
    this.text = text;
    this.outcome = outcome;
  }

  *[Symbol.iterator](): Generator<string, void> {
    yield this.text;
  }
}

export interface CheckedResponse extends ModelResponse {
  readonly body: WholeBody | CheckedStream;
}

/** Calls an upstream and gives its answer repaired, in the form that the request asked for: a stream or JSON. */
export async function checkedCall(
  upstream: Upstream,
  request: ModelRequest,
  signal: AbortSignal | undefined,
): Promise<CheckedResponse> {
  return check(upstream.api, request, await upstream.call(request, { signal }), signal);
}

export async function check(
  api: Api,
  request: ModelRequest,
  response: ModelResponse,
  signal: AbortSignal | undefined,
): Promise<CheckedResponse> {
  let { body } = response;
  if (body instanceof WholeBody || body instanceof CheckedStream) return response as CheckedResponse;
  // A host's own upstream may pass on all of a provider's headers, with cookies and a length that no longer holds.
  const headers = responseHeaders(response.headers);
  if (response.status >= 300) {
    const text = await readText(body);
    return { ...response, headers, body: new WholeBody(text, httpFailure(response, text)) };
  }
  const answer = (type: string, checked: WholeBody | CheckedStream): CheckedResponse => ({
    ...response,
    headers: headers["content-type"]?.startsWith(type) ? headers : { ...headers, "content-type": type },
    body: checked,
  });

  const limit = outputLimitOf(api, request.body);
  if (request.body.stream !== true) {
    const text = await readText(body);
    return answer(JSON_TYPE, isSse(text) ? assemble(api, text, limit) : readWhole(api, text, limit, response));
  }
  if (!response.headers["content-type"]?.startsWith(SSE_TYPE)) body = await asStream(api, limit, response);
  return answer(SSE_TYPE, new CheckedStream(api, body, limit, signal));
}

/** Servers mislabel streams, and some ignore `stream` altogether. */
async function asStream(api: Api, outputLimit: number, response: ModelResponse): Promise<ResponseBody> {
  const { start, body } = await peek(response.body);
  if (/^[deir:]/.test(start)) return body;
  const { outcome } = readWhole(api, await readText(body), outputLimit, response);
  return [DIALECTS[api].render(outcome as JsonObject, (text) => [text]).join("")];
}

function isSse(text: string): boolean {
  return /^\s*(?:data|event|id|retry|):/.test(text);
}

function assemble(api: Api, text: string, outputLimit: number): WholeBody {
  const reader = new StreamReader(api, { generated() {}, hidesUsage: false }, outputLimit);
  reader.feed(text);
  const { native } = reader.finish();
  return new WholeBody(writeExactly(native), native);
}

function readWhole(api: Api, text: string, outputLimit: number, { url = "The provider" }: ModelResponse): WholeBody {
  const native = parseObject(text);
  if (!native) {
    if (/^\s*(?:\{|$)/.test(text)) {
      throw new BridgeError("truncated", `${url} answered with JSON that is not whole; try again`, { retryable: true });
    }
    const what = looksLikeHtml(text) ? "an HTML page" : `"${oneLine(text, 80)}"`;
    throw new BridgeError("invalid_response", `${url} answered with ${what} instead of JSON; check the base URL`);
  }
  const failure = reportedFailure(native);
  if (failure) throw failure;
  return new WholeBody(DIALECTS[api].mend(native, outputLimit) ? writeExactly(native) : text, native);
}
