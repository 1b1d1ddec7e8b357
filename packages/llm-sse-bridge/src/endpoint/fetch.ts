import { abortable, readRequestBody } from "@fairlead/internals";
import { checkApi, requestHeaders } from "../apis/http-shape.ts";
import { checkLimit, toBridgeError } from "../errors.ts";
import { DEFAULT_MAX_BODY_BYTES, requestTooLarge } from "../request-checks.ts";
import { answer, type EndpointOptions, refusal } from "./answer.ts";
import { modelList, type Route, routeOf } from "./routes.ts";

/** A `fetch` that answers from an upstream, with no port. It accepts any origin and key from whoever has it. */
export function bridgeFetch(options: EndpointOptions): typeof fetch {
  const { upstream, maxBodyBytes = DEFAULT_MAX_BODY_BYTES } = options;
  const { api } = upstream;
  checkApi(api);
  checkLimit("maxBodyBytes", maxBodyBytes);

  return async (input, init = {}) => {
    // SDKs pass a string, which a `Request` would turn into bytes only for them to be turned back.
    const plainBody = !(input instanceof Request) && typeof init.body === "string" ? init.body : undefined;
    const request = plainBody === undefined ? new Request(input, init) : undefined;
    const signal = init.signal ?? (input instanceof Request ? input.signal : undefined);
    signal?.throwIfAborted();
    let text: string;
    let route: Route;
    try {
      const method = (request?.method ?? init.method ?? "GET").toUpperCase();
      const { pathname } = new URL(input instanceof Request ? input.url : input);
      route = routeOf(options, method, pathname, true);
      if (route === "models") {
        const list = modelList(api, options.models);
        return new Response(list.body, list);
      }
      const body = request ? await readRequestBody(request, maxBodyBytes) : plainBody;
      if (body === undefined || isOver(body, maxBodyBytes)) throw requestTooLarge(maxBodyBytes);
      text = body.toString();
    } catch (thrown) {
      const refused = refusal(api, toBridgeError(thrown));
      return new Response(refused.body, refused);
    }

    const call = new AbortController();
    const abort = (): void => call.abort(signal?.reason);
    const release = (): void => signal?.removeEventListener("abort", abort);
    signal?.throwIfAborted();
    signal?.addEventListener("abort", abort, { once: true });
    const headers = requestHeaders(Object.fromEntries(request?.headers ?? new Headers(init.headers)));
    const answered = await abortable(answer(upstream, route, text, headers, call.signal), signal ?? undefined);
    if (typeof answered.body !== "string") return new Response(toStream(answered.body, call, release), answered);
    release();
    return new Response(answered.body, answered);
  };
}

/** A character has three bytes at most, so most texts need no measuring. */
function isOver(body: string | Buffer, maxBytes: number): boolean {
  return body.length * 3 > maxBytes && Buffer.byteLength(body) > maxBytes;
}

function toStream(body: AsyncIterable<string>, call: AbortController, release: () => void): ReadableStream<Uint8Array> {
  const pieces = body[Symbol.asyncIterator]();
  return new ReadableStream({
    start(controller) {
      const stop = (): void => {
        release();
        controller.error(call.signal.reason);
        pieces.return?.().catch(() => {});
      };
      if (call.signal.aborted) stop();
      else call.signal.addEventListener("abort", stop);
    },
    async pull(controller) {
      const next = await pieces.next();
      if (!next.done) return controller.enqueue(Buffer.from(next.value));
      release();
      controller.close();
    },
    cancel: (reason) => call.abort(reason),
  });
}
