import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const dependencies = (path: string) =>
  Object.keys(JSON.parse(readFileSync(new URL(path, import.meta.url), "utf8")).dependencies);

test("the app depends on all that the bundled cli-kit loads, even lazily", () => {
  const needed = [...dependencies("../../../packages/cli-kit/package.json"), "@modelcontextprotocol/client"]
    // The first two are bundled too, and the third serves only Python sessions, which a worker does not run.
    .filter(
      (name) => name !== "@fairlead/internals" && name !== "@fairlead/launcher" && name !== "@fairlead/kernel-bridge",
    );
  expect(dependencies("../package.json")).toEqual(expect.arrayContaining(needed));
});
