import { finished } from "node:stream/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import { settlesWithin } from "@fairlead/internals";
import type { Child } from "@fairlead/sandbox";
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";

const STDERR_TAIL_CHARS = 1000;
const STOP_GRACE_MS = 1000;
/** A process that left the server's group may hold its pipes open for ever. */
const LAST_OUTPUT_MS = 500;

/** MCP's stdio transport over a `Child`. Unlike the SDK's own, the server then ends even if the host is killed. */
export class ChildTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: () => void;
  /** Set once the server has ended. */
  farewell: string | undefined;
  readonly #child: Child;
  readonly #maxMessageBytes: number;
  #stderr = "";
  #ended: Promise<void> | undefined;

  constructor(child: Child, maxMessageBytes: number) {
    this.#child = child;
    this.#maxMessageBytes = maxMessageBytes;
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_TAIL_CHARS);
    });
  }

  start(): Promise<void> {
    this.#ended ??= this.#watch();
    return Promise.resolve();
  }

  /** A failed write is ignored. The server's exit is reported instead, which explains more. */
  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((resolve) => this.#child.stdin.write(serializeMessage(message), () => resolve()));
  }

  async close(): Promise<void> {
    await this.#child.stop({ graceMs: STOP_GRACE_MS });
    await this.#ended;
  }

  async #watch(): Promise<void> {
    const { stdout, stderr, exited } = this.#child;
    const reading = this.#read().finally(() => void this.#child.stop({ graceMs: STOP_GRACE_MS }));
    const drained = Promise.allSettled([reading, finished(stderr)]);
    const { code, signal } = await exited;
    await settlesWithin(drained, LAST_OUTPUT_MS);
    stdout.destroy();
    stderr.destroy();
    const lastWords = this.#stderr.trim() && `; its last output was: ${this.#stderr.trim()}`;
    this.farewell ??= `it ended with ${signal ?? `status ${code}`}${lastWords}`;
    this.onclose?.();
  }

  async #read(): Promise<void> {
    const buffer = new ReadBuffer({ maxBufferSize: this.#maxMessageBytes });
    for await (const chunk of this.#child.stdout as AsyncIterable<Buffer>) {
      try {
        buffer.append(chunk);
      } catch {
        this.farewell = `it sent a message of more than ${this.#maxMessageBytes} bytes`;
        return;
      }
      for (let message = nextMessage(buffer); message; message = nextMessage(buffer)) {
        this.onmessage?.(message);
        // The SDK handles a notification later than a response, and would drop progress that came just before its result.
        if (!("id" in message)) await nextTurn();
      }
    }
  }
}

function nextMessage(buffer: ReadBuffer): JSONRPCMessage | null {
  for (;;) {
    try {
      return buffer.readMessage();
    } catch {
      // Many servers log on stdout. The line has been consumed.
    }
  }
}
