import { cpSync, existsSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { SetupError } from "../../packages/launcher/src/processes.mjs";
import { root } from "./toolchain.mjs";

/** @typedef {{ name: string, version: string, files?: string[], dependencies?: object, optionalDependencies?: object }} Manifest */

/** pi loads these on demand, for providers that the bridge does not carry. */
const OTHER_PROVIDERS = /^(@aws-sdk\/|@smithy\/|@google\/genai$)/;
/** Source maps, TypeScript and manuals. Licences stay. */
const NOT_RUN = /\.(map|[cm]?ts)$|^(?!licen[cs]e|notice|copying).*\.md$/i;

/**
 * Makes `dist/`, which is all that an install from git keeps: the command, and the files that it can load of each package
 * below it, in the lockfile's versions. What the root manifest names has native code, and is left to npm.
 */
export function assembleCommand() {
  const dist = join(root, "dist");
  rmSync(dist, { recursive: true, force: true });
  const leftToNpm = manifestIn(root).dependencies ?? {};
  const cli = { source: join(root, "apps/cli"), target: join(dist, "node_modules/@fairlead/cli") };
  copyPackage(cli.source, cli.target);

  const queue = [cli];
  for (const { source, target } of queue) {
    const { name: dependent, dependencies, optionalDependencies = {} } = manifestIn(source);
    for (const name of Object.keys({ ...dependencies, ...optionalDependencies })) {
      if (name in leftToNpm || name.startsWith("@types/")) continue;
      if (dependent === "@earendil-works/pi-ai" && OTHER_PROVIDERS.test(name)) continue;
      const wanted = findPackage(name, source, root);
      if (!wanted && name in optionalDependencies) continue;
      if (!wanted) throw new SetupError(`${dependent} needs ${name}, which is not installed`);
      const visible = findPackage(name, target, dist);
      if (visible && manifestIn(visible).version === manifestIn(wanted).version) continue;
      const next = { source: wanted, target: join(visible ? target : dist, "node_modules", name) };
      copyPackage(next.source, next.target);
      queue.push(next);
    }
  }
  const bin = '#!/usr/bin/env node\nimport "./node_modules/@fairlead/cli/dist/bin.js";\n';
  writeFileSync(join(dist, "bin.js"), bin, { mode: 0o755 });
}

/**
 * @param {string} source
 * @param {string} target
 */
function copyPackage(source, target) {
  const { name, files = [] } = manifestIn(source);
  if (name.startsWith("@fairlead/")) {
    const tops = files.filter((each) => !/^!|\.md$/.test(each)).map((each) => each.replace(/\/.*/, ""));
    const filter = (/** @type {string} */ path) => !/(__pycache__|\.cache)$/.test(path);
    for (const top of new Set(["package.json", "LICENSE", ...tops])) {
      cpSync(join(source, top), join(target, top), { recursive: true, filter });
    }
  } else {
    const filter = (/** @type {string} */ path) =>
      path === source || (path !== join(source, "node_modules") && !NOT_RUN.test(basename(path)));
    cpSync(source, target, { recursive: true, filter });
  }
}

/**
 * Looks for a package as Node does, but not above `top`.
 * @param {string} name
 * @param {string} from
 * @param {string} top
 * @returns {string | undefined}
 */
function findPackage(name, from, top) {
  const folder = join(from, "node_modules", name);
  if (existsSync(folder)) return realpathSync(folder);
  return from === top || from === dirname(from) ? undefined : findPackage(name, dirname(from), top);
}

/**
 * @param {string} folder
 * @returns {Manifest}
 */
function manifestIn(folder) {
  /** @type {unknown} */
  const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  return /** @type {Manifest} */ (manifest);
}
