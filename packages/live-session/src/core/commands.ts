// The commands that the machine can give. The driver carries them out in order.
import type { LookOptions } from "@fairlead/snapshots";
import type { ToolPart, ToolResult } from "@fairlead/tool-stream";
import type { RecordOf, RunResult, WaitEnd } from "../journal/records.ts";
import type { OpenWait } from "../journal/waits.ts";
import type { FilesAnswer, FilesAsk, ModelAsk, RunnerFault, TimerName, ToolAsk } from "./inputs.ts";

export type Command =
  // Carried out at once:
  | { type: "start_runner"; maxSharers: number }
  /** Stops the runner, which is not heard from again. `fault` is given if no other is going to be started. */
  | { type: "dismiss_runner"; fault?: RunnerFault }
  | { type: "resume_run"; messageId: string; turns: number; isAnswered: boolean; notice?: string }
  | { type: "deliver_message"; messageId: string; text: string; parts?: ToolPart[]; compacts?: true }
  | { type: "abort_agent" }
  | { type: "retry_in_agent" }
  | { type: "nudge_agent"; text: string }
  | { type: "call_model"; ask: ModelAsk; callId: string; delayMs: number }
  /** `status` is given for a failure of the provider's that is being replayed. */
  | { type: "refuse_model"; ask: ModelAsk; message: string; status?: number }
  /** Aborts every model call, approval and tool call that is under way. */
  | { type: "abort_work"; reason: string }
  /** Aborts the approval or the work of one call. */
  | { type: "abort_call"; ask: ToolAsk }
  | { type: "set_timer"; name: TimerName; ms: number }
  | { type: "clear_timer"; name: TimerName }
  | { type: "warn"; message: string }
  /** Answers with `files_seen`. `next` are the suspects from then on, which a child tells its parent. */
  | { type: "look_at_files"; request: LookOptions; next: string[] }
  | { type: "answer_files"; ask: FilesAsk; answer: FilesAnswer }
  /** Does all that must be done before the host may leave a waiting session, and answers with `ready_to_wait`. */
  | { type: "prepare_to_wait" }
  /** Ends the run's children and takes its last snapshot, and answers with `wound_up`. */
  | { type: "wind_up"; isStopped: boolean }
  // Carried out once every record so far is durable:
  /** With `onlyCalls`, the reply holds nothing but the calls that have these ids. */
  | {
      type: "replay_model";
      ask: ModelAsk;
      reply: RecordOf<"model_reply">;
      api: string | undefined;
      onlyCalls?: string[];
    }
  /** With `hasWait`, `approve` has been asked before, and said to wait. */
  | { type: "ask_approval"; ask: ToolAsk; callId: string; hasWait: boolean }
  | { type: "watch_wait"; wait: OpenWait }
  /** `wait` is given if it was open until now. */
  | { type: "end_wait"; id: string; end: WaitEnd; wait?: OpenWait }
  | { type: "run_tool"; ask: ToolAsk; callId: string; arguments: Record<string, unknown> }
  | { type: "answer_tool"; ask: ToolAsk; result: ToolResult }
  /** For a result that is no longer held in memory. `seq` is that of its record. */
  | { type: "answer_tool_from_journal"; ask: ToolAsk; seq: number }
  /** Answers with `agent_synced` once the agent has had all that came before, and its requests so far have arrived. */
  | { type: "sync_with_agent" }
  /** First an agent releases what is `held`. */
  | { type: "report_result"; messageIds: string[]; result: RunResult; held: unknown[] };
