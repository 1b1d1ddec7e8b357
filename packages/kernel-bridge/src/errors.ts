import { brandError } from "@fairlead/internals";

/** The message of `start_failed` and `kernel_died` ends with Python's last output. */
export type KernelErrorCode =
  | "invalid_option"
  | "start_failed"
  | "provision_failed"
  | "kernel_died"
  | "fork_failed"
  | "too_many_shells"
  | "cell_too_large"
  | "closed";

/** A failure of the kernel itself. What goes wrong in a cell is reported in the cell's result. */
export class KernelError extends Error {
  static {
    brandError(this, "KernelError");
  }

  override readonly name = "KernelError";
  readonly code: KernelErrorCode;

  constructor(code: KernelErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
