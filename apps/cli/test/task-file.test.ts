import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { readTaskFile } from "../src/fleet/task-file.ts";

function read(fields: object) {
  const path = join(tempDir(), "tasks.jsonl");
  writeFileSync(path, JSON.stringify({ name: "a", task: "b", ...fields }));
  return readTaskFile(path);
}

test.each([{ network: false }, { max_cost: 1 }, { "ask-later": true }, { maxTime: "10m" }, { repo: false }])(
  "a line that tries to limit its task with %j is refused",
  (fields) => expect(() => read(fields)).toThrow(`${Object.keys(fields)[0]}: a line cannot set this`),
);

test("a data set's own fields are passed over", () => {
  expect(read({ repo: "owner/name", expected: 1, model: "m" })).toEqual([{ name: "a", task: "b", model: "m" }]);
});
