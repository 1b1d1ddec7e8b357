import type { Upstream } from "@fairlead/llm-sse-bridge";
import type { JsonSchema, NoteKind, ToolPart, ToolResult } from "@fairlead/tool-stream";
import type { WaitOutcome, WaitRequest } from "../host/wait-request.ts";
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
    /** The session has an `output` schema, so a run is not complete without a call of this `submit`. */
    isRequired?: boolean;
  }[];
  /** Source files that the host sent, by relative path. */
  files: Record<string, string>;
  model: ModelProfile & { contextWindow: number; maxOutputTokens: number };
  /** The only way to the model. Each call is one turn; a call past the end of the run aborts the agent. */
  endpoint: ModelEndpoint;
  /**
   * Never rejects: a failure, or an abort, is an error result. `id` is the model's own id for the call. For a call that
   * no reply asked for, it may be an id of the agent's own, which a restored agent gives to that call and to no other.
   * A call that is made again under its id gives its first result. `needsApproval` is as in an `OwnCall`.
   */
  callTool(call: {
    name: string;
    arguments: Record<string, unknown>;
    id?: string;
    needsApproval?: boolean;
  }): Promise<ToolResult>;
  /**
   * For a tool of the agent's own. The host approves, counts and journals the call, and only then is `execute` run. A call
   * that is made again under its id gives its first result, or "outcome unknown", without `execute`. So does a refused
   * one. Never rejects: a throw is an error result.
   */
  runTool(call: OwnCall, execute: (context: OwnCallContext) => OwnResult | Promise<OwnResult>): Promise<ToolResult>;
  /**
   * Present if the host allows compaction. The model calls that `summarise` makes are not counted as turns.
   * Resolves with undefined, and does not call it, if the next turn will be answered from the journal.
   */
  compact?: <T>(summarise: () => Promise<T>) => Promise<T | undefined>;
  /**
   * Present in a process that serves other sessions too. Try any work with it whose time the session's data could blow
   * up. If that is not over at once, it is cut off, this throws, and the session goes on in another process.
   */
  tryBriefly?: (work: () => unknown) => void;
  /** Call when a steer has entered the transcript, before the model call that will carry it. */
  onSteerTaken(message: AgentMessage): void;
}

export interface OwnCall {
  name: string;
  arguments: Record<string, unknown>;
  /** As for `callTool`. */
  id?: string | undefined;
  /** These three mean what they do in a `Tool`. */
  readOnly?: boolean | undefined;
  idempotent?: boolean | undefined;
  writes?: string[] | undefined;
  /** It waits for a person's approval, unless the session's `approve` refuses it first. */
  needsApproval?: boolean | undefined;
  /** It starts only once each call of its reply that says so too has been approved or refused. */
  startsWithSiblings?: boolean | undefined;
  /** It only waits for a sub-agent, whose calls are announced too. So the run can pause when those wait. */
  delegates?: boolean | undefined;
  /** Its `value` stands for something that must last for as long as the run may be resumed. `release` gets it afterwards. */
  holds?: boolean | undefined;
}

export interface OwnCallContext {
  callId: string;
  idempotencyKey: string;
  /** Aborted when the run is stopped, or the host has gone. */
  signal: AbortSignal;
  progress(this: void, text: string): void;
  /** As in a session's tool context, so the call must be `idempotent` or `readOnly`. */
  waitFor(this: void, request: WaitRequest): Promise<WaitOutcome>;
  notes: OwnCallNotes;
}

/** `Notes`, across the wire. The kinds whose names start with `fairlead.` are out of reach. */
export interface OwnCallNotes {
  get<Value>(kind: NoteKind<Value>, key: string): Promise<Value | undefined>;
  all<Value>(kind: NoteKind<Value>): Promise<Map<string, Value>>;
  /** Stored with the call's result. `undefined` removes the note. */
  set<Value>(kind: NoteKind<Value>, key: string, value: NoInfer<Value> | undefined): Promise<void>;
  /** Stores what has been set so far, and resolves once that is durable. */
  save(): Promise<void>;
}

/** `value` is any JSON, and is given back with the result. `outcome` is for a call that did not run to its end. */
export type OwnResult = ToolResult & { outcome?: "not_run" | "unknown" | undefined };

export interface ModelEndpoint {
  /** The same way to the model, for an adapter that wraps it or says what a request is for. */
  upstream: Upstream;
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
  /**
   * A promise that the agent runs each tool of its own through `runTool`. Without it, a reply that calls such a tool
   * may have been acted on unseen, and is never replayed.
   */
  readonly announcesCalls?: boolean;
  /**
   * For an agent that cannot be made to repeat a step. In place of `resume` and a replay, it is restored and then
   * prompted with a notice of what became of the calls since its last checkpoint.
   */
  readonly resumesByPrompt?: boolean;
  /** The agent means the model that it names. One that the session does not list is refused, and never replaced. */
  readonly namesModels?: boolean;
  /**
   * The answer of the run that has just ended, if it is not the text of the last reply through `endpoint`. After a
   * failure, an empty one keeps that text out of the result.
   */
  answer?(): string | undefined;
  /** Adds the message and runs until the agent stops. Rejects if a model call failed. */
  prompt(message: AgentMessage): Promise<void>;
  /** Makes the pending `prompt` or `resume` settle soon, with a result in the transcript for every tool call. */
  abort(): void;
  /** Queues a message for the next turn. Without it, steers wait for the end of the run and start the next. */
  steer?(message: AgentMessage): void;
  /** Needed with `steer`, and called as each run ends. Forgets steers that the model never saw, whether queued or in the transcript. */
  retract?(messages: readonly AgentMessage[]): void;
  /**
   * The conversation as JSON values. At the moment of a model call, `restore` with these entries and then `resume`
   * must lead to the same call. Freezing an entry promises that nothing in it will change, and saves comparing it.
   */
  transcript?(): readonly unknown[];
  /** Replaces the conversation. Needed to survive a crash, and for the `turn` scope. */
  restore?(entries: readonly unknown[]): void;
  /** Runs on from the transcript as it is. Needed to survive a crash, and to retry a stream that broke. */
  resume?(): Promise<void>;
  /** A run's result is durable. Gets the values of its calls with `holds`. If no agent is there, one is made for this. */
  release?(values: readonly unknown[]): Promise<void>;
  close?(): void | Promise<void>;
}
