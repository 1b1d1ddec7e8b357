import { brandError } from "@fairlead/internals";

export type McpErrorCode = "invalid_config" | "invalid_option";

export class McpError extends Error {
  static {
    brandError(this, "McpError");
  }

  override readonly name = "McpError";
  readonly code: McpErrorCode;

  constructor(code: McpErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** With its causes, since `fetch` says only "fetch failed". */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const cause = error.cause instanceof Error ? describeError(error.cause) : "";
  return error.message.includes(cause) ? error.message : `${error.message}: ${cause}`;
}
