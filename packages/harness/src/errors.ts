import { brandError } from "@fairlead/internals";

/**
 * - `invalid_option`: a setting cannot be used.
 * - `missing_key`: the provider needs a key, and there is none.
 * - `copy_failed`: git's history could not be copied into a fork.
 * - `moved_on`: the session has changed since the preview whose `version` was given.
 */
export type HarnessErrorCode = "invalid_option" | "missing_key" | "copy_failed" | "moved_on";

/** The settings cannot be used as they are. The message names the setting and the fix. */
export class HarnessError extends Error {
  static {
    brandError(this, "HarnessError");
  }

  override readonly name = "HarnessError";
  readonly code: HarnessErrorCode;

  constructor(code: HarnessErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function invalid(message: string): HarnessError {
  return new HarnessError("invalid_option", message);
}
