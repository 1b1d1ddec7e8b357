// Changes the mounts of a namespace that is in use. Children have no power in the user namespace that owns them. We have,
// and bubblewrap hands that on to a program.
import { spawn, type StdioOptions } from "node:child_process";
import { once } from "node:events";
import { closeSync, fstatSync, openSync, statSync } from "node:fs";
import { attempt, words } from "@fairlead/internals";
import { hostProgram } from "@fairlead/internals/host-files";
import { openOwnerOf } from "./libc.ts";

const TIMEOUT_MS = 15_000;

export interface Mounter {
  bubblewrap: string;
  /** No program in these is run. */
  writable: readonly string[];
}

/** Whether the shell script succeeds there. Its `$0` is the program `mount`. `namespace` is a path in /proc. */
export async function mountIn(
  namespace: string,
  [script, ...args]: readonly [string, ...string[]],
  { bubblewrap, writable }: Mounter,
): Promise<boolean> {
  const [nsenter, mount] = [hostProgram("nsenter", writable), hostProgram("mount", writable)];
  if (!nsenter || !mount) return false;
  const mounts = attempt(() => openSync(namespace, "r")) ?? -1;
  const owner = attempt(() => openOwnerOf(mounts)) ?? -1;
  try {
    const isOurs = fstatSync(owner).ino === statSync("/proc/self/ns/user").ino;
    const empower = words(`${isOurs ? "" : "--userns 4 "}--cap-add ALL --dev-bind / /`);
    const line = [...empower, nsenter, "--mount=/proc/self/fd/3", "--", "/bin/sh", "-c", script, mount, ...args];
    const stdio: StdioOptions = ["ignore", "ignore", "ignore", mounts, owner];
    return (await once(spawn(bubblewrap, line, { env: {}, stdio, timeout: TIMEOUT_MS }), "exit"))[0] === 0;
  } catch {
    return false;
  } finally {
    for (const descriptor of [mounts, owner]) if (descriptor >= 0) closeSync(descriptor);
  }
}
