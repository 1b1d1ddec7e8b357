// Decides whether a sandbox is isolated. It fails closed: only the user's own word lets commands run without.
import { abortable, notify } from "@fairlead/internals";
import type { Site } from "./confinement.ts";
import { SandboxError } from "./errors.ts";
import type { SandboxOptions } from "./options.ts";
import { probe } from "./probe.ts";

const EXPOSED =
  "Commands can read and change all of your files, session state included, use the network, and read keys from this program's memory";

export async function chooseIsolation(
  { isolation = "required", onEvent, signal }: SandboxOptions,
  { workspace, home, writable, labels }: Pick<Site, "workspace" | "home" | "writable" | "labels">,
): Promise<Pick<Site, "bubblewrap" | "sharingFault"> & { warning?: string }> {
  signal?.throwIfAborted();
  if (isolation === "off") return { warning: `Isolation is off. ${EXPOSED}.` };
  // The first of `writable` is the workspace itself.
  if (workspace !== undefined && workspace === home && !writable.slice(1).includes(home)) {
    const problem = "The workspace is your home folder, so commands could read and change all of it, keys included";
    const fix = `Work in a project folder, or name the home folder in ${labels.writable} too`;
    throw new SandboxError("workspace_too_wide", `${problem}. ${fix}`);
  }
  const probing = probe(writable, (event) => notify(onEvent, event));
  const { support, sharingFault } = await abortable(probing, signal);
  if (support.available) return { bubblewrap: support.bubblewrap, sharingFault };
  if (isolation === "auto") return { warning: `There is no isolation: ${support.reason}. ${EXPOSED}. ${support.fix}.` };
  const lines = [
    `Commands cannot be isolated here: ${support.reason}.`,
    `${support.fix}.`,
    `To let commands read your files and keys instead, ${labels.noIsolation}.`,
  ];
  throw new SandboxError("isolation_unavailable", lines.join("\n"));
}
