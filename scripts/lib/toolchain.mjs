import { existsSync, readFileSync, rmSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { once } from "./once.mjs";
import { runStep, SetupError } from "./processes.mjs";

export const root = resolve(dirname(fileURLToPath(import.meta.url)), "../..");
const home = join(root, ".toolchain");

/**
 * Finds or installs a Node that is new enough and the pinned pnpm, all inside the checkout.
 * @returns {Promise<{ node: string, env: NodeJS.ProcessEnv }>} that Node, and an environment with the tools on PATH
 */
export async function findToolchain() {
  const node = isSupported(process.versions.node) ? process.execPath : await installNode();
  const pnpmHome = join(home, "pnpm");
  const folders = [join(pnpmHome, "node_modules/.bin"), dirname(node), join(root, "node_modules/.bin")];
  /** @type {NodeJS.ProcessEnv} */
  const env = {
    ...process.env,
    PATH: [...folders, process.env.PATH].join(delimiter),
    TURBO_TELEMETRY_DISABLED: "1",
    TURBO_NO_UPDATE_NOTIFIER: "1",
  };
  // The checkout silences npm's banner; that must not hide the errors of the tools below.
  delete env.npm_config_loglevel;
  await installPnpm(pnpmHome, node);
  return { node, env };
}

/**
 * @param {string} version
 * @returns {boolean}
 */
export function isSupported(version) {
  const [major = 0, minor = 0] = version.split(".").map(Number);
  return major >= 24 || (major === 22 && minor >= 19);
}

/** @returns {Promise<string>} */
async function installNode() {
  const prefix = join(home, "node");
  const spec = "nodejs=24";
  await once(join(home, "node.stamp"), spec, async () => {
    const path = (process.env.PATH ?? "").split(delimiter);
    if (!path.some((folder) => existsSync(join(folder, "micromamba")))) {
      throw new SetupError(
        `Node ${process.versions.node} is too old: install Node 24 (or 22.19), or put micromamba on PATH and run this again`,
      );
    }
    console.error(`fairlead: Node ${process.versions.node} is too old; installing Node 24 into .toolchain/`);
    rmSync(prefix, { recursive: true, force: true });
    const args = ["create", "--quiet", "--yes", "--prefix", prefix, "--override-channels", "-c", "conda-forge", spec];
    await runStep("micromamba", args, { cwd: root, env: process.env });
  });
  return join(prefix, "bin/node");
}

/**
 * @param {string} prefix
 * @param {string} node
 * @returns {Promise<void>}
 */
async function installPnpm(prefix, node) {
  const spec = /"packageManager": "(pnpm@[\d.]+)"/.exec(readFileSync(join(root, "package.json"), "utf8"))?.[1];
  if (!spec) throw new SetupError('package.json names no pnpm version under "packageManager"');
  await once(join(home, "pnpm.stamp"), spec, async () => {
    console.error(`fairlead: installing ${spec} into .toolchain/`);
    const flags = ["--ignore-scripts", "--no-save", "--no-audit", "--no-fund", "--loglevel=error"];
    await runStep("npm", ["install", "--prefix", prefix, ...flags, spec], { cwd: home, env: process.env });
    // Until this has run, the `pnpm` command is a placeholder that turbo cannot spawn.
    await runStep(node, ["install.js"], { cwd: join(prefix, "node_modules/pnpm"), env: process.env });
  });
}
