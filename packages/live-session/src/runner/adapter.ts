import type { JsonSchema, ToolPart, ToolResult } from "@fairlead/tool-stream";
import type { ModelProfile } from "../protocol/model.ts";

/** Stands between the session protocol and one kind of agent. A throw ends the session with its message. */
export type AgentFactory = (setup: AgentSetup) => AgentAdapter | Promise<AgentAdapter>;

export interface AgentSetup {
  system: string;
  /** The host's tools and `submit`. Run each call with `callTool`. */
  tools: {
    name: string;
    description: string;
    inputSchema: JsonSchema;
    /** If any tool has this, pass all the calls of a reply on at once. The host keeps the others in order. */
    parallel?: boolean;
    /** This is the session's `submit`: a call that succeeds ends the run. */
    endsRun?: boolean;
  }[];
  /** Source files that the host sent, by relative path. */
  files: Record<string, string>;
  model: ModelProfile & { contextWindow: number; maxOutputTokens: number };
  /** The only way to the model. Each call is one turn; a call past the end of the run aborts the agent. */
  endpoint: ModelEndpoint;
  /**
   * Never rejects: a failure, or an abort, is an error result. `id` is the model's own id for the call. For a call that
   * no reply asked for, it may be an id of the agent's own, which a restored agent gives to that call and to no other.
   * A call that is made again under its id gives its first result.
   */
  callTool(call: { name: string; arguments: Record<string, unknown>; id?: string }): Promise<ToolResult>;
  /**
   * Present if the host allows compaction. The model calls that `summarise` makes are not counted as turns.
   * Resolves with undefined, and does not call it, if the next turn will be answered from the journal.
   */
  compact?: <T>(summarise: () => Promise<T>) => Promise<T | undefined>;
  /** Call when a steer has entered the transcript, before the model call that will carry it. */
  onSteerTaken(message: AgentMessage): void;
}

export interface ModelEndpoint {
  /** Give these three to the API's client. No port is involved. */
  baseUrl: string;
  token: string;
  fetch: typeof fetch;
  /** Opens a loopback port, for a client that takes no `fetch`. It is closed with the session. */
  listen(): Promise<{ baseUrl: string; token: string }>;
}

/** Compared by identity. */
export interface AgentMessage {
  /** An image is named here and carried in `parts`. */
  readonly text: string;
  /** The whole message, if it holds an image. */
  readonly parts?: readonly ToolPart[];
  /** The host asks that the conversation before this message be summarised, through `compact`. */
  readonly compacts?: boolean;
}

export interface AgentAdapter {
  /** Adds the message and runs until the agent stops. Rejects if a model call failed. */
  prompt(message: AgentMessage): Promise<void>;
  /** Makes the pending `prompt` or `resume` settle soon, with a result in the transcript for every tool call. */
  abort(): void;
  /** Queues a message for the next turn. Without it, steers wait for the end of the run and start the next. */
  steer?(message: AgentMessage): void;
  /** Needed with `steer`. Forgets steers that the model never saw, whether queued or in the transcript. */
  retract?(messages: readonly AgentMessage[]): void;
  /**
   * The conversation as JSON values. At the moment of a model call, `restore` with these entries and then `resume`
   * must lead to the same call.
   */
  transcript?(): readonly unknown[];
  /** Replaces the conversation. Needed to survive a crash, and for the `turn` scope. */
  restore?(entries: readonly unknown[]): void;
  /** Runs on from the transcript as it is. Needed to survive a crash, and to retry a stream that broke. */
  resume?(): Promise<void>;
  close?(): void | Promise<void>;
}
