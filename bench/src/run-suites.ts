// Runs each `bench/*.bench.ts` or `chaos/*.chaos.ts` of the workspace alone, in a process of its own.
// Further arguments keep only the suites whose path contains one of them.
import { spawnSync } from "node:child_process";
import { globSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";

const [kind, ...filters] = process.argv.slice(2);
const suites = globSync(`{packages,apps}/*/${kind}/*.${kind}.ts`)
  .filter((path) => filters.length === 0 || filters.some((filter) => path.includes(filter)))
  .sort();
if (suites.length === 0) {
  console.error(`No ${kind} suite matches "${filters.join(" ")}".`);
  process.exit(2);
}

console.log(`Node ${process.versions.node}, ${process.platform}, ${availableParallelism()} × ${cpus()[0]?.model}`);
const failed = suites.filter((suite) => {
  console.log(`\n### ${suite}\n`);
  if (kind === "bench") console.log("| Work | Measured | Target | From |\n|---|---|---|---|");
  return spawnSync(process.execPath, ["--expose-gc", suite], { stdio: "inherit" }).status !== 0;
});
if (failed.length > 0) {
  console.error(`\nFailed, or missed a target: ${failed.join(", ")}`);
  process.exitCode = 1;
}
