// All that the machine can have done. The shell carries these out in order.
import type { ToolPart, ToolResult } from "@fairlead/tool-stream";
import type { RecordOf, RunResult } from "../journal/records.ts";
import type { ModelAsk, RunnerFault, TimerName, ToolAsk } from "./inputs.ts";

export type Command =
  // At once
  | { type: "start_runner" }
  /** Stops the runner, which is not heard from again. `fault` is given if no other is going to be started. */
  | { type: "dismiss_runner"; fault?: RunnerFault }
  | { type: "resume_run"; messageId: string; turns: number; isAnswered: boolean }
  | { type: "deliver_message"; messageId: string; text: string; parts?: ToolPart[] }
  | { type: "abort_agent" }
  | { type: "retry_in_agent" }
  | { type: "nudge_agent"; text: string }
  | { type: "call_model"; ask: ModelAsk; callId: string; delayMs: number }
  /** `status` is given for a failure of the provider's that is being replayed. */
  | { type: "refuse_model"; ask: ModelAsk; message: string; status?: number }
  /** Aborts every model call, approval and tool call that is under way. */
  | { type: "abort_work"; reason: string }
  | { type: "set_timer"; name: TimerName; ms: number }
  | { type: "clear_timer"; name: TimerName }
  | { type: "warn"; message: string }
  // Once every record so far is durable
  | { type: "replay_model"; ask: ModelAsk; reply: RecordOf<"model_reply">; api: string | undefined }
  | { type: "ask_approval"; ask: ToolAsk; callId: string }
  | { type: "run_tool"; ask: ToolAsk; callId: string; arguments: Record<string, unknown> }
  | { type: "answer_tool"; ask: ToolAsk; result: ToolResult }
  | { type: "report_result"; messageIds: string[]; result: RunResult };
