import { readFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { cacheFolder } from "../../packages/launcher/src/cache-folder.mjs";
import { findNode, installNode } from "../../packages/launcher/src/find-node.mjs";
import { once } from "../../packages/launcher/src/once.mjs";
import { runStep, SetupError } from "../../packages/launcher/src/processes.mjs";
import { isSupported } from "../../packages/launcher/src/supported.mjs";

export const root = resolve(dirname(fileURLToPath(import.meta.url)), "../..");
const home = join(root, ".toolchain");

/**
 * Finds or installs a Node that is new enough and the pinned pnpm.
 * @param {string} [nodeHome] where a Node is installed, if none is found. By default inside the checkout, as pnpm is
 * @returns {Promise<{ node: string, env: NodeJS.ProcessEnv }>} that Node, and an environment with the tools on PATH
 */
export async function findToolchain(nodeHome = home) {
  const node = isSupported(process.versions)
    ? process.execPath
    : (findNode([home, cacheFolder()]) ?? (await installNode(nodeHome)));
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
    // npm hands its own flags down to the scripts that it runs.
    flags.push("--no-global", "--location=project", "--no-dry-run");
    await runStep("npm", ["install", "--prefix", prefix, ...flags, spec], { cwd: home, env: process.env });
    // Until this has run, the `pnpm` command is a placeholder that turbo cannot spawn.
    await runStep(node, ["install.js"], { cwd: join(prefix, "node_modules/pnpm"), env: process.env });
  });
}
