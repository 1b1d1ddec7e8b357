import { brandError, describeIssues } from "@fairlead/internals";
import type { z } from "zod";

/**
 * - `name_taken`: the name belongs to a different task, or to a session outside the fleet.
 * - `wrong_status`: `retry` of a task that has ended, `openChanges` or `openHistory` of one without a `snapshot`, or
 *   `apply` or `undo` of one that is queued or running.
 * - `queue_full`: 1,000 steers are already waiting.
 * - `workspace_missing`: the folder does not exist, or cannot be marked.
 * - `too_large`: the folder is over `maxBytes`, or has over a million files.
 * - `unavailable`: Postgres was out of reach at the start, or later for 30 s.
 * - `storage_failed`: Postgres refused a statement.
 * - `newer_format`: the tables are from a later release.
 */
export type FleetErrorCode =
  | "invalid_option"
  | "name_taken"
  | "not_found"
  | "wrong_status"
  | "queue_full"
  | "workspace_missing"
  | "too_large"
  | "unavailable"
  | "storage_failed"
  | "newer_format"
  | "closed";

export class FleetError extends Error {
  static {
    brandError(this, "FleetError");
  }

  override readonly name = "FleetError";
  readonly code: FleetErrorCode;

  constructor(code: FleetErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function validate<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new FleetError("invalid_option", `${what} is not valid: ${describeIssues(parsed.error)}`, {
    cause: parsed.error,
  });
}
