// A child's masks are mounted at its start, and Linux drops one when the host replaces its file. So a child that lives long
// needs more of them mounted while it runs.
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, words } from "@fairlead/internals";
import type { Child } from "./child.ts";
import { findIsolatedInit, findIsolatedProgram } from "./isolated-program.ts";
import { type Mounter, mountIn } from "./mount-in.ts";
import { isFolder } from "./paths.ts";

const START_POLL_MS = 5;
const SEAL = 'exec "$0" -n -o ro,nodev,nosuid,noexec "$@"';

export interface LateMask {
  /** The host's path, and one at which the child may see it. */
  source: string;
  target: string;
  /** The child's path of what to show in its place. */
  cover?: string | undefined;
}

/** Once it resolves, the child sees none of these. It is killed if one cannot be masked. */
export async function maskRunning(child: Child, masks: readonly LateMask[], mounter: Mounter): Promise<void> {
  const hasExited = child.exited.then(() => true);
  // Its mounts are in place by the time that its program runs.
  while (findIsolatedProgram(child.pid) === undefined)
    if (await Promise.race([hasExited, sleep(START_POLL_MS, false)])) return;
  const init = findIsolatedInit(child.pid);
  for (const mask of masks) {
    if (init === undefined || !isShown(init, mask)) continue;
    const { source, target, cover } = mask;
    const what = isFolder(source) && !cover ? words("-t tmpfs tmpfs") : ["--bind", cover ?? "/dev/null"];
    await mountIn(`/proc/${init}/ns/mnt`, [SEAL, ...what, target], mounter);
    if (!isShown(init, mask)) continue;
    child.kill("SIGKILL");
    await hasExited;
    return;
  }
}

function isShown(pid: number, { source, target }: LateMask): boolean {
  const [real, seen] = [source, `/proc/${pid}/root${target}`].map((path) =>
    attempt(() => statSync(path, { bigint: true, throwIfNoEntry: false })),
  );
  return real !== undefined && real.dev === seen?.dev && real.ino === seen.ino;
}
