import type { BridgeError } from "@fairlead/llm-sse-bridge";
import type { Calls } from "./calls.ts";
import type { AgentProfile } from "./profile.ts";
import type { Transcript } from "./transcript.ts";

export type RequestKind = NonNullable<AgentProfile["requests"]>[number]["is"];

/** What the gate and the hooks share with the agent that they watch, and tell it. */
export interface Watch {
  readonly profile: AgentProfile;
  readonly calls: Calls;
  readonly record: Transcript;
  /** False if the program reaches its maker by itself. */
  readonly isBridged: boolean;
  /** The hook for a message has been heard from in this run. */
  hooksPrompts: boolean;
  /** The hook before a call has been heard from in this process, and none has been missed since. */
  hooksCalls: boolean;
  /** The hook before a call can be relied on to fire. */
  readonly isHooked: boolean;
  /** Resolves once a run is under way, which it may have to begin with this text. */
  enter(text?: string): Promise<void>;
  /** The program has taken a message. Gives what it must be told beside it. */
  onPrompt(text: string): Promise<string>;
  onRequest(kind: RequestKind, thread: string, lastUserText: string | undefined): Promise<void>;
  /** A reply has called no tool. */
  onQuiet(kind: RequestKind, thread: string): void;
  /** The program tries again after a stream that broke, but not after a refusal. */
  onFailure(kind: RequestKind, thread: string, error: BridgeError, willRetry: boolean): void;
  /** The program has given up on its turn. */
  onGivenUp(): void;
  /** With no bridge: the program has answered. */
  onStop(answer: string, hasSubagents: boolean): void;
  /** Masks what the user has made or replaced since, among the files that commands must not read. */
  hide(): Promise<void>;
  /** Ends the program, and has it started again with what it has not been told. */
  restart(): Promise<void>;
}
