import { z } from "zod";
import { STATUS_OF_CODE } from "../errors.ts";
import type {
  Applied,
  ApplyRequest,
  Review,
  TakeBackRequest,
  CreateRequest,
  Diff,
  Forked,
  SessionEntry,
  UndoRequest,
  WentBack,
} from "./types.ts";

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

export const createBody = z.strictObject({
  name: newName.optional(),
  message,
  inCopy: z.boolean().optional().describe("It works in a copy of the folder"),
}) satisfies z.ZodType<CreateRequest>;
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
    .describe("An approval takes true, false, the reason for a refusal, or { always: true } to save its offer"),
});
export const abortBody = z.strictObject({
  force: z.boolean().optional().describe("Also takes the session from another process that has it open"),
});
const merging = {
  isPreview: z.boolean().optional().describe("Changes nothing, but says what it would do, and what is in the way"),
  force: z.boolean().optional().describe("As yes, and also overwrites lines that someone else has changed"),
  yes: z.boolean().optional().describe("Includes the changes of which it is not known who made them"),
  partial: z.boolean().optional().describe("Leaves the files that are in the way, and does the rest"),
};
const scopeOf = <Input>(number: z.ZodType<number, Input>) => ({
  step: number.optional().describe("One call's changes, by the seq of its tool_result"),
  run: number.optional().describe("One run's changes, by the seq of its result"),
  after: z
    .union([z.literal("fork"), number])
    .optional()
    .describe("The changes since this event, or since the fork"),
  through: number.optional().describe("The changes up to this event"),
});
export const redoBody = z.strictObject({
  ...merging,
  seen: seq.optional().describe("The last event that the user saw. A later message or undo refuses this one"),
});
export const undoBody = redoBody.extend({
  to: seq.optional().describe("Goes back to just after this event. Default: to before the last run"),
  keepsFiles: z.boolean().optional().describe("Takes back only the conversation"),
}) satisfies z.ZodType<UndoRequest>;
export const takeBackBody = redoBody.extend({
  ...scopeOf(seq),
  paths: z.array(z.string().min(1)).optional(),
}) satisfies z.ZodType<TakeBackRequest>;
export const applyBody = z.strictObject({
  ...merging,
  toRoot: z.boolean().optional().describe("For a fork of a fork: into the folder that the first came from"),
  isBack: z.boolean().optional().describe("Takes back the last apply"),
  version: z.string().optional().describe("A preview's. Later changes or a later apply refuse this one"),
}) satisfies z.ZodType<ApplyRequest>;
export const forkBody = z.strictObject({ name: newName.optional(), at: seq.optional() });

export const listQuery = z.object({
  status: status.optional(),
  search: z.string().optional().describe("Words that must all be in the name or the first message"),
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
export const scopeQuery = z.object(scopeOf(wholeNumber));
export const reviewQuery = scopeQuery.extend({
  path: z.string().optional().describe("Only this file, with its diff"),
  context: wholeNumber.optional().describe("Unchanged lines around each change. Default 3"),
  counts: z.literal("all").optional().describe("Counts the lines of all files, and gives no diff"),
});

const usage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  cost: z.number().optional(),
  isEstimated: z.literal(true).optional(),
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
  forkedFrom: z.string().optional(),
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
      offer: z.string().optional(),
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
export const patchReply = z.string();
const reviewedFile = changes.element.extend({
  movedFrom: z.string().optional(),
  version: z.string(),
  added: z.int().optional(),
  removed: z.int().optional(),
  diff: z
    .object({
      hunks: z.array(z.object({ oldStart: z.int(), newStart: z.int(), lines: z.array(z.string()) })),
      notes: z.array(z.string()),
      images: z.object({ before: z.string().optional(), after: z.string().optional() }).optional(),
    })
    .optional(),
});
export const reviewReply = z.object({
  files: z.array(reviewedFile),
  isCounted: z.boolean(),
  isCovered: z.boolean(),
}) satisfies z.ZodType<Review>;
export const reviewWaitReply = z.object({ file: reviewedFile.optional() });
const paths = z.array(z.string());
export const outcomeReply = z.object({
  changes,
  untouched: paths,
  lost: paths.optional(),
  obstacles: z.object({ conflicts: paths, uncertain: paths, inUse: paths }).optional(),
});
export const applyReply = outcomeReply.extend({
  workspace: z.string(),
  version: z.string(),
}) satisfies z.ZodType<Applied>;
export const undoReply = outcomeReply.extend({
  to: seq,
  before: seq,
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
