import type { ClientRequest, IncomingMessage } from "node:http";
import { createDecoder } from "@fairlead/frame-codec";
import { attempt, messageOf } from "@fairlead/internals";
import { z } from "zod";
import { ToolStreamError } from "../errors.ts";

export interface ExchangeOptions<T> {
  url: string;
  stallTimeoutMs: number;
  maxLineBytes: number;
  signal: AbortSignal | undefined;
  /** Gets each line of the response, and ends the exchange by returning a value or throwing. */
  onLine(line: unknown): T | undefined;
}

export interface Exchange<T> {
  outcome: Promise<T>;
  /** Stops reading. The silence that follows is not a stall. */
  pause(): void;
  resume(): void;
  fail(reason: unknown): void;
}

const MAX_REFUSAL_CHARS = 4096;
const NEWLINE = Uint8Array.of(10);
const refusalSchema = z.object({ error: z.string() });

/** Reads the NDJSON response to one request. Every failure destroys the socket, which aborts the tool. */
export function readResponse<T>(request: ClientRequest, options: ExchangeOptions<T>): Exchange<T> {
  const { url, stallTimeoutMs, signal } = options;
  const { promise: outcome, resolve, reject } = Promise.withResolvers<T>();
  let response: IncomingMessage | undefined;
  let isSettled = false;
  let isPaused = false;
  let activity = 0;

  const stallTimer = setTimeout(() => {
    // If this process was the one that stood still, its ticks are waiting to be read.
    const seen = activity;
    setImmediate(() => {
      if (isPaused || activity !== seen) return;
      fail(new ToolStreamError("stalled", `${url} sent nothing for ${stallTimeoutMs} ms (stallTimeoutMs)`));
    });
  }, stallTimeoutMs);
  const onAbort = (): void => fail(signal?.reason);
  signal?.addEventListener("abort", onAbort);

  function release(): void {
    isSettled = true;
    clearTimeout(stallTimer);
    signal?.removeEventListener("abort", onAbort);
  }

  function fail(reason: unknown): void {
    if (isSettled) return;
    release();
    reject(reason);
    request.destroy();
  }

  function onFrame(line: unknown): void {
    if (isSettled) return;
    try {
      const value = options.onLine(line);
      if (value === undefined) return;
      release();
      resolve(value);
    } catch (error) {
      fail(error);
    }
  }

  function cutShort(cause?: unknown): void {
    if (isSettled) return;
    fail(new ToolStreamError("no_result", `${url} ended with no result; the outcome is unknown`, { cause }));
  }

  function readLines(body: IncomingMessage): void {
    const decoder = createDecoder({
      framing: "ndjson",
      maxFrameBytes: options.maxLineBytes,
      keepsRawNumbers: true,
      onFrame,
      onError: (cause) => fail(new ToolStreamError("invalid_response", `${url}: ${cause.message}`, { cause })),
    });
    body.on("data", (chunk: Buffer) => {
      decoder.push(chunk);
      activity++;
      if (!isSettled) stallTimer.refresh();
    });
    body.on("end", () => {
      // A body that is complete may lack its last newline.
      if (!isSettled) decoder.push(NEWLINE);
      cutShort();
    });
  }

  function readRefusal(body: IncomingMessage): void {
    const status = body.statusCode;
    let text = "";
    const refuse = (): void =>
      fail(new ToolStreamError("refused", `${url} answered ${status}: ${explanation(text)}`, { status }));
    body.setEncoding("utf8").on("end", refuse);
    body.on("data", (chunk: string) => {
      if ((text += chunk).length > MAX_REFUSAL_CHARS) refuse();
    });
  }

  request.on("response", (body) => {
    response = body.on("error", cutShort);
    if (body.statusCode === 200) readLines(body);
    else readRefusal(body);
  });
  request.on("error", (cause: NodeJS.ErrnoException) => {
    // Only a failure to connect proves that the tool never started.
    if (cause.syscall !== "connect" && cause.syscall !== "getaddrinfo") return cutShort(cause);
    fail(new ToolStreamError("unreachable", `Cannot reach ${url}: ${messageOf(cause)}`, { cause }));
  });

  return {
    outcome,
    fail,
    pause() {
      if (isSettled) return;
      isPaused = true;
      response?.pause();
    },
    resume() {
      if (!isPaused) return;
      isPaused = false;
      activity++;
      if (!isSettled) stallTimer.refresh();
      response?.resume();
    },
  };
}

function explanation(text: string): string {
  return attempt(() => refusalSchema.parse(JSON.parse(text)).error) ?? text.slice(0, MAX_REFUSAL_CHARS);
}
