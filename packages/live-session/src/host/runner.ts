import type { Duplex } from "node:stream";
import type { Transport } from "@fairlead/frame-codec";
import { type StreamPair, streamTransport } from "@fairlead/frame-codec/node";
import type { Tool, ToolFiles, ToolResult, WriteListener } from "@fairlead/tool-stream";

/** Starts runners for a session: one at first, and another each time that one is lost. */
export interface Runner {
  start(context: RunnerContext): Promise<RunnerInstance>;
  /** Starts now what the first `start` would wait for. Dispose of the result once the session has closed, or failed to open. */
  prepare?(): AsyncDisposable | undefined;
  /** It cannot start another runner, so the session never stops an unused one. */
  readonly isIrreplaceable?: boolean;
  /** Its agent looks after its own history, so the session neither repairs its requests nor adds a cache key. */
  readonly keepsHistory?: boolean;
}

export interface RunnerContext {
  /** Aborted when this runner is no longer wanted. The reason is a `SessionError` unless the runner has failed. */
  signal: AbortSignal;
  /** The connection to the same runner was lost and made again. */
  onReattached(): void;
  /** For a runner that works in the session's workspace: it takes each write. Absent if the session needs none. */
  willWrite?: WriteListener | undefined;
  /** Of a call that the agent runs, while it is at work. Its `files.willWrite` is for the writes that are known to be its own. */
  contextOf?(
    this: void,
    callId: string,
  ):
    | {
        files?: ToolFiles | undefined;
        callTool(tool: Tool<never>, input: unknown, options?: { signal?: AbortSignal }): Promise<ToolResult>;
      }
    | undefined;
  /** How many sessions this runner's process may serve, this one included. Default 1. */
  maxSharers?: number | undefined;
}

export interface RunnerInstance {
  /** Its end means that the runner is lost. */
  transport: Transport;
  /** Of the process that was spawned. */
  pid?: number;
  /** Every write of the agent's own tools goes to `willWrite`, so that their changes are certain. */
  reportsWrites?: boolean;
  /** How many sessions its process serves, this one included, or served when it was lost. Default 1. */
  sharers?(): number;
  /** Ends the runner and all that it started. Resolves with what is known of its end, such as its last stderr. */
  stop(): Promise<string | undefined>;
}

/** A runner at the far end of any stream. `connect` must give a stream to a fresh runner each time that it is called. */
export function streamRunner(
  connect: (context: { signal: AbortSignal }) => Duplex | StreamPair | Promise<Duplex | StreamPair>,
): Runner {
  return {
    async start({ signal }) {
      const transport = streamTransport(await connect({ signal }), { framing: "base64-lines" });
      return { transport, stop: () => Promise.resolve(undefined) };
    },
  };
}
