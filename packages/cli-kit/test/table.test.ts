import { expect, test } from "vitest";
import { table } from "../src/terminal/table.ts";

test("columns line up by the cells that text takes, and no text controls the terminal", () => {
  const rows = [
    ["日本語", "wide"],
    ["e\u0301", "accent"],
    ["👨‍👩‍👧", "emoji"],
    ["a\n b", "\u001b[2J"],
    ["short", ""],
  ];
  expect(table(rows).split("\n")).toEqual([
    "日本語  wide",
    "e\u0301       accent",
    "👨‍👩‍👧      emoji",
    "a b     \\u001b[2J",
    "short",
  ]);
});
