// Run in a package after `tsc`. Removes the declarations that no export leads to: they may name private packages.
import { globSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join, normalize } from "node:path";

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
