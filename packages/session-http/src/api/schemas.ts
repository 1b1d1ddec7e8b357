import { z } from "zod";
import { STATUS_OF_CODE } from "../errors.ts";
import type { CreateRequest, Diff, Forked, SessionEntry, UndoRequest, WentBack } from "./types.ts";

const seq = z.int().nonnegative();
const wholeNumber = z.coerce.number<string>().int().nonnegative();
const status = z.enum(["running", "idle", "waiting", "unreadable", "queued", "parked"]);
const reason = z.enum(["completed", "aborted", "turn_limit", "budget", "error"]);

const newName = z
  .string()
  .min(1)
  .max(200)
  // Such a name can be one segment of a URL's path, or of a file's.
  .refine(
    (name) => !/[\p{Cc}\p{Cs}/]|^\.\.?$/u.test(name),
    'must have no control character or "/", nor be "." or ".."',
  );

const part = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("image"), mimeType: z.string().startsWith("image/"), data: z.base64().min(1) }),
]);

const message = z
  .union([z.string(), z.array(part)], "must be text, or a list of text and image parts")
  .refine(
    (given) => (typeof given === "string" ? given.trim() : given.some((one) => one.type !== "text" || one.text.trim())),
    "needs some text, or an image",
  );

export const createBody = z.strictObject({ name: newName.optional(), message }) satisfies z.ZodType<CreateRequest>;
export const sendBody = z.strictObject({
  id: z
    .string()
    .regex(/^[!-~]{1,150}$/, "must be 1 to 150 ASCII characters, with no spaces")
    .optional()
    .describe("A message whose id the session has had before is not sent again"),
  message,
});
export const answerBody = z.strictObject({
  answer: z
    .unknown()
    .refine((answer) => answer !== undefined, "is missing")
    .describe("An approval takes true, false, or the reason for a refusal"),
});
export const abortBody = z.strictObject({
  force: z.boolean().optional().describe("Also takes the session from another process that has it open"),
});
export const undoBody = z.strictObject({
  to: seq.optional().describe("Goes back to just after this event. Default: to before the last run"),
  seen: seq.optional().describe("The last event that the user saw. A later message or undo refuses this one"),
  force: z.boolean().optional().describe("As yes, and also overwrites lines that someone else has changed"),
  yes: z.boolean().optional().describe("Includes the changes of which it is not known who made them"),
  partial: z.boolean().optional().describe("Leaves the files that are in the way, and takes back the rest"),
  keepsFiles: z.boolean().optional().describe("Takes back only the conversation"),
}) satisfies z.ZodType<UndoRequest>;
export const forkBody = z.strictObject({ name: newName.optional(), at: seq.optional() });

export const listQuery = z.object({
  status: status.optional(),
  limit: wholeNumber.min(1).max(1000).default(100),
  offset: wholeNumber.default(0),
});
export const historyQuery = z.object({
  through: wholeNumber.optional().describe("Default: the end"),
  limit: wholeNumber.max(1000).default(100).describe("About how many events"),
});
export const eventsQuery = z.object({
  after: wholeNumber.default(0).describe("The header Last-Event-ID overrides it"),
});
export const diffQuery = z.object({ step: wholeNumber.min(1).optional().describe("The seq of a tool_result") });

const usage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  cost: z.number().optional(),
});
const wait = z.object({
  id: z.string(),
  kind: z.string(),
  name: z.string(),
  deadline: z.number().optional(),
  session: z.string().optional(),
});
const changes = z.array(
  z.object({
    path: z.string(),
    kind: z.enum(["added", "changed", "removed"]),
    leftOutFiles: z.int().optional(),
    isUncertain: z.literal(true).optional(),
    isLost: z.literal(true).optional(),
  }),
);

const entry = z.object({
  name: z.string(),
  status,
  isHosted: z
    .boolean()
    .describe("Whether a live process has it open. One that is running without that was interrupted"),
  createdAt: z.number(),
  updatedAt: z.number(),
  model: z.string().optional(),
  usage,
  firstMessage: z.string().optional(),
  lastReason: reason.optional(),
  waits: z.array(wait.extend({ preview: z.string() })).optional(),
  owner: z.string().optional(),
  parent: z.string().optional(),
  childCount: z.int().optional(),
  label: z.string().optional(),
  problem: z.string().optional(),
}) satisfies z.ZodType<SessionEntry>;

export const eventReply = z.looseObject({
  type: z.string(),
  at: z.number(),
  seq: seq.optional().describe("Absent from a live event, which is not stored"),
});
export const listReply = z.object({ sessions: z.array(entry), hasMore: z.boolean() });
export const detailsReply = entry.extend({
  waits: z.array(
    wait.extend({
      arguments: z.record(z.string(), z.unknown()),
      details: z.unknown().optional(),
      isAnswered: z.literal(true).optional(),
    }),
  ),
  lastResult: z.looseObject({ reason, answer: z.string(), error: z.string().optional(), usage }).optional(),
  children: z.array(z.string()),
  lastSeq: seq,
});
export const historyReply = z.object({ session: entry, events: z.array(eventReply), after: seq, through: seq });
export const nameReply = z.object({ name: z.string() });
export const idReply = z.object({ id: z.string() });
export const diffReply = z.object({
  changes,
  patch: z.string(),
  isCut: z.boolean(),
  isCovered: z.boolean(),
}) satisfies z.ZodType<Diff>;
export const undoReply = z.object({
  to: seq,
  before: seq,
  changes,
  untouched: z.array(z.string()),
  lost: z.array(z.string()).optional(),
  isPastCrash: z.literal(true).optional(),
  movedHead: z.object({ from: z.string(), to: z.string() }).optional(),
}) satisfies z.ZodType<WentBack>;
export const forkReply = z.object({
  name: z.string(),
  at: seq,
  warnings: z.array(z.string()),
}) satisfies z.ZodType<Forked>;
export const errorReply = z.object({
  error: z.object({ code: z.enum(Object.keys(STATUS_OF_CODE)), message: z.string() }),
});
