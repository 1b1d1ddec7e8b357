import { positive, timerDuration, ToolStreamError } from "../errors.ts";
import { type Tool, toolContent, type ToolResult } from "../tool.ts";
import { type Exchange, readResponse } from "./exchange.ts";
import { readCallLine, readListing } from "./lines.ts";

export interface ToolClientOptions {
  /** The server's origin, with the prefix that it is mounted under, if any. */
  url: string;
  token: string;
  /** A call fails after this long with no byte. Default 45 s: three missed ticks. */
  stallTimeoutMs?: number;
  /** Size of one line, such as the result. Default 64 MiB. */
  maxLineBytes?: number;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** Becomes the tool's `callId`. */
  callId?: string;
  onProgress?: (text: string) => void;
}

export type CallEvent = { type: "progress"; text: string } | { type: "result"; result: ToolResult };

export interface ToolClient extends AsyncDisposable {
  /**
   * A tool that fails resolves, with `isError`. A call that gets no result rejects. So does an aborted one, with its
   * signal's reason. A number that JavaScript would round gives an error result in arguments, and comes as a string in
   * a result.
   */
  call(name: string, input?: unknown, options?: CallOptions): Promise<ToolResult>;
  /** Progress, read no faster than it is taken, then one result. Leaving the loop aborts the tool. */
  stream(name: string, input?: unknown, options?: Omit<CallOptions, "onProgress">): AsyncIterable<CallEvent>;
  /** Resolves with what the action returned, and rejects if it failed. */
  action(name: string, input?: unknown, options?: CallOptions): Promise<unknown>;
  /** The server's tools, as tools whose `execute` calls it. */
  tools(options?: { signal?: AbortSignal }): Promise<Tool[]>;
  /** Rejects the calls that are running, which aborts their tools. */
  close(): Promise<void>;
}

export function createToolClient(options: ToolClientOptions): ToolClient {
  const base = URL.parse(options.url);
  if (base?.protocol !== "http:" && base?.protocol !== "https:") {
    throw new ToolStreamError("invalid_option", `url must be an http or https address, not "${options.url}"`);
  }
  const stallTimeoutMs = timerDuration("stallTimeoutMs", options.stallTimeoutMs ?? 45_000);
  const maxLineBytes = positive("maxLineBytes", options.maxLineBytes ?? 64 * 2 ** 20);
  const http = process.getBuiltinModule(base.protocol === "http:" ? "node:http" : "node:https");
  // With a timeout of its own, the agent drops an idle socket before the server's keep-alive hint runs out.
  const agent = new http.Agent({ keepAlive: true, timeout: 4000 });
  const { origin, port } = base;
  const host = base.hostname.replace(/^\[|\]$/g, "");
  const prefix = base.pathname.replace(/\/+$/, "");
  // As a list, the headers are written as they stand, which is quicker.
  const fixedHeaders = ["host", base.host, "authorization", `Bearer ${options.token}`];
  const open = new Set<Exchange<unknown>>();
  let isClosed = false;

  function send<T>(
    route: string,
    body: string | undefined,
    signal: AbortSignal | undefined,
    onLine: (line: unknown) => T | undefined,
  ): Exchange<T> {
    signal?.throwIfAborted();
    if (isClosed) throw new ToolStreamError("closed", "The tool client is closed");
    const path = `${prefix}/${route}`;
    const headers = body
      ? [...fixedHeaders, "content-type", "application/json", "content-length", String(Buffer.byteLength(body))]
      : fixedHeaders;
    const request = http.request({ agent, host, port, path, method: body ? "POST" : "GET", headers });
    const exchange = readResponse(request, { url: origin + path, stallTimeoutMs, maxLineBytes, signal, onLine });
    request.end(body);
    open.add(exchange);
    const forget = (): void => void open.delete(exchange);
    exchange.outcome.then(forget, forget);
    return exchange;
  }

  function start(route: string, name: string, input: unknown, call: CallOptions = {}): Exchange<ToolResult> {
    const body = JSON.stringify({ name, arguments: input, callId: call.callId, markJson: true });
    return send(route, body, call.signal, (line) => readCallLine(line, call.onProgress));
  }

  async function close(): Promise<void> {
    isClosed = true;
    for (const exchange of open) exchange.fail(new ToolStreamError("closed", "The tool client was closed"));
    agent.destroy();
  }

  return {
    call: async (name, input, call) => await start("tool", name, input, call).outcome,

    stream: (name, input, call) => iterate((onProgress) => start("tool", name, input, { ...call, onProgress })),

    async action(name, input, call) {
      const result = await start("action", name, input, call).outcome;
      if (result.isError) throw new ToolStreamError("action_failed", result.content);
      return toOutput(result);
    },

    async tools({ signal } = {}) {
      const listed = await send("tools", undefined, signal, readListing).outcome;
      return listed.map((tool) => ({
        ...tool,
        async execute(input, { signal, progress, callId }) {
          return toOutput(await start("tool", tool.name, input, { signal, callId, onProgress: progress }).outcome);
        },
      }));
    },

    close,
    [Symbol.asyncDispose]: close,
  };
}

async function* iterate(
  start: (onProgress: (text: string) => void) => Exchange<ToolResult>,
): AsyncGenerator<CallEvent, void> {
  const ready: string[] = [];
  let isOver = false;
  let wake = (): void => {};
  const exchange = start((text) => {
    ready.push(text);
    exchange.pause();
    wake();
  });
  const finish = (): void => {
    isOver = true;
    wake();
  };
  exchange.outcome.then(finish, finish);
  try {
    while (ready.length > 0 || !isOver) {
      if (ready.length === 0) {
        await new Promise<void>((resolve) => {
          wake = resolve;
          exchange.resume();
        });
      }
      for (const text of ready.splice(0)) yield { type: "progress", text };
    }
    yield { type: "result", result: await exchange.outcome };
  } finally {
    if (!isOver) exchange.fail(new ToolStreamError("closed", "The caller stopped reading"));
    exchange.resume();
  }
}

/** What the remote `execute` returned, so that `runTool` gives the same result on both sides. */
function toOutput({ content, isError, parts, value }: ToolResult): unknown {
  if (isError || parts) return toolContent(parts ?? content, { isError, value });
  if (value === undefined) return content;
  return typeof value !== "string" && JSON.stringify(value) === content ? value : toolContent(content, { value });
}
