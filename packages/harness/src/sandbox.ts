import { relative } from "node:path";
import { createSandbox, type Sandbox, type StandIn } from "@fairlead/sandbox";
import { parseSettings, sandboxSchema, type SettingLabels } from "./settings/schemas.ts";
import type { SandboxSettings } from "./settings/table.ts";

const MAX_REFUSAL_WARNINGS = 100;
const MAX_NAMED_FILES = 10;

type Warn = (message: string) => void;

/**
 * The sandbox that these settings describe, with `warn` told all that its user should know: what is exposed, what will
 * not work, each refused host, and on closing what changed in git's hooks and config.
 */
export async function openSandbox(
  settings: SandboxSettings & { standIn?: StandIn | undefined; labels?: SettingLabels; signal?: AbortSignal },
  warn: Warn,
): Promise<Sandbox<string>> {
  // A package manager asks for one host many times.
  const refusals = new Set<string>();
  const sandbox = await createSandbox({
    ...parseSettings(sandboxSchema, settings),
    standIn: settings.standIn,
    labels: settings.labels,
    signal: settings.signal,
    onEvent({ message }) {
      if (refusals.has(message) || refusals.size >= MAX_REFUSAL_WARNINGS) return;
      refusals.add(message);
      warn(message);
    },
  });
  if (sandbox.warning) warn(sandbox.warning);
  for (const { message } of sandbox.notices) warn(message);

  let closing: Promise<void> | undefined;
  // Check git again on closing: a background job may have outlived the last run, or a run may be unfinished.
  const close: Sandbox["close"] = (options) =>
    (closing ??= sandbox.close(options).then(() => reportGitChanges(sandbox, warn)));
  return { ...sandbox, close, [Symbol.asyncDispose]: () => close() };
}

export function reportGitChanges(sandbox: Sandbox<string>, warn: Warn): void {
  const changed = sandbox.changedGitFiles();
  if (changed.length === 0) return;
  const names = changed.slice(0, MAX_NAMED_FILES).map((path) => relative(sandbox.workspace, path));
  const more = changed.length > names.length ? ` and ${changed.length - names.length} more` : "";
  warn(`Git's hooks or config changed: ${names.join(", ")}${more}. Your own git may run what they name, so look first`);
}
