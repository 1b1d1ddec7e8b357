import { cacheFolder } from "./cache-folder.mjs";
import { findNode, installNode, TOO_OLD } from "./find-node.mjs";
import { exitOnSetupError, handOver } from "./processes.mjs";

/**
 * Runs this same command on a supported Node, and ends as it does. Prints one line, on stderr.
 * @param {number[]} [descriptors] that the command was given besides the standard three
 * @returns {Promise<void>}
 */
export function relaunch(descriptors = []) {
  return exitOnSetupError(async () => {
    const args = process.argv.slice(1);
    // The arguments may hold a database's password, which the program hides from `ps`.
    process.title = "fairlead-launcher";
    const found = findNode([cacheFolder()]);
    if (found) console.error(`fairlead: ${TOO_OLD}; using ${found}`);
    await handOver(found ?? (await installNode(cacheFolder())), args, { cwd: ".", env: process.env }, descriptors);
  });
}
