import { readRequestBody } from "@fairlead/internals";
import type { Sink } from "./line-writer.ts";
import type { ToolHandlerOptions } from "./options.ts";
import { createService, type Reply, type Route, type RunningCall, type Service, STREAM_TYPE } from "./service.ts";

export interface ToolHandler extends AsyncDisposable {
  /** Routes by the last segment of the path, so it can be mounted under any prefix. */
  fetch(request: Request): Promise<Response>;
  readonly token: string;
  /** Aborts the calls that are running. Each still ends in a result. */
  close(): Promise<void>;
}

const HIGH_WATER_BYTES = 65_536;

/** The tool server as a function from `Request` to `Response`. */
export function createToolHandler<Extra = unknown>(options: ToolHandlerOptions<Extra>): ToolHandler {
  const service = createService(options);
  return {
    token: service.token,
    async fetch(request) {
      const { pathname } = new URL(request.url);
      const path = pathname.slice(pathname.lastIndexOf("/"));
      const route = service.route(request.method, path, request.headers.get("authorization") ?? "");
      if (typeof route !== "string") return toResponse(route);
      const body = await readRequestBody(request, service.maxBodyBytes);
      request.signal.throwIfAborted();
      return body ? startCall(service, route, body, request) : toResponse(service.tooLarge);
    },
    close: service.close,
    [Symbol.asyncDispose]: service.close,
  };
}

function startCall(service: Service, route: Route, body: Uint8Array, request: Request): Response {
  const encoder = new TextEncoder();
  let running: RunningCall | undefined;
  let output: ReadableStreamDefaultController<Uint8Array>;
  const stream = new ReadableStream<Uint8Array>(
    { start: (controller) => void (output = controller), pull: () => running?.drained(), cancel: () => leave() },
    new ByteLengthQueuingStrategy({ highWaterMark: HIGH_WATER_BYTES }),
  );
  // A request's signal follows its source only while the request is alive, so these hold the request itself.
  const release = (): void => request.signal.removeEventListener("abort", onAbort);
  function leave(): void {
    release();
    running?.cancel();
  }
  function onAbort(): void {
    leave();
    output.error(request.signal.reason);
  }
  const sink: Sink = {
    open() {},
    write(text) {
      output.enqueue(encoder.encode(text));
      return (output.desiredSize ?? 0) > 0;
    },
    end(text) {
      release();
      output.enqueue(encoder.encode(text));
      output.close();
    },
  };
  const call = service.start(route, body, sink);
  if ("status" in call) return toResponse(call);
  running = call;
  request.signal.addEventListener("abort", onAbort);
  return new Response(stream, { headers: { "content-type": STREAM_TYPE } });
}

function toResponse({ status, headers, body }: Reply): Response {
  return new Response(body, { status, headers });
}
