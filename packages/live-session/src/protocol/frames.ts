// The live-session wire. A peer that offers no features gets exactly the base frames; all else is negotiated.
import { defineMessage, defineRequest } from "@fairlead/frame-codec";
import { toolPartSchema } from "@fairlead/tool-stream";
import { z } from "zod";
import { modelProfileSchema } from "./model.ts";

/**
 * - `stream`: the bridge's frames carry model calls (any API, streamed, as request deltas), requests can be
 *   cancelled, and both ends send keepalives.
 * - `resume`: the runner checkpoints its transcript, and can be rebuilt from it. Needs `stream`.
 * - `parts`: a message may hold images. Needs `stream`.
 * - `output`: the host may give the schema of `submit`'s arguments, or take that tool away. Needs `stream`.
 * - `nudge`: the host may have the agent prompted again within a run. Needs `stream`.
 * - `own_tools`: the agent may announce a call of a tool of its own, which it runs when the host says so. Needs `stream`.
 */
export const FEATURES = ["stream", "resume", "parts", "output", "nudge", "own_tools"] as const;

export const KEEPALIVE_MS = 30_000;

const jsonObject = z.record(z.string(), z.unknown());

/** Turns the last checkpoint's transcript into the present one. Entries are the agent's own, opaque to the host. */
export const transcriptChangeSchema = z.object({ keep: z.int().nonnegative(), append: z.array(z.unknown()) });
export type TranscriptChange = z.infer<typeof transcriptChangeSchema>;

// Host to runner

const toolSpecSchema = z.object({
  name: z.string().min(1),
  description: z.string().default(""),
  parameters: jsonObject.default({ type: "object", properties: {} }),
  /** `stream`: the host can run calls of this tool side by side, and itself keeps all others in order. */
  parallel: z.boolean().optional(),
});

export const sessionStart = defineMessage(
  "session_start",
  z.object({
    session_id: z.string().nullish(),
    system: z.string().nullish(),
    tools: z.array(toolSpecSchema).nullish(),
    files: z.record(z.string(), z.string()).nullish(),
    turn_cap: z.int().min(1).optional().catch(undefined),
    max_output_tokens: z.int().min(1).optional().catch(undefined),
    context_window: z.int().min(1024).optional().catch(undefined),
    conversation_scope: z.enum(["session", "turn"]).optional().catch(undefined),
    features: z.array(z.string()).optional(),
    /** `stream`: the API and the model. */
    model: modelProfileSchema.optional(),
    /** `stream`: allows `compacting`. */
    compaction: z.boolean().optional(),
    /** `output`: false for no `submit` tool, or the schema of its arguments. */
    submit: z.union([z.literal(false), z.object({ parameters: jsonObject })]).optional(),
  }),
);
export type SessionStart = z.output<typeof sessionStart.schema>;

export const userMessage = defineMessage(
  "user_message",
  z.object({
    msg_id: z.string().nullish(),
    text: z.string(),
    /** `parts`: if the message has an image, its texts and images in order. */
    parts: z.array(toolPartSchema).optional(),
    /** `stream`: summarise the conversation before this message, however short it is. A runner may ignore it. */
    compacts: z.boolean().optional(),
  }),
);
export const abort = defineMessage("abort", z.object({ reason: z.string().nullish() }));
export const ping = defineMessage("ping", z.object({ nonce: z.unknown().optional() }));
export const shutdown = defineMessage("shutdown", z.object({}));

/** `resume`: part of the transcript to start from. Any number of these precede `session_start`. */
export const restore = defineMessage("restore", z.object({ entries: z.array(z.unknown()) }));
/** `resume`: go on with the run that the restored transcript is in the middle of. */
export const resumeRun = defineMessage(
  "resume_run",
  z.object({
    msg_id: z.string(),
    turns: z.int().nonnegative(),
    /** The next turn has its reply already, and its tools may have run: no summary may come before it. */
    is_answered: z.boolean().optional(),
    /** `own_tools`: the step is not replayed. Prompt the agent with this text, which says what became of its calls. */
    notice: z.string().optional(),
  }),
);
export type ResumeFrame = z.output<typeof resumeRun.schema>;
/** `stream`: the model call in flight is about to fail, and is worth making again. */
export const retryCall = defineMessage("retry_call", z.object({}));

/** `nudge`: the reply that is about to end is no answer. If the agent stops after it, prompt it with this text. */
export const nudge = defineMessage("nudge", z.object({ text: z.string() }));

// Runner to host

export const hello = defineMessage(
  "hello",
  z.object({
    node_version: z.string().optional(),
    pi_version: z.string().optional(),
    mode: z.string().optional(),
    max_concurrent: z.int().optional(),
    transport: z.string().optional(),
    features: z.array(z.string()).optional(),
  }),
);

export const state = defineMessage(
  "state",
  z.object({
    status: z.enum(["idle", "running"]),
    turns: z.int().nonnegative(),
    /** On an idle that ends a run: `completed`, `aborted`, `turn_limit` or `error`. */
    reason: z.string().optional(),
    /** The newest message that the run covers. */
    msg_id: z.string().optional(),
    /** The ids of the steers that an abort discarded. */
    cleared_steers: z.array(z.string()).optional(),
    error: z.string().optional(),
    /** `resume`: on the first state, whether this agent can be checkpointed. */
    restorable: z.boolean().optional(),
    /** `own_tools`, on the first state: the agent runs no tool that it has not announced. */
    announces_calls: z.boolean().optional(),
    /** `own_tools`, on the first state: the agent cannot repeat a step, so every `resume_run` must have a notice. */
    resumes_by_prompt: z.boolean().optional(),
    /** `own_tools`, on the first state: the agent means the model that it names, so no other may stand in for it. */
    names_models: z.boolean().optional(),
    /** `own_tools`: the agent's answer, where that is not the text of the model's last reply. */
    answer: z.string().optional(),
    /** `resume`: the transcript at the end of a run. It rides here so that the two cannot be separated by a crash. */
    transcript: transcriptChangeSchema.optional(),
  }),
);
export type StateFrame = z.output<typeof state.schema>;

/** `resume`: sent just before a model call. `msg_id` is the newest message in the transcript. */
export const checkpoint = defineMessage(
  "checkpoint",
  transcriptChangeSchema.extend({
    msg_id: z.string(),
    turns: z.int().nonnegative(),
    /** The `ref` of each tool request that the agent is still waiting for. */
    awaiting: z.array(z.int()).optional(),
  }),
);
export type CheckpointFrame = z.output<typeof checkpoint.schema>;

/** `stream`: the next model call summarises the transcript, and is no turn of the conversation. */
export const compacting = defineMessage("compacting", z.object({}));
export const pong = defineMessage("pong", z.object({ nonce: z.unknown().optional() }));
export const episodeError = defineMessage("episode_error", z.object({ note: z.string() }));

/** Each means what it does in an adapter's `OwnCall`. */
const ownCallSchema = z.object({
  readOnly: z.boolean().optional(),
  idempotent: z.boolean().optional(),
  needsApproval: z.boolean().optional(),
  writes: z.array(z.string()).optional(),
  startsWithSiblings: z.boolean().optional(),
  delegates: z.boolean().optional(),
  holds: z.boolean().optional(),
});
export type OwnCallTraits = z.output<typeof ownCallSchema>;

const toolResultSchema = z.object({
  content: z.string(),
  is_error: z.boolean().nullish(),
  parts: z.array(toolPartSchema).optional(),
  /** `own_tools`: what the agent's own tool returned, as JSON. */
  value: z.unknown().optional(),
});

export const toolCall = defineRequest({
  request: defineMessage(
    "tool_request",
    z.object({
      name: z.string(),
      arguments: jsonObject,
      /** `stream`: the id that the model gave the call. */
      model_call_id: z.string().optional(),
      /** `resume`: a number by which a checkpoint can name this request. */
      ref: z.int().optional(),
      /** `own_tools`: the agent runs this call itself, once it gets `run_own_call` with this request's `ref`. */
      own: ownCallSchema.optional(),
      /** `own_tools`: the agent asks that a person approve this call of a host's tool. */
      needs_approval: z.boolean().optional(),
    }),
  ),
  reply: defineMessage("tool_response", toolResultSchema),
});
export type ToolRequest = z.output<typeof toolCall.request.schema>;

/**
 * `own_tools`: the host has journalled a call that the agent announced, and the agent is to run it now. A call that is
 * refused, or has its result already, never gets this. Its `tool_response` follows once the result is durable.
 */
export const ownCall = defineRequest({
  request: defineMessage("run_own_call", z.object({ ref: z.int(), call_id: z.string(), idempotency_key: z.string() })),
  reply: defineMessage(
    "own_call_result",
    toolResultSchema.extend({ outcome: z.enum(["not_run", "unknown"]).optional() }),
  ),
});
/** `own_tools`: a run's result is durable. These are the values of its calls with `holds`, whichever runner made them. */
export const releaseHeld = defineRequest({
  request: defineMessage("release_held", z.object({ values: z.array(z.unknown()) })),
  reply: defineMessage("held_released", z.object({})),
});
/** `own_tools`: a piece of output from a call that the agent is running. */
export const ownCallOutput = defineMessage("own_call_output", z.object({ ref: z.int(), text: z.string() }));

/** `own_tools`: a call that the agent is running waits for an answer. Cancelling the request ends the wait. */
export const ownCallWait = defineRequest({
  request: defineMessage(
    "own_call_wait",
    z.object({
      ref: z.int(),
      kind: z.string(),
      details: z.unknown().optional(),
      key: z.string().optional(),
      deadline: z.number().optional(),
    }),
  ),
  reply: defineMessage("own_call_answer", z.object({ is_expired: z.boolean(), answer: z.unknown().optional() })),
});

const noteKindSchema = z.object({
  name: z.string(),
  maxKeys: z.int().positive().optional(),
  endsWithTask: z.boolean().optional(),
  isListed: z.boolean().optional(),
});
const noteActionSchema = z.discriminatedUnion("do", [
  z.object({ do: z.literal("get"), kind: noteKindSchema, key: z.string().optional() }),
  z.object({ do: z.literal("set"), kind: noteKindSchema, key: z.string(), value: z.unknown().optional() }),
  z.object({ do: z.literal("save") }),
]);
export type NoteAction = z.output<typeof noteActionSchema>;

/**
 * `own_tools`: a call that the agent is running uses its notes. A `get` without a key gives all of that kind. The kinds
 * that start with `fairlead.` are out of reach.
 */
export const ownCallNotes = defineRequest({
  request: defineMessage("own_call_notes", z.object({ ref: z.int(), action: noteActionSchema })),
  reply: defineMessage(
    "own_call_noted",
    z.object({ notes: z.array(z.object({ key: z.string(), value: z.unknown() })) }),
  ),
});

/** A model call without `stream`: a whole Chat Completions request, and a whole reply. */
export const wholeModelCall = defineRequest({
  request: defineMessage("llm_request", z.object({ openai_body: jsonObject })),
  reply: defineMessage("llm_response", z.object({ completion: jsonObject.nullish(), error: z.string().nullish() })),
});
