import { randomBytes } from "node:crypto";
import { isSameSecret } from "@fairlead/internals";
import {
  createMcpHandler,
  hostHeaderValidationResponse,
  localhostAllowedHostnames,
  originValidationResponse,
} from "@modelcontextprotocol/server";
import { McpError } from "../errors.ts";
import { copyingBody } from "../exact-copy.ts";
import { DEFAULT_MAX_MESSAGE_BYTES, type McpServerOptions, ToolServers } from "./tool-server.ts";

export interface McpHttpOptions extends McpServerOptions {
  /** The bearer token that requests need. Default: a random one. `false` lets anyone who can connect call the tools. */
  token?: string | false;
  /** The names that `Host` and `Origin` may have, which keeps web pages out. Default: those of loopback. */
  allowedHosts?: string[];
}

export interface McpHttpHandler extends AsyncDisposable {
  fetch(request: Request): Promise<Response>;
  token: string | false;
  close(): Promise<void>;
}

/** Streamable HTTP, to mount at any path of a server that speaks `Request` and `Response`. */
export function createMcpHttpHandler(options: McpHttpOptions): McpHttpHandler {
  const { token = randomBytes(24).toString("base64url"), allowedHosts = localhostAllowedHostnames() } = options;
  if (token === "") throw new McpError("invalid_option", "token is empty: give one, or false for none");
  const servers = new ToolServers(options);
  const { maxMessageBytes = DEFAULT_MAX_MESSAGE_BYTES } = options;
  const handler = createMcpHandler(servers.create, { maxRequestBodySize: maxMessageBytes });
  const close = async (): Promise<void> => {
    await Promise.all([servers.stopCalls(), handler.close()]);
  };
  return {
    token,
    fetch: async (request) =>
      hostHeaderValidationResponse(request, allowedHosts) ??
      originValidationResponse(request, allowedHosts) ??
      tokenRefusal(request, token) ??
      (await handler.fetch(withExactBody(request, maxMessageBytes))),
    close,
    [Symbol.asyncDispose]: close,
  };
}

function withExactBody(request: Request, maxBytes: number): Request {
  const { url, method, headers, signal, body } = request;
  if (!body) return request;
  return new Request(url, {
    method,
    headers,
    signal,
    body: body.pipeThrough(copyingBody("whole", maxBytes)),
    duplex: "half",
  });
}

function tokenRefusal(request: Request, token: string | false): Response | undefined {
  if (token === false) return undefined;
  const given = /^Bearer (.*)/i.exec(request.headers.get("authorization") ?? "")?.[1] ?? "";
  if (isSameSecret(given, token)) return undefined;
  return Response.json(
    { error: "Send the token as Authorization: Bearer TOKEN" },
    { status: 401, headers: { "www-authenticate": "Bearer" } },
  );
}
