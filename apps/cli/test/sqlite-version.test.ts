import { expect, test } from "vitest";
import { hasWalResetBug } from "../src/sqlite-version.ts";

test("doctor knows which SQLite releases can lose a commit", () => {
  const versions = ["3.44.5", "3.44.6", "3.49.9", "3.50.4", "3.50.7", "3.51.2", "3.51.3", "3.53.1", ""];
  expect(versions.filter(hasWalResetBug)).toEqual(["3.44.5", "3.49.9", "3.50.4", "3.51.2"]);
});
