// A child's masks are mounted at its start, and Linux drops one when the host replaces its file. So a child that lives long
// needs more of them mounted while it runs.
import { spawn, type StdioOptions } from "node:child_process";
import { once } from "node:events";
import { closeSync, fstatSync, openSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, words } from "@fairlead/internals";
import { hostProgram } from "@fairlead/internals/host-files";
import type { Child } from "./child.ts";
import { findIsolatedInit, findIsolatedProgram } from "./isolated-program.ts";
import { openOwnerOf } from "./libc.ts";
import { isFolder } from "./paths.ts";

const START_POLL_MS = 5;
const MOUNT_TIMEOUT_MS = 15_000;
const SEALED = words("-n -o ro,nodev,nosuid,noexec");

export interface LateMask {
  /** The host's path, and one at which the child may see it. */
  source: string;
  target: string;
  /** The child's path of what to show in its place. */
  cover?: string | undefined;
}

interface Host {
  bubblewrap: string;
  /** No program in these is run. */
  writable: readonly string[];
}

/** Once it resolves, the child sees none of these. It is killed if one cannot be masked. */
export async function maskRunning(child: Child, masks: readonly LateMask[], host: Host): Promise<void> {
  const hasExited = child.exited.then(() => true);
  // Its mounts are in place by the time that its program runs.
  while (findIsolatedProgram(child.pid) === undefined)
    if (await Promise.race([hasExited, sleep(START_POLL_MS, false)])) return;
  const init = findIsolatedInit(child.pid);
  for (const mask of masks) {
    if (init === undefined || !isShown(init, mask)) continue;
    const { source, target, cover } = mask;
    const what = isFolder(source) && !cover ? words("-t tmpfs tmpfs") : ["--bind", cover ?? "/dev/null"];
    await mountIn(init, [...SEALED, ...what, target], host).catch(() => {});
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

/** The child has no power in the user namespace that owns its mounts. We have, and bubblewrap hands that on to a program. */
async function mountIn(pid: number, args: readonly string[], { bubblewrap, writable }: Host): Promise<void> {
  const [nsenter, mount] = [hostProgram("nsenter", writable), hostProgram("mount", writable)];
  if (!nsenter || !mount) return;
  const mounts = openSync(`/proc/${pid}/ns/mnt`, "r");
  const owner = attempt(() => openOwnerOf(mounts)) ?? -1;
  try {
    const isOurs = fstatSync(owner).ino === statSync("/proc/self/ns/user").ino;
    const empower = words(`${isOurs ? "" : "--userns 4 "}--cap-add ALL --dev-bind / /`);
    const line = [...empower, nsenter, "--mount=/proc/self/fd/3", "--", mount, ...args];
    const stdio: StdioOptions = ["ignore", "ignore", "ignore", mounts, owner];
    await once(spawn(bubblewrap, line, { env: {}, stdio, timeout: MOUNT_TIMEOUT_MS }), "exit");
  } finally {
    for (const descriptor of [mounts, owner]) if (descriptor >= 0) closeSync(descriptor);
  }
}
