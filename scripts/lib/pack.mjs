import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { runQuietly } from "../../packages/launcher/src/processes.mjs";
import { root } from "./toolchain.mjs";
import { publishedMembers } from "./workspace.mjs";

const TARBALL = /^fairlead-([a-z-]+)-\d.*\.tgz$/;

/**
 * Writes a tarball of each published package into `folder`, in place of those of earlier versions.
 * @param {string} folder
 * @param {NodeJS.ProcessEnv} env
 * @returns {Promise<Map<string, string>>} the tarballs' paths, by package name
 */
export async function pack(folder, env) {
  const tarballs = () => readdirSync(folder).filter((file) => TARBALL.test(file));
  mkdirSync(folder, { recursive: true });
  for (const file of tarballs()) rmSync(join(folder, file));
  const filters = publishedMembers().map((member) => `--filter=./${member}`);
  await runQuietly("pnpm", [...filters, "pack", "--pack-destination", folder], { cwd: root, env });
  return new Map(tarballs().map((file) => [`@fairlead/${TARBALL.exec(file)?.[1]}`, join(folder, file)]));
}
