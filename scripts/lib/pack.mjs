import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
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

/**
 * Makes `dist/`, which is all that an install from git keeps: the command, and each of our packages as it would be
 * published. Other people's packages are the root's own dependencies.
 * @param {NodeJS.ProcessEnv} env
 * @returns {Promise<void>}
 */
export async function assembleCommand(env) {
  const dist = join(root, "dist");
  rmSync(dist, { recursive: true, force: true });
  for (const [name, tarball] of await pack(dist, env)) {
    const folder = join(dist, "node_modules", name);
    mkdirSync(folder, { recursive: true });
    await runQuietly("tar", ["-xzf", tarball, "--strip-components=1"], { cwd: folder, env });
    rmSync(tarball);
  }
  const bin = '#!/usr/bin/env node\nimport "./node_modules/@fairlead/cli/dist/bin.js";\n';
  writeFileSync(join(dist, "bin.js"), bin, { mode: 0o755 });
}
