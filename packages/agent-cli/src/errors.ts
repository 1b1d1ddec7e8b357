import { brandError } from "@fairlead/internals";

export type AgentCliErrorCode = "invalid_profile" | "invalid_option" | "program_not_found";

export class AgentCliError extends Error {
  static {
    brandError(this, "AgentCliError");
  }

  override readonly name = "AgentCliError";
  readonly code: AgentCliErrorCode;

  constructor(code: AgentCliErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
