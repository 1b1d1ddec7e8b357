// The entry behind every npm script. It runs on whatever Node the machine has, so it has no dependencies.
import { join } from "node:path";
import { handOver, runStep, SetupError } from "./lib/processes.mjs";
import { findToolchain, root } from "./lib/toolchain.mjs";
import { build, install } from "./lib/workspace.mjs";

/**
 * @param {string | undefined} task
 * @param {string[]} args
 * @returns {Promise<void>}
 */
async function main(task, args) {
  const { node, env } = await findToolchain();
  const inWorkspace = { cwd: root, env };
  // npm moves to the checkout before it runs a script; the user's paths are relative to where they were.
  const callerFolder = (process.env.npm_package_json === join(root, "package.json") && process.env.INIT_CWD) || ".";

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
      return runStep("oxlint", ["--type-aware", "--deny-warnings"], inWorkspace);
    case "bench":
    case "chaos":
      return handOver(node, ["bench/src/run-suites.ts", task, ...args], inWorkspace);
    default:
      throw new SetupError("usage: run.mjs start|test|check|bench|chaos|exec [ARGS]");
  }
}

try {
  await main(process.argv[2], process.argv.slice(3));
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  console.error(`fairlead: ${error.message}`);
  process.exitCode = 1;
}
