// Run in a package. Builds its declarations, and removes those that no export leads to: they may name private packages.
import { spawnSync } from "node:child_process";
import { globSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join, normalize } from "node:path";

// An install from git gives only the command, which needs none.
if (process.env.FAIRLEAD_COMMAND_ONLY) process.exit(0);

const { status, error } = spawnSync("tsc", ["-p", "tsconfig.build.json"], { stdio: "inherit" });
if (error) throw error;
if (status !== 0) process.exit(1);

const entries = readFileSync("package.json", "utf8").matchAll(/"types": "([^"]+)"/g);
const reached = new Set(Array.from(entries, ([, path = ""]) => normalize(path)));
for (const file of reached) {
  for (const [, path] of readFileSync(file, "utf8").matchAll(/(?:from |import ?\(?)"(\.[^"]*)\.[jt]s"/g)) {
    reached.add(join(dirname(file), `${path}.d.ts`));
  }
}

for (const file of globSync("dist/**/*.d.{ts,mts}")) {
  if (reached.has(file)) continue;
  rmSync(file);
  const folder = dirname(file);
  if (readdirSync(folder).length === 0) rmdirSync(folder);
}
