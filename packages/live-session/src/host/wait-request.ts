import { z } from "zod";
import { invalid, parseOptions } from "../errors.ts";
import { APPROVAL, CHILD } from "../journal/waits.ts";
import { jsonFault } from "../protocol/json-fault.ts";

export interface WaitRequest {
  /** A word of your own, such as `question` or `timer`, by which whoever answers tells waits apart. */
  kind: string;
  /** JSON for whoever answers, such as the text of the question. */
  details?: unknown;
  /** The wait's id is `CALL_ID.KEY`. Default: 1 for the call's first wait, 2 for its second, and so on. */
  key?: string;
  /** When to give up, in milliseconds since the epoch. The one that was given before a restart holds. */
  deadline?: number;
  /** Ends the wait early. `waitFor` then rejects. */
  signal?: AbortSignal;
}

export interface WaitOutcome {
  /** The deadline came first, and there is no answer. */
  isExpired: boolean;
  answer: unknown;
}

const waitRequestSchema = z.object({
  kind: z
    .string()
    .regex(/^[\w.-]{1,64}$/, "must be a word of up to 64 letters, digits, dots or dashes")
    .refine((kind) => kind !== APPROVAL && kind !== CHILD, `"${APPROVAL}" and "${CHILD}" are the session's own kinds`),
  details: z.unknown().optional(),
  key: z
    .string()
    .regex(/^[\w.-]{1,100}$/, "must have 1 to 100 letters, digits, dots or dashes")
    .optional(),
  deadline: z.number().optional(),
});

export function checkWaitRequest(request: WaitRequest): z.infer<typeof waitRequestSchema> {
  const checked = parseOptions(waitRequestSchema, request, "waitFor");
  const fault = checked.details !== undefined && jsonFault(checked.details);
  if (fault) throw invalid(`waitFor.details must be JSON, and holds ${fault}`);
  return checked;
}
