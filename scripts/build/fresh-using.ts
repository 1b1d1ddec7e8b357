import type { Options } from "tsup";

const DISPOSAL = /(__callDispose\d*\(_stack\d*,\s*_error\d*,\s*)(_hasError\d*)\)/g;

/**
 * esbuild lowers `using` to `catch (_) { var _error = _, _hasError = true }`, and never clears the flag. So a block that
 * failed once throws that error again on each later pass of a loop. This clears the flag as it is read.
 */
export function clearErrorFlags(code: string): string {
  return code.replace(DISPOSAL, "$1[$2, $2 = false][0])");
}

export const freshUsing: NonNullable<Options["plugins"]>[number] = {
  name: "fresh-using",
  renderChunk: (code) => ({ code: clearErrorFlags(code) }),
};
