import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { type Settings, UsageError } from "@fairlead/cli-kit";
import { checkSandboxFlags, openSandbox } from "@fairlead/cli-kit/sandbox";
import type { Machine } from "@fairlead/machine-core";
import { type Sandbox, SandboxError } from "@fairlead/sandbox";
import { isFile, MACHINES_DIR, STATE_DIR } from "./places.ts";

type Flags = Settings & { sources?: string[] };

/** The grants in force. A flag for the network replaces the machine's own `network`. Refuses flags that cannot work. */
export function machineGrants(machine: Machine, flags: Flags): Flags {
  const grants = { ...flags, network: flags.network ?? (machine.network && !flags.allowHosts) };
  checkSandboxFlags(grants);
  return grants;
}

/** Whatever is granted, commands see neither the stored runs nor the MCP configuration, which may hold keys. Nor can they change the machine's `sources`, which run on the host. */
export function openMachineSandbox(
  workspace: string,
  grants: Flags,
  warn: (message: string) => void,
): Promise<Sandbox<string>> {
  const { mcpConfig, sources = [] } = grants;
  const readOnly = [...sources, ...(existsSync(MACHINES_DIR) ? [resolve(MACHINES_DIR)] : [])];
  const hidden = [STATE_DIR, ...(mcpConfig && isFile(mcpConfig) ? [mcpConfig] : [])].map((path) => resolve(path));
  return openSandbox({ ...grants, workspace, hidden: [...hidden, ...storesAbove(resolve("."))], readOnly }, warn);
}

/** Opens a sandbox on an empty folder, so that a grant which cannot work is refused once and fails no case of a suite. */
export async function tryMachineSandbox(grants: Flags, warn: (message: string) => void): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), "fairlead-case-"));
  try {
    await (await openMachineSandbox(folder, grants, warn)).close();
  } catch (cause) {
    throw cause instanceof SandboxError ? new UsageError(cause.message, { cause }) : cause;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** The runs that were made from higher folders, which `--repo` would show. */
function storesAbove(folder: string): string[] {
  const parent = dirname(folder);
  if (parent === folder) return [];
  const store = join(parent, STATE_DIR);
  return [...(store !== folder && existsSync(store) ? [store] : []), ...storesAbove(parent)];
}
