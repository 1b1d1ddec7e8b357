import { rmSync } from "node:fs";
import { join } from "node:path";
import { isDone, once } from "./once.mjs";
import { runQuietly, SetupError } from "./processes.mjs";

/**
 * Installs a package of conda-forge into `home/name`, unless it is there. An interrupted install is begun again.
 * @param {string} micromamba
 * @param {{ home: string, name: string, spec: string, works: () => boolean, advice: string }} wanted
 * @returns {Promise<void>}
 */
export async function installFromConda(micromamba, { home, name, spec, works, advice }) {
  const [prefix, stamp] = [join(home, name), join(home, `${name}.stamp`)];
  // Cache cleaners remove files one by one.
  if (isDone(stamp, spec) && !works()) rmSync(stamp, { force: true });
  await once(stamp, spec, async () => {
    rmSync(prefix, { recursive: true, force: true });
    const args = ["create", "--quiet", "--yes", "--prefix", prefix, "--override-channels", "-c", "conda-forge", spec];
    await runQuietly(micromamba, args, { cwd: home, env: process.env });
    if (!works()) throw new SetupError(`the ${name} that micromamba installed does not run, or is too old: ${advice}`);
  });
}

/**
 * @param {{ home: string, name: string, spec: string }} wanted
 * @returns {boolean}
 */
export function isInstalled({ home, name, spec }) {
  return isDone(join(home, `${name}.stamp`), spec);
}
