import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseLines, setUp } from "./support.ts";

test("a run that the first release left unfinished goes on, and repeats no finished row", async () => {
  const { cwd, run, asked } = await setUp();
  cpSync(join(import.meta.dirname, "fixtures/killed-run-format-1"), cwd, { recursive: true });
  expect(await run("", "--input", "rows.jsonl", "--out", "out.jsonl")).toMatchObject({ status: 0 });
  expect(asked().sort()).toEqual(["stalled", "unfinished"]);
  expect(parseLines(readFileSync(join(cwd, "out.jsonl"), "utf8")).map(({ content }) => content)).toEqual(
    ["written", "stalled", "journalled", "unfinished"].map((input) => expect.stringContaining(input)),
  );
});
