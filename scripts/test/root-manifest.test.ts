import { readFileSync } from "node:fs";
import { join } from "node:path";
import { repoRoot } from "@fairlead/testkit";
import { expect, test } from "vitest";

const manifestIn = (folder: string) => JSON.parse(readFileSync(join(repoRoot, folder, "package.json"), "utf8"));

test("an install from git makes npm fetch only the native package. Tools belong in pnpm-workspace.yaml", () => {
  const { dependencies, devDependencies } = manifestIn(".");
  expect({ ...dependencies, ...devDependencies }).toEqual({ koffi: manifestIn("packages/sandbox").dependencies.koffi });
});
