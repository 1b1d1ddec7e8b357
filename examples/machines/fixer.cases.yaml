- name: off by one
  input: The tests fail. Fix it.
  files:
    last.mjs: |
      export const last = (items) => items[items.length];
    last.test.mjs: |
      import assert from "node:assert/strict";
      import { last } from "./last.mjs";
      assert.equal(last([1, 2, 3]), 3);

- name: numbers sorted as text
  input: The tests fail. Fix it.
  files:
    sorted.mjs: |
      export const sorted = (numbers) => numbers.toSorted();
    sorted.test.mjs: |
      import assert from "node:assert/strict";
      import { sorted } from "./sorted.mjs";
      assert.deepEqual(sorted([10, 9, 1]), [1, 9, 10]);
