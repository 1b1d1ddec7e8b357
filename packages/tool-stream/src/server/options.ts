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
  /** Default: 256 random bits. */
  token?: string;
  /** Default 15 s. */
  tickMs?: number;
  /** Default 16 MiB. */
  maxBodyBytes?: number;
  /** How much progress one call holds for a slow reader before it drops the oldest. Default 1 MiB. */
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
