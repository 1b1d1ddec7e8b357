import { describeIssues, isSameSecret, messageOf, notify, parseExactly } from "@fairlead/internals";
import { z } from "zod";
import { positive, timerDuration, ToolStreamError } from "../errors.ts";
import { runTool } from "../run-tool.ts";
import type { Tool, ToolContext, ToolResult } from "../tool.ts";
import { LineWriter, type Sink } from "./line-writer.ts";
import type { ToolCall, ToolHandlerOptions } from "./options.ts";

export type Route = "tool" | "action";

/** A whole response that is not a call's stream. */
export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

export interface RunningCall {
  /** The reader has caught up. */
  drained(): void;
  /** The reader has gone. */
  cancel(): void;
}

/** All that the server does, apart from HTTP's input and output. */
export interface Service {
  readonly token: string;
  readonly maxBodyBytes: number;
  readonly tooLarge: Reply;
  /** Decides from the head of a request, before any of its body is read. */
  route(method: string, path: string, authorization: string): Route | Reply;
  start(route: Route, body: Uint8Array, sink: Sink): RunningCall | Reply;
  /** Aborts the calls, and resolves once each has written its result. */
  close(): Promise<void>;
}

export const STREAM_TYPE = "application/x-ndjson";

export function createService<Extra>(options: ToolHandlerOptions<Extra>): Service {
  const { token = randomToken(), abortGraceMs = 2000, onEvent, context } = options;
  if (!/^[\x21-\x7e]+$/.test(token)) {
    throw new ToolStreamError("invalid_option", "token must be printable ASCII with no spaces, and not empty");
  }
  const tables = { tool: byName("tools", options.tools), action: byName("actions", options.actions ?? []) };
  const maxBodyBytes = positive("maxBodyBytes", options.maxBodyBytes ?? 16 * 2 ** 20);
  const maxCalls = positive("maxCalls", options.maxCalls ?? 1024);
  const limits = {
    tickMs: timerDuration("tickMs", options.tickMs ?? 15_000),
    maxProgressBytes: positive("maxProgressBytes", options.maxProgressBytes ?? 2 ** 20),
  };
  // Made here, so that a bundle that serves no tools can drop it.
  const requestSchema = z.object({
    name: z.string(),
    arguments: z.unknown().optional(),
    callId: z.string().optional(),
    markJson: z.boolean().optional(),
  });
  const utf8 = new TextDecoder("utf-8", { fatal: true });
  const listing = reply(200, {
    tools: options.tools.map(({ name, description, inputSchema, idempotent, parallel, readOnly }) => ({
      name,
      description,
      inputSchema,
      idempotent,
      parallel,
      readOnly,
    })),
  });
  const running = new Map<AbortController, Promise<void>>();
  let isClosed = false;

  function dispatch(route: Route, call: ToolCall, base: ToolContext): ToolResult | Promise<ToolResult> {
    const tool = tables[route].get(call.name);
    if (!tool) {
      const known = route === "tool" ? `. The tools are: ${[...tables.tool.keys()].join(", ") || "none"}` : "";
      return { content: `Unknown ${route} "${call.name}"${known}`, isError: true };
    }
    const full = route === "tool" && context ? { ...context(call), ...base } : base;
    return runTool(tool as Tool, call.input, full, { abortGraceMs });
  }

  async function answer(route: Route, call: ToolCall, base: ToolContext): Promise<ToolResult> {
    const listener = route === "tool" ? onEvent : undefined;
    try {
      notify(listener, { type: "tool_call", ...call });
      const result = await dispatch(route, call, base);
      notify(listener, { type: "tool_result", ...call, result });
      return result;
    } catch (error) {
      return { content: `The host of ${route} "${call.name}" failed: ${messageOf(error)}`, isError: true };
    }
  }

  return {
    token,
    maxBodyBytes,
    tooLarge: refusal(413, `The body is over the limit of ${maxBodyBytes} bytes (maxBodyBytes)`),

    route(method, path, authorization) {
      if (!/^bearer /i.test(authorization) || !isSameSecret(authorization.slice(7), token)) {
        return refusal(401, "The bearer token is missing or wrong", { "www-authenticate": "Bearer" });
      }
      const name = path.slice(1);
      if (name !== "tool" && name !== "action" && name !== "tools") {
        return refusal(404, "Use POST /tool, POST /action or GET /tools");
      }
      const allow = name === "tools" ? "GET" : "POST";
      if (method !== allow) return refusal(405, `Use ${allow} ${path}`, { allow });
      return name === "tools" ? listing : name;
    },

    start(route, body, sink) {
      if (isClosed) return refusal(503, "The tool server is closed");
      if (running.size >= maxCalls) return refusal(503, `${maxCalls} calls are already running (maxCalls)`);
      let json: unknown;
      try {
        json = parseExactly(utf8.decode(body));
      } catch (error) {
        return refusal(400, `The body is not JSON in UTF-8: ${messageOf(error)}`);
      }
      const { data, error } = requestSchema.safeParse(json);
      if (!data) return refusal(400, `The body is not {name, arguments}: ${describeIssues(error)}`);

      const { name, arguments: input = {}, callId = crypto.randomUUID(), markJson = false } = data;
      const controller = new AbortController();
      const writer = new LineWriter(sink, limits);
      const base = { signal: controller.signal, progress: (text: string) => writer.progress(text), callId };
      const finished = answer(route, { callId, name, input }, base).then((result) => {
        running.delete(controller);
        writer.end(resultLine(result, markJson));
      });
      running.set(controller, finished);
      return {
        drained: () => writer.drained(),
        cancel() {
          writer.discard();
          if (running.has(controller)) controller.abort(new ToolStreamError("closed", "The caller has gone"));
        },
      };
    },

    async close() {
      isClosed = true;
      for (const controller of running.keys()) controller.abort(new ToolStreamError("closed", "The server closed"));
      await Promise.all(running.values());
    },
  };
}

function resultLine({ content, isError, parts, value }: ToolResult, markJson: boolean): string {
  try {
    const json = markJson && value !== undefined && (JSON.stringify(value) === content ? { isJson: true } : { value });
    return `${JSON.stringify({ result: content ?? "", isError: isError || undefined, parts, ...json })}\n`;
  } catch (error) {
    return resultLine({ content: `The result cannot be sent: ${messageOf(error)}`, isError: true }, false);
  }
}

function byName<T extends { name: string }>(option: string, entries: readonly T[]): Map<string, T> {
  const table = new Map<string, T>();
  for (const entry of entries) {
    if (table.has(entry.name)) throw new ToolStreamError("invalid_option", `Two ${option} are named "${entry.name}"`);
    table.set(entry.name, entry);
  }
  return table;
}

function randomToken(): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url");
}

function reply(status: number, body: unknown, headers: Record<string, string> = {}): Reply {
  return { status, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) };
}

function refusal(status: number, error: string, headers?: Record<string, string>): Reply {
  return reply(status, { error }, headers);
}
