import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { once } from "../../packages/launcher/src/once.mjs";
import { runStep } from "../../packages/launcher/src/processes.mjs";
import { root } from "./toolchain.mjs";

const NOT_BUILD_INPUT = new Set(["node_modules", "dist", ".turbo", "__pycache__", "test", "bench", "chaos"]);

/**
 * With `FAIRLEAD_COMMAND_ONLY`, only the command and the packages below it are installed and built.
 * @param {NodeJS.ProcessEnv} env
 * @returns {string[]} flags for pnpm and turbo
 */
const filters = (env) => (env.FAIRLEAD_COMMAND_ONLY ? ["--filter=@fairlead/cli..."] : []);

/**
 * @param {NodeJS.ProcessEnv} env
 * @returns {Promise<void>}
 */
export function install(env) {
  const inputs = ["pnpm-lock.yaml", ...[".", ...members()].map((member) => join(member, "package.json"))];
  // A plain `npm install` has been here, and pnpm would leave what it added in place.
  if (existsSync(join(root, "node_modules/.package-lock.json")))
    rmSync(join(root, "node_modules"), { recursive: true });
  // The root has the tools.
  const flags = filters(env).flatMap((filter) => [filter, "--filter=fairlead"]);
  return once(join(root, "node_modules/.install.stamp"), fingerprint(inputs) + flags.join(), () =>
    runStep("pnpm", ["install", "--frozen-lockfile", "--loglevel=warn", ...flags], {
      cwd: root,
      env: { ...env, CI: "true" },
    }),
  );
}

/**
 * Skips turbo when no input changed: even a cache hit rewrites `dist/`, under the feet of a command that is running.
 * @param {NodeJS.ProcessEnv} env
 * @returns {Promise<void>}
 */
export async function build(env) {
  const shared = ["pnpm-lock.yaml", "tsup.config.ts", "tsconfig.base.json", "tsconfig.package.json"];
  const inputs = fingerprint([
    ...shared,
    ...["examples/failing-test", "scripts/build", ...members()].flatMap(filesBelow),
  ]);
  const built = members().filter((member) => existsSync(join(root, member, "tsconfig.build.json")));
  const isWhole = built.every((member) => existsSync(join(root, member, "dist")));
  const stamp = join(root, "node_modules/.build.stamp");
  if (!isWhole) rmSync(stamp, { force: true });
  await once(stamp, inputs + filters(env).join(), () => {
    // A cache hit would leave an older build's files beside its own, and they would be packed too.
    for (const member of built) rmSync(join(root, member, "dist"), { recursive: true, force: true });
    const flags = ["--output-logs=errors-only", "--concurrency=100%", ...filters(env)];
    return runStep("turbo", ["run", "build", ...flags], { cwd: root, env });
  });
}

/** @returns {string[]} folders, relative to the root */
export function publishedMembers() {
  return members().filter(
    (member) => !/"private": true/.test(readFileSync(join(root, member, "package.json"), "utf8")),
  );
}

/** @returns {string[]} */
function members() {
  return ["packages", "apps"]
    .filter((group) => existsSync(join(root, group)))
    .flatMap((group) => readdirSync(join(root, group)).map((name) => join(group, name)))
    .filter((member) => existsSync(join(root, member, "package.json")));
}

/**
 * @param {string} folder
 * @returns {string[]}
 */
function filesBelow(folder) {
  if (!existsSync(join(root, folder))) return [];
  return readdirSync(join(root, folder), { withFileTypes: true })
    .filter((entry) => !NOT_BUILD_INPUT.has(entry.name))
    .flatMap((entry) => (entry.isDirectory() ? filesBelow(join(folder, entry.name)) : [join(folder, entry.name)]));
}

/**
 * @param {string[]} files
 * @returns {string}
 */
function fingerprint(files) {
  const hash = createHash("sha256");
  for (const file of files) {
    const stats = statSync(join(root, file), { throwIfNoEntry: false });
    hash.update(`${file} ${stats?.size} ${stats?.mtimeMs}\n`);
  }
  return hash.digest("hex");
}
