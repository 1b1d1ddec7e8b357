import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, readlink, rm, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { codeOf, messageOf, userStateFolder } from "@fairlead/internals";
import { z } from "zod";
import { DecisionError } from "../errors.ts";

/** A pool's private folder. Its ledger names what the pool made elsewhere, so that only those things are deleted. */
export interface Workspace {
  readonly path: string;
  /** Call it before the thing comes to exist. `id` must be a UUID. */
  record(id: string): Promise<void>;
  forget(id: string): Promise<void>;
  /** Deletes what the ledger still names, and then the folder. */
  remove(): Promise<void>;
  /** Clears up after hosts that died. What cannot be cleared now is left to the next pool. */
  sweep(): Promise<void>;
}

export interface WorkspaceOptions {
  stateDir: string | undefined;
  runtime: string;
  /** The user's own config folder, if the CLI keeps its sessions there and not in the workspace. */
  sharedHome: string | undefined;
}

const ownerShape = z.object({
  host: z.string(),
  boot: z.string(),
  pidNamespace: z.string(),
  pid: z.int().positive(),
  sharedHome: z.string().optional(),
});
type Owner = z.output<typeof ownerShape>;

/** `erase` deletes one session from the shared home. */
export async function openWorkspace(
  options: WorkspaceOptions,
  erase: (id: string) => Promise<void>,
): Promise<Workspace> {
  const parent = resolve(options.stateDir ?? join(userStateFolder(), "primed-pool"), options.runtime);
  const path = join(parent, randomUUID());
  const self: Owner = {
    host: hostname(),
    boot: await readFile("/proc/sys/kernel/random/boot_id", "utf8").catch(() => ""),
    pidNamespace: await readlink("/proc/self/ns/pid").catch(() => ""),
    pid: process.pid,
    sharedHome: options.sharedHome,
  };
  try {
    await mkdir(path, { recursive: true, mode: 0o700 });
    await writeFile(join(path, "owner.json"), JSON.stringify(self));
    await Promise.all(["ledger", "cwd", "home", "tmp"].map((name) => mkdir(join(path, name))));
  } catch (cause) {
    throw new DecisionError("unavailable", `Cannot write to the state folder: ${messageOf(cause)}`, { cause });
  }

  async function remove(folder: string, { sharedHome }: Owner): Promise<void> {
    if (sharedHome) {
      const ids = await readdir(join(folder, "ledger")).catch(() => []);
      for (const id of ids) if (z.guid().safeParse(id).success) await erase(id);
    }
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }

  const entry = (id: string): string => join(path, "ledger", z.guid().parse(id));
  return {
    path,
    record: (id) => writeFile(entry(id), ""),
    forget: (id) => rm(entry(id), { force: true }),
    remove: () => remove(path, self),
    async sweep() {
      for (const name of await readdir(parent).catch(() => [])) {
        const folder = join(parent, name);
        const owner = await readFile(join(folder, "owner.json"), "utf8")
          .then((text) => ownerShape.parse(JSON.parse(text)))
          .catch(() => undefined);
        const isReachable = !owner?.sharedHome || owner.sharedHome === self.sharedHome;
        if (owner && isReachable && isDead(owner, self)) await remove(folder, owner).catch(() => {});
      }
    },
  };
}

/** When in doubt, as for another machine or container that shares the folder, the owner counts as alive. */
function isDead(owner: Owner, self: Owner): boolean {
  if (owner.host !== self.host) return false;
  if (owner.boot !== self.boot) return owner.boot !== "" && self.boot !== "";
  if (owner.pidNamespace !== self.pidNamespace) return false;
  try {
    process.kill(owner.pid, 0);
    return false;
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}
