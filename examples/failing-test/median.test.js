import assert from "node:assert/strict";
import { test } from "node:test";
import { median } from "./median.js";

await test("an even count gives the mean of the middle two", () => {
  assert.equal(median([4, 1, 3, 2]), 2.5);
});

await test("a spring tide over ten metres is the highest", () => {
  assert.equal(median([9, 11, 2]), 9);
});
