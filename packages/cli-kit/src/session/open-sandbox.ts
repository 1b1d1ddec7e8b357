import { openSandbox as openFromSettings } from "@fairlead/harness";
import { checkSandboxOptions, createSandbox, type Sandbox, SandboxError } from "@fairlead/sandbox";
import { FLAG_LABELS } from "../endpoint-flags.ts";
import { UsageError } from "../program.ts";
import { type SandboxFlags, sandboxSettings } from "../sandbox-flags.ts";
import { configPathsToHide, configuredConfinement } from "./config.ts";

/** Refuses early the flags that no sandbox would accept, on any machine. */
export function checkSandboxFlags(flags: SandboxFlags & { cwd: string }): void {
  try {
    checkSandboxOptions({ ...sandboxSettings(flags), labels: FLAG_LABELS });
  } catch (error) {
    throw error instanceof SandboxError ? new UsageError(error.message) : error;
  }
}

/** For a command that opens sandboxes later: refuses now if it could open none. */
export async function requireIsolation({ isolation }: SandboxFlags, warn: (message: string) => void): Promise<void> {
  if (isolation === "off") return;
  await (await createSandbox({ isolation, labels: FLAG_LABELS, onEvent: ({ message }) => warn(message) })).close();
}

/** The sandbox that the flags describe, for a command that has no session. */
export function openSandbox(
  flags: SandboxFlags & { cwd: string },
  { hidden, readOnly, warn }: { hidden: string[]; readOnly?: string[]; warn(this: void, message: string): void },
): Promise<Sandbox<string>> {
  const masked = [...hidden, ...configPathsToHide(flags)];
  return openFromSettings(
    { ...sandboxSettings({ ...configuredConfinement(), ...flags }), hidden: masked, readOnly, labels: FLAG_LABELS },
    warn,
  );
}
