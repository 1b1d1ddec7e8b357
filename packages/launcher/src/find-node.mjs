import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { installFromConda, isInstalled } from "./conda.mjs";
import { SetupError } from "./processes.mjs";
import { isSupported } from "./supported.mjs";

const WANTED = { name: "node", spec: "nodejs=24" };
const { node: NODE, sqlite: SQLITE } = process.versions;
export const TOO_OLD = `Node ${NODE}${isSupported({ node: NODE }) ? ` with SQLite ${SQLITE}` : ""} is not supported`;
const ADVICE = "install Node 24.15 or later (or 22.22.3) from nodejs.org";

/**
 * Looks for a supported Node on PATH, and then among those that `installNode` has put in `homes`.
 * @param {string[]} homes
 * @returns {string | undefined}
 */
export function findNode(homes) {
  const installed = homes.filter((home) => isInstalled({ home, ...WANTED }));
  return [
    ...onPath("node").filter((path) => realpathSync(path) !== process.execPath),
    ...installed.map((home) => join(home, "node/bin/node")),
  ].find(isSuitable);
}

/**
 * Installs conda-forge's Node into `home`, and says so in one line. An interrupted install is begun again.
 * @param {string} home
 * @returns {Promise<string>}
 */
export async function installNode(home) {
  const [micromamba] = onPath("micromamba");
  if (!micromamba) throw new SetupError(`${TOO_OLD}: ${ADVICE}, or put micromamba on PATH and run this again`);
  const [prefix, node] = [join(home, "node"), join(home, "node/bin/node")];
  console.error(`fairlead: ${TOO_OLD}; installing Node 24 into ${prefix}`);
  try {
    await installFromConda(micromamba, { home, ...WANTED, works: () => isSuitable(node), advice: ADVICE });
  } catch (cause) {
    if (!(cause instanceof Error && "syscall" in cause)) throw cause;
    throw new SetupError(`${cause.message}: ${ADVICE}, or set XDG_CACHE_HOME to a folder you can write`, { cause });
  }
  return node;
}

/**
 * @param {string} name
 * @returns {string[]} but none from a relative entry, which would run a file of whatever project the user is in
 */
function onPath(name) {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, name)).filter((path) => existsSync(path));
}

/**
 * @param {string} node
 * @returns {boolean}
 */
function isSuitable(node) {
  const { status, stdout } = spawnSync(node, ["-p", "process.versions.node + ' ' + process.versions.sqlite"], {
    // A module that this preloads could print, or fail on another Node.
    env: { ...process.env, NODE_OPTIONS: "" },
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
    timeout: 30_000,
    killSignal: "SIGKILL",
  });
  if (status !== 0) return false;
  const [version = "", sqlite] = stdout.trim().split(" ");
  return isSupported({ node: version, sqlite });
}
