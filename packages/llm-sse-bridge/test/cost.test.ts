import { expect, test } from "vitest";
import { costOf } from "../src/index.ts";

const usage = { inputTokens: 1e6, outputTokens: 2e6, cacheReadTokens: 3e6, cacheWriteTokens: 4e6 };

test("prices a reply's usage and a session's alike, with cached tokens at the input rate by default", () => {
  expect(costOf({ ...usage, totalTokens: 1e7 }, { input: 1, output: 10 })).toBe(28);
  expect(costOf({ ...usage, cost: 99 }, { input: 1, output: 10 })).toBe(28);
  expect(costOf(usage, { input: 1, output: 10, cacheRead: 0, cacheWrite: 2 })).toBe(29);
});

test("charges wholly at the highest tier that the prompt is above", () => {
  const tier = (inputTokensAbove: number, input: number) => ({ inputTokensAbove, input, output: 0 });
  expect(costOf(usage, { input: 1, output: 0, tiers: [tier(1e6, 2), tier(8e6, 4), tier(8e6 - 1, 3)] })).toBe(24);
});
