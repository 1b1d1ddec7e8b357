import { brandError, describeIssues } from "@fairlead/internals";
import type { z } from "zod";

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
