// The inputs of the machine. The code in `host/` turns frames, calls and timers into these, and decides nothing.
import type { Look } from "@fairlead/snapshots";
import type { ToolResult } from "@fairlead/tool-stream";
import type { SessionErrorCode } from "../errors.ts";
import type {
  CallFiles,
  NoteChange,
  RecordOf,
  RunEnd,
  RunFiles,
  SessionUsage,
  Unstamped,
  WaitEnd,
} from "../journal/records.ts";
import type { CheckpointFrame, OwnCallTraits, StateFrame } from "../protocol/frames.ts";

/** An agent's request for a model call. Commands name it by this very object. */
export interface ModelAsk {
  /** Of the whole request. */
  digest: string;
  /** Of the part of the request that is the same in every API. */
  gist: string;
  isCompaction: boolean;
  aside?: RecordOf<"model_call">["aside"];
  hasTools: boolean;
  /** The tools that it offers which are the agent's own. */
  ownTools: readonly string[];
  /** The tool calls that the request ends with. */
  answeredCalls: readonly AnsweredCall[];
}

export interface AnsweredCall {
  /** The model's own. */
  id: string;
  /** Of its name and arguments. */
  digest: string;
  /** The result that the model is given. */
  text: string;
  isError: boolean;
}

/** An agent's or a tool's request for a tool call. Commands name it by this very object. */
export interface ToolAsk {
  name: string;
  /** The name that the model knows the tool by, if it is another. */
  offeredName?: string;
  arguments: Record<string, unknown>;
  /** The model's own id for the call, or the `key` of `context.callTool`. */
  key?: string;
  /** Set for a call that another tool makes. */
  parentCallId?: string;
  /** The runner's number for its request. */
  ref?: number;
  /** Why the call cannot be run: there is no such tool, or the arguments do not fit it. */
  problem?: string;
  /** Set for a call that the agent runs itself. */
  own?: OwnCallTraits | undefined;
  /** The agent asks that a person approve it. */
  needsApproval?: boolean | undefined;
  isSubmit: boolean;
  isParallel: boolean;
  isIdempotent: boolean;
  isReadOnly: boolean;
}

/** A tool call's request to wait. One that is made again under the same `id` is the same wait. */
export interface WaitAsk extends Omit<RecordOf<"wait_opened">, "type" | "at"> {
  /** True if the real wait is in the call's child session, and is only relayed here. */
  isRelayed?: boolean;
}

/** A moment at which the workspace may have to be looked at. Commands name it by this very object. */
export type FilesAsk =
  | { moment: "opened" | "run_begins" | "run_waits" | "run_resumes" | "aside" | "closing" }
  | { moment: "run_ends"; isStopped: boolean }
  | { moment: "call_begins"; callId: string; reportsWrites: boolean }
  /** Also for a call that only waits for its child from now on. */
  | { moment: "call_ended"; callId: string }
  /** The call's child, which shares the workspace, wants a look. `suspects` are the child's from then on. */
  | { moment: "child"; callId: string; suspects: readonly string[] };

export interface FilesAnswer {
  /** The name under which the call's writes are recorded. */
  writer: string;
  isCovered: boolean;
  leftOut: string[];
  look: Look | undefined;
  failure: string | undefined;
}

export interface ModelFailure {
  message: string;
  code: string;
  status: number;
  retryable: boolean;
  retryAfterMs?: number;
  usage?: RecordOf<"model_failed">["usage"];
  /** What had come of the reply. */
  text?: string | undefined;
  /** The runner has been given a part of the reply, so the host cannot try again by itself. */
  hasBegun: boolean;
}

export type RunnerFault = { code: SessionErrorCode; message: string };
export type IdleFrame = StateFrame & { reason: string };
export type TimerName = "run_time" | "stop_grace" | "restart" | "runner_idle";

export type Verdict = "allowed" | "cancelled" | { refusal: string };

export interface Abilities {
  takesCheckpoints: boolean;
  takesImages: boolean;
  /** It runs no tool that it has not announced. */
  announcesCalls?: boolean | undefined;
  /** It cannot repeat a step, and is told what became of it instead. */
  resumesByPrompt?: boolean | undefined;
}

export type Returned = Extract<Input, { type: "tool_returned" }>;

export type Input =
  // From the caller
  /** `lostCalls` has the files that changed under each call that the last host left running. */
  | { type: "opened"; lostCalls?: ReadonlyMap<string, CallFiles> }
  /** For a record that the machine has nothing to decide about. */
  | { type: "record"; record: Unstamped<RecordOf<"session_opened" | "user_message" | "noted">> }
  | { type: "stop"; end: RunEnd }
  | { type: "runner_wanted" }
  /** The host is going to close, once the tool calls that are at work have ended. */
  | { type: "leaving" }
  | { type: "closing" }
  // About the runner
  | { type: "runner_spawned"; pid: number | undefined }
  | { type: "runner_ready"; abilities: Abilities }
  | { type: "runner_reattached" }
  | { type: "runner_unfit"; fault: RunnerFault }
  | { type: "runner_lost" }
  | { type: "runner_exited"; message: string; sharers?: number | undefined }
  // From the runner. `bytes` is what it would add to the journal.
  | { type: "checkpoint"; frame: CheckpointFrame; bytes: number }
  | { type: "idle"; frame: IdleFrame; bytes: number }
  | { type: "model_asked"; ask: ModelAsk }
  | { type: "tool_asked"; ask: ToolAsk; bytes: number }
  | { type: "runner_wrote"; bytes: number }
  | { type: "agent_synced" }
  // From the work that commands began
  | { type: "model_replied"; ask: ModelAsk; reply: Omit<RecordOf<"model_reply">, "type" | "at" | "callId"> }
  | { type: "model_failed"; ask: ModelAsk; callId: string; failure: ModelFailure }
  | { type: "request_repaired"; message: string; repairs: string[] }
  | { type: "approval_decided"; callId: string; verdict: Verdict }
  | { type: "nested_tool_asked"; ask: ToolAsk & { parentCallId: string } }
  | {
      type: "tool_returned";
      callId: string;
      result: ToolResult;
      /** What an abort did to the call. With `ignored`, it is still running. Absent if it ran to its end. */
      abort?: "before_start" | "heeded" | "ignored";
      files?: CallFiles;
      notes?: NoteChange[] | undefined;
    }
  | { type: "files_asked"; ask: FilesAsk }
  /** With neither `look` nor `failure`, the look was aborted. */
  | { type: "files_seen"; look?: Look; revision?: string; failure?: string }
  | { type: "wait_asked"; ask: WaitAsk }
  | { type: "wait_ended"; id: string; end: WaitEnd }
  | { type: "ready_to_wait" }
  /** `waitsFor` has the ids of the child's waits, while its status is `waiting`. */
  | { type: "child_changed"; session: string; usage: SessionUsage; waitsFor?: string[] }
  | { type: "wound_up"; files?: RunFiles }
  | { type: "timer"; name: TimerName };
