import { brandError } from "@fairlead/internals";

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
