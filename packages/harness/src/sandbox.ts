import { relative } from "node:path";
import { createSandbox, type Sandbox, type SandboxOptions } from "@fairlead/sandbox";
import { parseSettings, sandboxSchema, type SettingLabels } from "./settings/schemas.ts";
import type { SandboxSettings } from "./settings/table.ts";

const MAX_REFUSAL_WARNINGS = 100;
const MAX_NAMED_FILES = 10;

/** The ports that this process's sandboxes have published. */
const published = new Set<number>();

type Warn = (message: string) => void;

/**
 * The sandbox that these settings describe, with `warn` told all that its user should know: what is exposed, what will
 * not work, each refused host, and on closing what changed in git's hooks and config.
 */
export async function openSandbox(
  settings: SandboxSettings &
    Pick<SandboxOptions, "standIn" | "env" | "approveHost" | "signal"> & { labels?: SettingLabels },
  warn: Warn,
): Promise<Sandbox<string>> {
  // A package manager asks for one host many times.
  const refusals = new Set<string>();
  const { publish: wanted = [], ...parsed } = parseSettings(sandboxSchema, settings);
  // A server gives all of its sessions the same settings.
  const publish = wanted.filter((port) => !published.has(port));
  for (const port of wanted)
    if (!publish.includes(port)) warn(`Port ${port} leads to another session's sandbox, and not to this one`);
  for (const port of publish) published.add(port);
  const release = (): void => publish.forEach((port) => published.delete(port));
  const sandbox = await createSandbox({
    ...parsed,
    publish,
    approveHost: settings.approveHost,
    env: settings.env,
    standIn: settings.standIn,
    labels: settings.labels,
    signal: settings.signal,
    onEvent({ message }) {
      if (refusals.has(message) || refusals.size >= MAX_REFUSAL_WARNINGS) return;
      refusals.add(message);
      warn(message);
    },
  }).catch((error: unknown) => {
    release();
    throw error;
  });
  if (sandbox.warning) warn(sandbox.warning);
  for (const { message } of sandbox.notices) warn(message);

  let closing: Promise<void> | undefined;
  // Check git again on closing: a background job may have outlived the last run, or a run may be unfinished.
  const close: Sandbox["close"] = (options) =>
    (closing ??= sandbox
      .close(options)
      .finally(release)
      .then(() => reportGitChanges(sandbox, warn)));
  return { ...sandbox, close, [Symbol.asyncDispose]: () => close() };
}

export function reportGitChanges(sandbox: Sandbox<string>, warn: Warn): void {
  const changed = sandbox.changedGitFiles();
  if (changed.length === 0) return;
  const names = changed.slice(0, MAX_NAMED_FILES).map((path) => relative(sandbox.workspace, path));
  const more = changed.length > names.length ? ` and ${changed.length - names.length} more` : "";
  warn(`Git's hooks or config changed: ${names.join(", ")}${more}. Your own git may run what they name, so look first`);
}
