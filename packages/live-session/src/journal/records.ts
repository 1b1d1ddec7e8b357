// The stored format. A later release may add fields, and records that it stores with `informational: true`, which a
// reader that does not know them skips. Anything else needs a new JOURNAL_FORMAT.
// This file has only the present format. `lift.ts` brings older records up to it as they are read.
import type { Agrees } from "@fairlead/internals";
import { toolPartSchema } from "@fairlead/tool-stream";
import { z } from "zod";
import { transcriptChangeSchema } from "../protocol/frames.ts";
import type { CallFiles, RunFiles, RunResult, SessionUsage } from "./results.ts";

export type { CallFiles, RunFiles, RunReason, RunResult, SessionUsage } from "./results.ts";

export const JOURNAL_FORMAT = 4;

const jsonObject = z.record(z.string(), z.unknown());
export const reasonSchema = z.enum(["completed", "aborted", "turn_limit", "budget", "error"]);

export const usageSchema = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  cost: z.number().optional(),
  isEstimated: z.literal(true).optional(),
});
true satisfies Agrees<SessionUsage, z.infer<typeof usageSchema>>;

const runEndSchema = z.object({
  reason: reasonSchema,
  error: z.string().optional(),
  retryable: z.boolean().optional(),
  isCutOff: z.literal(true).optional(),
  isRefused: z.literal(true).optional(),
});
export type RunEnd = z.infer<typeof runEndSchema>;

const changedFilesSchema = z.object({
  changes: z.array(
    z.object({
      path: z.string(),
      kind: z.enum(["added", "changed", "removed"]),
      leftOutFiles: z.int().optional(),
      isUncertain: z.literal(true).optional(),
      isLost: z.literal(true).optional(),
    }),
  ),
  count: z.int(),
});

const stepSchema = z.object({ from: z.string(), to: z.string(), edits: z.string().optional() });
/** Each writer is a call's id, after those of the calls that led to it, as in `call_2/call_1_2`. */
const ownStepSchema = stepSchema.extend({ by: z.array(z.string()) });
export type OwnStep = z.infer<typeof ownStepSchema>;

const callFilesSchema = changedFilesSchema.extend(stepSchema.shape);
true satisfies Agrees<CallFiles, z.infer<typeof callFilesSchema>>;

const runFilesSchema = changedFilesSchema.extend({
  isCovered: z.boolean(),
  leftOut: z.array(z.string()),
  late: z.array(changedFilesSchema.extend({ callId: z.string(), resultSeq: z.int().optional() })).optional(),
});
true satisfies Agrees<RunFiles, z.infer<typeof runFilesSchema>>;

export const waitSchema = z.object({
  id: z.string(),
  kind: z.string(),
  name: z.string(),
  arguments: jsonObject,
  details: z.unknown().optional(),
  offer: z.string().optional(),
  deadline: z.number().optional(),
  session: z.string().optional(),
});

export const waitEndSchema = z.object({
  outcome: z.enum(["answered", "expired", "cancelled"]),
  answer: z.unknown().optional(),
});
export type WaitEnd = z.infer<typeof waitEndSchema>;

const runResultSchema = z.object({
  ...runEndSchema.shape,
  answer: z.string(),
  value: z.unknown().optional(),
  turns: z.int(),
  usage: usageSchema,
  clearedMessages: z.array(z.object({ messageId: z.string(), text: z.string() })).optional(),
  files: runFilesSchema.optional(),
});
true satisfies Agrees<RunResult, z.infer<typeof runResultSchema>>;

function record<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  /** `at` is in milliseconds since the epoch. */
  return z.object({ type: z.literal(type), at: z.number(), ...shape });
}

const ids = z.array(z.string());
const flag = z.literal(true).optional();

/** With no `value`, it removes the note. */
const noteChangeSchema = z.object({
  kind: z.string(),
  key: z.string(),
  value: z.unknown().optional(),
  isListed: flag,
  endsWithTask: flag,
});
export type NoteChange = z.infer<typeof noteChangeSchema>;
/** They take effect after the rest of their record. */
const notes = z.array(noteChangeSchema).optional();

/** Set for a model call that is no turn of the main conversation, if the agent says so. */
const aside = z.enum(["subagent", "side"]).optional();

const toolIdentity = {
  callId: z.string(),
  name: z.string(),
  /** The tool call that made this one. */
  parentCallId: z.string().optional(),
  /** The `callId` of the model reply that asked for this call. */
  replyId: z.string().optional(),
  /** The name that the caller gave the call: the model's own id for it, or the `key` of `context.callTool`. */
  key: z.string().optional(),
  /** Of `name` and `arguments`. */
  digest: z.string(),
};

export const recordSchema = z.discriminatedUnion("type", [
  record("session_opened", {
    format: z.int(),
    name: z.string(),
    api: z.string(),
    model: z.string(),
    metadata: jsonObject.optional(),
    settings: jsonObject.optional(),
    /** A digest of the settings that shape a request: the model, the system prompt, the tools and so on. */
    setup: z.string().optional(),
    owner: z.string().optional(),
    /** Random. The first since the session was made or forked sets its calls apart from those of any other. */
    nonce: z.string().optional(),
    hasSnapshots: flag,
    /** Its host keeps notes, so none has to be inferred from its records. */
    hasNotes: flag,
    /** For a child session: the session and the tool call that started it. */
    parent: z.object({ name: z.string(), callId: z.string() }).optional(),
  }),
  record("runner_started", { pid: z.int().optional(), isRestart: z.boolean() }),
  record("runner_lost", { message: z.string() }),
  record("runner_reattached", {}),
  record("steer_taken", { messageId: z.string() }),
  /** `parts` is there if the message holds an image, which `text` only names. */
  record("user_message", {
    messageId: z.string(),
    text: z.string(),
    parts: z.array(toolPartSchema).optional(),
    /** The conversation before it is to be summarised. */
    compacts: flag,
    /** It carries on the task of the run before it. */
    isFollowUp: flag,
    notes,
  }),
  record("noted", { notes }),
  record("checkpoint", {
    ...transcriptChangeSchema.shape,
    messageId: z.string(),
    turns: z.int(),
    /** Effects whose outcome the agent did not have yet. They stay in the step. */
    pendingIds: ids.optional(),
  }),
  record("model_call", {
    callId: z.string(),
    digest: z.string(),
    gist: z.string(),
    isCompaction: flag,
    hasTools: flag,
    aside,
  }),
  record("model_reply", {
    callId: z.string(),
    text: z.string(),
    usage: usageSchema,
    durationMs: z.number(),
    firstTokenMs: z.number().optional(),
    /** The reply is a summary that replaces the older part of the transcript. */
    isCompaction: flag,
    aside,
    /** Set if it is another than the session's. */
    model: z.string().optional(),
    /** The reply reached its limit of output tokens. */
    isCutOff: flag,
    /** The model, or the provider's filter, declined to answer. */
    isRefused: flag,
    /** The reply has no text and no tool call. */
    isEmpty: flag,
    /** The provider's whole reply, from which the call is answered again after a crash. */
    native: jsonObject,
    /** The model's ids for tool calls whose arguments are cut off. */
    brokenCallIds: z.array(z.string()).optional(),
    /** The model's ids for calls of the agent's own tools, if that agent may run them without telling the host. */
    ownCallIds: ids.optional(),
  }),
  /** `retryInMs` is absent if the call is not made again. A failed call may still have cost something. */
  record("model_failed", {
    callId: z.string(),
    message: z.string(),
    /** The HTTP status that stands for the failure. Absent if the call was abandoned. */
    status: z.int().optional(),
    attempt: z.int(),
    retryInMs: z.number().optional(),
    usage: usageSchema.optional(),
    text: z.string().optional(),
  }),
  /** Gives a call its id before `approve` is shown it, so that the id can never come to mean another call. */
  record("approval_requested", toolIdentity),
  record("tool_call", {
    ...toolIdentity,
    arguments: jsonObject,
    /** The model made this call, and the agent answered it without asking the host. */
    isWithheld: flag,
    /** The agent runs this call itself. */
    runsInAgent: flag,
    /** It did so without telling the host, so this record was written afterwards. */
    isUnannounced: flag,
    /** A tool of the caller's own that is named `submit`, in a session that has none. */
    isOwnSubmit: flag,
    isReadOnly: flag,
    /** The call has an earlier record of this type, which a `tool_put_off` took back. */
    wasPutOff: flag,
  }),
  /** The host closed after a call's `tool_call` and before its start, so the next host may run it. */
  record("tool_put_off", { callId: z.string() }),
  record("tool_result", {
    callId: z.string(),
    parentCallId: z.string().optional(),
    content: z.string(),
    isError: z.boolean(),
    parts: z.array(toolPartSchema).optional(),
    /** What the tool returned to the tool or the agent that ran it. Kept only if that one may ask for it again. */
    value: z.unknown().optional(),
    /** The agent is to release what `value` stands for, once the run has its result. */
    isHeld: flag,
    /** Absent if the tool ran to its end. */
    outcome: z.enum(["not_run", "unknown"]).optional(),
    /** With snapshots: what the call changed in the workspace, if anything. */
    files: callFilesSchema.optional(),
    notes,
  }),
  record("warning", {
    /** `diverged`, `request_repaired` or `not_covered`. */
    code: z.string(),
    message: z.string(),
    /** With `diverged`: the calls that a restored agent did not ask for again. */
    callIds: ids.optional(),
    /** With `request_repaired`: all that is now done to this model's requests. */
    repairs: ids.optional(),
  }),
  /** A look at the workspace. */
  record("snapshot", {
    /** Absent if no snapshot could be taken. */
    id: z.string().optional(),
    /** What the session has done since the look before. */
    steps: z.array(ownStepSchema).optional(),
    /** The workspace's names for its own record of those steps, which it drops once this one is durable. */
    receipts: ids.optional(),
    /** The writers that are at work from now on, and do not report their writes. */
    suspects: ids.optional(),
    revision: z.string().optional(),
    /** The steps were found after a crash, and it is a guess that they are the session's. */
    isAfterCrash: flag,
  }),
  record("wait_opened", {
    ...waitSchema.shape,
    /** The call of this session's that waits. For a child's wait, it is the call that started the child. */
    callId: z.string(),
    /** Names the log that takes the answer, so that an answer can never reach a later wait with the same id. */
    token: z.string(),
    /** The call cannot be run again, so the wait ends with its host. */
    needsHost: flag,
  }),
  record("wait_settled", { id: z.string(), ...waitEndSchema.shape }),
  /** Nothing more can happen until one of these ends. `usedMs` is what the run has used of its `maxRunMs`. */
  record("waiting", { waits: z.array(waitSchema), usedMs: z.number().optional() }),
  /** All that a child session has used so far. */
  record("child_spent", { session: z.string(), usage: usageSchema }),
  /** A piece of the transcript that the `rewound` record after it goes back to. */
  record("transcript_set", transcriptChangeSchema.shape),
  record("rewound", {
    /** The `seq` of the last record that still counts. */
    to: z.int(),
    /** Only the conversation went back. */
    keepsFiles: flag,
    /** The workspace at that point. A `snapshot` record follows, with the changes of others that have stayed. */
    snapshot: z.string().optional(),
    /** The tool calls that the transcript lacks, as the model is to be told of them. */
    unreported: z.array(z.string()),
    /** The changes that take the notes back to that point. */
    notes,
    /** What it does to the files, in one step or none. The next `snapshot` record says that this is done. */
    steps: z.array(stepSchema).optional(),
    /** It takes back that many of the latest rewinds. */
    reverses: z.int().optional(),
    /** The rewind just before this one could not change the files, and this one takes it back. */
    hasFailed: flag,
    lastResult: runResultSchema.optional(),
  }),
  /** The records before this one are copied from the session `from`. Ids from here on end in `idSuffix`. */
  record("forked", { from: z.string(), idSuffix: z.string(), snapshot: z.string().optional(), notes }),
  record("stop_requested", { ...runEndSchema.shape, messageId: z.string() }),
  /** Ends a run, and with it every message up to `messageId`. Without `transcript`, the runner had no part in the end. */
  record("result", {
    ...runResultSchema.shape,
    messageId: z.string(),
    transcript: transcriptChangeSchema.optional(),
    /** Tool calls that were made, and that the runner which ended the run never asked for. */
    unclaimedIds: ids.optional(),
    notes,
  }),
]);

export type JournalRecord = z.infer<typeof recordSchema>;
export type RecordOf<Type extends JournalRecord["type"]> = Extract<JournalRecord, { type: Type }>;
export type Unstamped<Item> = Item extends unknown ? Omit<Item, "at"> : never;
