import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { all, openStore } from "./support.ts";

test("runs, feedback, scorecards and suites of the first release open whole, and take more feedback", async () => {
  const path = tempDir();
  cpSync(join(import.meta.dirname, "fixtures/runs-format-1"), path, { recursive: true });
  const content = JSON.parse(readFileSync(join(path, "content.json"), "utf8"));
  const store = await openStore({ path });
  const { id } = content.run;
  expect({
    summaries: await all(store.list()),
    run: await store.get(id),
    suites: await all(store.suites("helper")),
  }).toMatchObject(content);
  await store.addFeedback(id, { kind: "good" });
  expect((await store.get(id)).feedback.map(({ kind }) => kind)).toEqual(["correction", "good"]);
});
