import { brandError } from "@fairlead/internals";

export type SandboxErrorCode =
  | "invalid_option"
  | "invalid_path"
  | "closed"
  | "file_changed"
  | "isolation_unavailable"
  | "outside_workspace"
  | "port_in_use"
  | "program_not_found"
  | "spawn_failed"
  | "workspace_too_wide";

export class SandboxError extends Error {
  static {
    brandError(this, "SandboxError");
  }

  override readonly name = "SandboxError";
  readonly code: SandboxErrorCode;

  constructor(code: SandboxErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function invalid(message: string, options?: ErrorOptions): SandboxError {
  return new SandboxError("invalid_option", message, options);
}
