import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const dependencies = (path: string) =>
  Object.keys(JSON.parse(readFileSync(new URL(path, import.meta.url), "utf8")).dependencies);

const BUNDLED = ["@fairlead/internals", "@fairlead/launcher"];
/** A worker runs neither. */
const FOR_PYTHON_AND_CHAT = ["@fairlead/kernel-bridge", "@earendil-works/pi-tui", "diff"];

test("the app depends on all that the bundled cli-kit loads, even lazily", () => {
  const needed = [...dependencies("../../../packages/cli-kit/package.json"), "@modelcontextprotocol/client"].filter(
    (name) => !BUNDLED.includes(name) && !FOR_PYTHON_AND_CHAT.includes(name),
  );
  expect(dependencies("../package.json")).toEqual(expect.arrayContaining(needed));
});
