import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "@fairlead/internals";
import { ToolStreamError } from "../errors.ts";
import type { Sink } from "./line-writer.ts";
import type { ToolHandlerOptions } from "./options.ts";
import { createService, type Reply, type Route, type Service, STREAM_TYPE } from "./service.ts";

export type ServeToolsOptions<Extra = unknown> = ToolHandlerOptions<Extra> & {
  /** Default: any free port. */
  port?: number;
};

export interface ToolServer extends AsyncDisposable {
  /** The origin, on 127.0.0.1. */
  readonly url: string;
  readonly token: string;
  /** Aborts the calls that are running. Each still ends in a result. */
  close(): Promise<void>;
}

/** Listens on 127.0.0.1. For any other server, use `createToolHandler`. */
export async function serveTools<Extra = unknown>(options: ServeToolsOptions<Extra>): Promise<ToolServer> {
  const service = createService(options);
  // Not an import: most users of this entry point want only the Tool contract.
  const { createServer } = process.getBuiltinModule("node:http");
  const server = createServer((request, response) => handle(service, request, response));
  try {
    await new Promise<void>((resolve, reject) => {
      server.on("error", reject).listen(options.port ?? 0, "127.0.0.1", resolve);
    });
  } catch (cause) {
    throw new ToolStreamError("listen_failed", `The tool server cannot listen: ${messageOf(cause)}`, { cause });
  }

  async function shutDown(): Promise<void> {
    const stopped = new Promise((resolve) => server.close(resolve));
    await service.close();
    await new Promise(setImmediate);
    server.closeAllConnections();
    await stopped;
  }
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= shutDown());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, token: service.token, close, [Symbol.asyncDispose]: close };
}

function handle(service: Service, request: IncomingMessage, response: ServerResponse): void {
  const { method = "", url = "", headers } = request;
  const route = service.route(method, url.split("?", 1)[0] ?? "", headers.authorization ?? "");
  if (typeof route !== "string") return send(response, route);
  if (Number(headers["content-length"]) > service.maxBodyBytes) return send(response, service.tooLarge);

  let chunks: Buffer[] | undefined = [];
  let size = 0;
  // The rest of a refused body is read and dropped, so that a caller who is still writing sees the 413.
  request.on("data", (chunk: Buffer) => {
    if (!chunks) return;
    size += chunk.length;
    if (size <= service.maxBodyBytes) return void chunks.push(chunk);
    chunks = undefined;
    send(response, service.tooLarge);
  });
  request.on("end", () => {
    if (chunks) startCall(service, route, (chunks.length === 1 && chunks[0]) || Buffer.concat(chunks), response);
  });
}

function startCall(service: Service, route: Route, body: Buffer, response: ServerResponse): void {
  const sink: Sink = {
    open: () => response.writeHead(200, { "content-type": STREAM_TYPE }).flushHeaders(),
    write(text) {
      const hasRoom = response.write(text);
      if (!hasRoom) response.once("drain", () => "drained" in call && call.drained());
      return hasRoom;
    },
    end(text) {
      if (!response.headersSent) {
        response.writeHead(200, { "content-type": STREAM_TYPE, "content-length": Buffer.byteLength(text) });
      }
      response.end(text);
    },
  };
  const call = service.start(route, body, sink);
  if ("status" in call) send(response, call);
  else response.on("close", call.cancel);
}

function send(response: ServerResponse, { status, headers, body }: Reply): void {
  response.writeHead(status, headers).end(body);
}
