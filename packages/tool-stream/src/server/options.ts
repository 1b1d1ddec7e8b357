import type { Tool, ToolResult } from "../tool.ts";

export interface ToolCall {
  callId: string;
  name: string;
  input: unknown;
}

export type ToolServerEvent =
  ({ type: "tool_call" } & ToolCall) | ({ type: "tool_result"; result: ToolResult } & ToolCall);

interface BaseOptions<Extra> {
  tools: readonly Tool<Extra>[];
  /** Control actions: called like tools, at `POST /action`, but never listed, so a model is not offered them. */
  actions?: readonly Tool[];
  /** The bearer token that callers must send. Default: 256 random bits. */
  token?: string;
  /**
   * How often a running call shows that it is alive. Node's `fetch` drops a body that is silent for 300 s. Default 15
   * s.
   */
  tickMs?: number;
  /** Of one request. Default 16 MiB. */
  maxBodyBytes?: number;
  /**
   * How much progress one call holds for a slow reader before it drops the oldest. Default 1 MiB. A progress line with
   * `dropped` then says how many.
   */
  maxProgressBytes?: number;
  /** Calls beyond this many at once get 503. Default 1,024. */
  maxCalls?: number;
  /** How long an aborted tool may take to return before it is given up on. Default 2 s. */
  abortGraceMs?: number;
  /** Told of each tool call and result. */
  onEvent?(event: ToolServerEvent): void;
}

interface WithContext<Extra> {
  /** What to add to the context of a tool call. Required if the tools need anything. A throw refuses the call. */
  context: (call: ToolCall) => Extra;
}

export type ToolHandlerOptions<Extra = unknown> = BaseOptions<Extra> &
  (unknown extends Extra ? Partial<WithContext<Extra>> : WithContext<Extra>);
