import { openSandbox as openFromSettings } from "@fairlead/harness";
import type { Sandbox } from "@fairlead/sandbox";
import { FLAG_LABELS } from "../endpoint-flags.ts";
import type { LastingFlags } from "./flags.ts";
import { sandboxSettings } from "./harness-options.ts";

/** The sandbox that the flags describe, for a command that has no session. */
export function openSandbox(
  flags: LastingFlags & { cwd: string },
  { hidden, warn }: { hidden: string[]; warn(this: void, message: string): void },
): Promise<Sandbox<string>> {
  return openFromSettings({ ...sandboxSettings(flags), hidden, labels: FLAG_LABELS }, warn);
}
