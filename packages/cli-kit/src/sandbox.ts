import { openSandbox as openFromSettings } from "@fairlead/harness";
import { checkSandboxOptions, createSandbox, type Sandbox, SandboxError } from "@fairlead/sandbox";
import { configPathsToHide, configuredConfinement } from "./config.ts";
import { UsageError } from "./program.ts";
import { FLAG_LABELS, type Settings } from "./settings.ts";

type Warn = (message: string) => void;

/** Refuses early the flags that no sandbox would accept, on any machine. */
export function checkSandboxFlags(flags: Settings): void {
  try {
    checkSandboxOptions({ ...flags, labels: FLAG_LABELS });
  } catch (error) {
    throw error instanceof SandboxError ? new UsageError(error.message) : error;
  }
}

/** For a command that opens sandboxes later: refuses now if it could open none. */
export async function requireIsolation({ isolation }: Settings, warn: Warn): Promise<void> {
  if (isolation === "off") return;
  await (await createSandbox({ isolation, labels: FLAG_LABELS, onEvent: ({ message }) => warn(message) })).close();
}

/** For a command that has no session. */
export function openSandbox(settings: Settings & { workspace: string }, warn: Warn): Promise<Sandbox<string>> {
  const hidden = [...(settings.hidden ?? []), ...configPathsToHide(settings)];
  return openFromSettings({ ...configuredConfinement(), ...settings, hidden, labels: FLAG_LABELS }, warn);
}
