import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { repoRoot } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { parse } from "yaml";

const read = (path: string) => readFileSync(join(repoRoot, path), "utf8");

test("an install from git gets every outside dependency of the published packages, and no other", () => {
  const { catalog } = parse(read("pnpm-workspace.yaml"));
  const needed = globSync("{packages,apps}/*/package.json", { cwd: repoRoot })
    .map((path) => JSON.parse(read(path)))
    .filter((manifest) => !manifest.private)
    .flatMap((manifest) => Object.entries<string>(manifest.dependencies ?? {}))
    .filter(([name]) => !name.startsWith("@fairlead/"))
    .map(([name, range]) => `${name}@${range === "catalog:" ? catalog[name] : range}`);
  const declared = Object.entries<string>(JSON.parse(read("package.json")).dependencies).map((pair) => pair.join("@"));
  expect(new Set(declared)).toEqual(new Set(needed));
});
