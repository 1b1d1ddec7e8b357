import { execFile } from "node:child_process";
import { isAbsolute } from "node:path";
import { DEFAULT_PATH } from "./environment.ts";
import { programsNamed } from "./paths.ts";
import { namespaceArguments, systemView } from "./system.ts";

const PROBE_TIMEOUT_MS = 15_000;

export type IsolationSupport =
  { available: true; bubblewrap: string } | { available: false; reason: string; fix: string };

const probes = new Map<string, Promise<IsolationSupport>>();

/** Whether bubblewrap works here, found by running it once a process. */
export async function probeIsolation(): Promise<IsolationSupport> {
  if (process.platform !== "linux") {
    return { available: false, reason: "isolation needs Linux", fix: "Run in a Linux container or virtual machine" };
  }
  // A project must not be able to supply its own jailer.
  const folders = (process.env.PATH ?? DEFAULT_PATH)
    .split(":")
    .filter((folder) => isAbsolute(folder) && !folder.includes("/node_modules/"));
  const found = [...programsNamed("bwrap", folders.join(":"), "/")];
  const bubblewrap = found.find((path) => path.startsWith("/usr/")) ?? found[0];
  if (!bubblewrap) {
    return {
      available: false,
      reason: "bubblewrap (bwrap) is not on PATH",
      fix: "Install it, for example with `apt install bubblewrap`",
    };
  }
  const probe = probes.get(bubblewrap) ?? tryOut(bubblewrap);
  probes.set(bubblewrap, probe);
  return await probe;
}

function tryOut(bubblewrap: string): Promise<IsolationSupport> {
  const args = [...namespaceArguments(false), ...systemView().mounts, "/bin/sh", "-c", ":"];
  return new Promise((resolve) => {
    execFile(
      bubblewrap,
      args,
      { cwd: "/", env: {}, timeout: PROBE_TIMEOUT_MS, killSignal: "SIGKILL" },
      (error, _stdout, stderr) => {
        if (!error) return resolve({ available: true, bubblewrap });
        resolve({
          available: false,
          reason: `bubblewrap does not work here (${stderr.trim().split("\n")[0] || `it ended with ${error.signal ?? error.code}`})`,
          fix: "Allow it to create user namespaces: on Ubuntu with an AppArmor profile for bwrap, in a container through its security options",
        });
      },
    );
  });
}
