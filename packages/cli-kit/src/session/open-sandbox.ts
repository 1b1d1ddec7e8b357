import { openSandbox as openFromSettings } from "@fairlead/harness";
import { checkSandboxOptions, type Sandbox, SandboxError } from "@fairlead/sandbox";
import { FLAG_LABELS } from "../endpoint-flags.ts";
import { UsageError } from "../program.ts";
import { type SandboxFlags, sandboxSettings } from "../sandbox-flags.ts";
import { configPathsToHide } from "./config.ts";

/** Refuses early the flags that no sandbox would accept, on any machine. */
export function checkSandboxFlags(flags: SandboxFlags & { cwd: string }): void {
  try {
    checkSandboxOptions({ ...sandboxSettings(flags), labels: FLAG_LABELS });
  } catch (error) {
    throw error instanceof SandboxError ? new UsageError(error.message) : error;
  }
}

/** The sandbox that the flags describe, for a command that has no session. */
export function openSandbox(
  flags: SandboxFlags & { cwd: string },
  { hidden, warn }: { hidden: string[]; warn(this: void, message: string): void },
): Promise<Sandbox<string>> {
  const masked = [...hidden, ...configPathsToHide(flags)];
  return openFromSettings({ ...sandboxSettings(flags), hidden: masked, labels: FLAG_LABELS }, warn);
}
