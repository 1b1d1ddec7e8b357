import { finished, type Readable, type Writable } from "node:stream";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { copyingLines } from "../exact-copy.ts";
import { DEFAULT_MAX_MESSAGE_BYTES, type McpServerOptions, ToolServers } from "./tool-server.ts";

export interface McpStdioOptions extends McpServerOptions {
  /** Default: this process's stdin and stdout. Nothing else may write to `output`. */
  input?: Readable;
  output?: Writable;
}

export interface McpStdioServer extends AsyncDisposable {
  /** Resolves once the client has left, or `close` was called, and every call has stopped. */
  closed: Promise<void>;
  close(): Promise<void>;
}

export function serveMcpStdio(options: McpStdioOptions): McpStdioServer {
  const { input = process.stdin, output, maxMessageBytes = DEFAULT_MAX_MESSAGE_BYTES } = options;
  const servers = new ToolServers(options);
  const ended = Promise.withResolvers<void>();
  // Not `pipeline`, which would destroy the caller's stream when the server closes.
  const lines = input.pipe(copyingLines(maxMessageBytes));
  const stopWatching = finished(input, { writable: false }, () => lines.end());
  const transport = new (class extends StdioServerTransport {
    override async close(): Promise<void> {
      await super.close();
      ended.resolve();
    }
  })(lines, output, { maxBufferSize: maxMessageBytes });
  const handle = serveStdio(servers.create, { transport });
  const closed = ended.promise.then(async () => {
    stopWatching();
    input.unpipe(lines);
    await Promise.all([servers.stopCalls(), handle.close()]);
  });
  const close = (): Promise<void> => {
    ended.resolve();
    return closed;
  };
  return { closed, close, [Symbol.asyncDispose]: close };
}
