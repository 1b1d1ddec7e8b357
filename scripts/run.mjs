// The entry behind every npm script. It runs on whatever Node the machine has, so it has no dependencies.
import { join, resolve } from "node:path";
import { cacheFolder } from "../packages/launcher/src/cache-folder.mjs";
import { exitOnSetupError, handOver, runStep, SetupError } from "../packages/launcher/src/processes.mjs";
import { assembleCommand } from "./lib/assemble.mjs";
import { pack } from "./lib/pack.mjs";
import { findToolchain, root } from "./lib/toolchain.mjs";
import { build, install } from "./lib/workspace.mjs";

const isUnderNpm = process.env.npm_package_json === join(root, "package.json");

/**
 * @param {string | undefined} task
 * @param {string[]} args
 * @returns {Promise<void>}
 */
async function main(task, args) {
  // To prepare a clone, npm runs itself again with the same flags, and the two then overwrite each other's files.
  if (task === "prepare" && process.env._PACOTE_NO_PREPARE_ && process.env.npm_config_global === "true") {
    throw new SetupError('npm cannot install this globally from git: run "npm pack GIT_URL", and install that file');
  }
  // That inner run prepares the clone too, and the outer one then does it again.
  if (task === "prepare" && process.env._PACOTE_NO_PREPARE_ && process.env.INIT_CWD === root) return;
  // An install from git builds in a clone that npm then removes, and the installed command needs the same Node.
  const { node, env } = await findToolchain(task === "prepare" ? cacheFolder() : undefined);
  if (task === "prepare") env.FAIRLEAD_COMMAND_ONLY = "1";
  const inWorkspace = { cwd: root, env };
  // npm moves to the checkout before it runs a script; the user's paths are relative to where they were.
  const callerFolder = (isUnderNpm && process.env.INIT_CWD) || ".";

  // pnpm is what changes the lockfile, so it must not wait on a frozen install.
  if (task === "exec" && args[0] === "pnpm") return handOver("pnpm", args.slice(1), { cwd: callerFolder, env });
  await install(env);
  if (task === "exec" && args[0]) return handOver(args[0], args.slice(1), { cwd: callerFolder, env });
  await build(env);

  switch (task) {
    case "start": {
      const cli = join(root, "apps/cli/dist/bin.js");
      return handOver(node, [cli, ...(args.length > 0 ? args : ["demo"])], { cwd: callerFolder, env: process.env });
    }
    case "test":
      return handOver("vitest", ["run", ...args], inWorkspace);
    case "check":
      await runStep("biome", ["format"], inWorkspace);
      await runStep("tsc", ["-p", "tsconfig.source.json"], inWorkspace);
      await runStep("tsc", ["-p", "packages/page"], inWorkspace);
      await runStep("oxlint", ["--type-aware", "--deny-warnings"], inWorkspace);
      return runStep("knip", ["--no-progress", "--no-config-hints"], inWorkspace);
    case "check-packages": {
      // The installed command is tried on the Node that the machine came with.
      const place = { cwd: root, env: { ...env, FAIRLEAD_USER_PATH: process.env.PATH } };
      return handOver("vitest", ["run", "--config", "scripts/test/packages/vitest.config.ts", ...args], place);
    }
    case "rehearse":
      return handOver(node, ["scripts/release/rehearse.ts", ...args], inWorkspace);
    case "prepare":
      return assembleCommand();
    case "pack": {
      const tarballs = await pack(args[0] ? resolve(callerFolder, args[0]) : join(root, "tarballs"), env);
      return console.log([...tarballs.values()].join("\n"));
    }
    case "bench":
    case "chaos":
      return handOver(node, ["bench/src/run-suites.ts", task, ...args], inWorkspace);
    default:
      throw new SetupError(
        "usage: run.mjs start|test|check|check-packages|bench|chaos|pack|rehearse|prepare|exec [ARGS]",
      );
  }
}

/** npm cannot pass a SIGKILL on, and what it started must not outlive it. */
function dieWithNpm() {
  const npm = process.ppid;
  setInterval(() => process.ppid === npm || process.kill(process.pid, "SIGKILL"), 100).unref();
}

// The arguments may hold a database's password, which the program hides from `ps`.
process.title = "fairlead-launcher";
if (isUnderNpm) dieWithNpm();
await exitOnSetupError(() => main(process.argv[2], process.argv.slice(3)));
