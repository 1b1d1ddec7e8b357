// A stored run, as users see it. `run.ts` has the schemas, and checks that they agree with these.

type Image = { mimeType: string; data: string };

export type ToolCall = { id: string; name: string; arguments: Record<string, unknown> };

export type ToolMessage = {
  role: "tool";
  toolCallId: string;
  name: string;
  content: string;
  images?: Image[] | undefined;
  isError: boolean;
};

export type Message =
  | { role: "user"; content: string; images?: Image[] | undefined }
  | {
      role: "assistant";
      content: string;
      reasoning?: string | undefined;
      toolCalls: ToolCall[];
      /** Set on an attempt that failed or was aborted. The model does not see it again. */
      error?: string | undefined;
      /** Cut off by the output limit. */
      isCutOff?: boolean | undefined;
    }
  | ToolMessage;

export type Spend = {
  usage: {
    inputTokens: number;
    outputTokens: number;
    cacheReadTokens: number;
    cacheWriteTokens: number;
    totalTokens: number;
  };
  /** In dollars. Null if the model's price is unknown. */
  cost: number | null;
};

export type Feedback = {
  kind: "good" | "bad" | "correction";
  /** A correction needs one. */
  note?: string | undefined;
  /** In ISO 8601, as are all times of a run. */
  time: string;
};

export type Scorecard = {
  criteria: {
    name: string;
    weight: number;
    grader: "contains" | "regex" | "command" | "judge" | "code";
    /** From 0 to 1. Null if the grader failed; `reason` then says how. */
    score: number | null;
    reason: string;
    modelLabelled: boolean;
  }[];
  /** The weighted mean. Null if any grader failed. */
  total: number | null;
  /** The version of the machine whose rubric this is. */
  version: string;
  time: string;
  /**
   * The spend of this grading alone, with rejected answers. Priming is charged to one of the gradings that waited for
   * it. An aborted grading has no scorecard, and leaves its spend to `takeSpend()`.
   */
  judge?: (Spend & { model: string }) | undefined;
};

export type FinishedRun = Spend & {
  id: string;
  machine: string;
  version: string;
  /** The conversation, or the suite, that the run belongs to. */
  session: string;
  interactive: boolean;
  case?: { name: string; reference?: string | undefined } | undefined;
  model: string;
  instructions: string;
  tools: { name: string; description: string; inputSchema: Record<string, unknown> }[];
  input: string;
  /** What the model had in view before the input. */
  history: Message[];
  /** From the input on: every reply, failed attempt, tool result and further user message. */
  trajectory: Message[];
  /** The text of the last reply. */
  output: string;
  stopReason: "completed" | "length" | "turn_limit" | "aborted" | "error";
  error?: string | undefined;
  startedAt: string;
  endedAt: string;
};
