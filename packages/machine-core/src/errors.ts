import { brandError } from "@fairlead/internals";
import type { z } from "zod";

/**
 * - `invalid_machine`, `invalid_cases`: the message names the file, and the field or line. Files are UTF-8 or UTF-16,
 *   of up to 64 MiB.
 * - `no_criteria`: there is nothing to grade by.
 * - `not_found`, `invalid_record`: there is no such run, or a stored record has another shape.
 */
export type MachineErrorCode =
  "invalid_machine" | "invalid_cases" | "invalid_option" | "invalid_record" | "not_found" | "no_criteria";

export class MachineError extends Error {
  static {
    brandError(this, "MachineError");
  }

  override readonly name = "MachineError";
  readonly code: MachineErrorCode;

  constructor(code: MachineErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

const MAX_PROBLEMS_SHOWN = 8;

/** Parses, or throws an error that names `subject` and each bad field. */
export function checked<T>(schema: z.ZodType<T>, value: unknown, code: MachineErrorCode, subject: string): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => {
    const field = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
    const problem = message.replace(/^Invalid input: expected \w+, received undefined$/, "is missing");
    return field ? `${field.replace(/^\./, "")}: ${problem}` : problem;
  });
  const hidden = problems.length - MAX_PROBLEMS_SHOWN;
  const shown = problems.slice(0, MAX_PROBLEMS_SHOWN).join("; ");
  throw new MachineError(code, `${subject}: ${shown}${hidden > 0 ? `; and ${hidden} more` : ""}`);
}
