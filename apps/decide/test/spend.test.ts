import { expect, test } from "vitest";
import { Spend } from "../src/spend.ts";

const tokens = { input: 1e6, output: 1e6, cacheRead: 1e6, cacheWrite: 1e6 };

test.each([
  [{ input: 1, output: 2, cacheRead: 0.1, cacheWrite: 4 }, tokens, "$7.1000, by the model's price"],
  [{ input: 1, output: 2 }, tokens, "$5.0000 at most, since the price has no rate for cache reads"],
  [{ input: 1, output: 2 }, { ...tokens, cost: 0.5 }, "$0.5000, as the provider reports it"],
  [undefined, tokens, undefined],
])("at the price %j, a call of %j costs %s", (price, used, text) => {
  const spend = new Spend(price, undefined);
  spend.add(used);
  expect([spend.describe(), spend.objection()]).toEqual([text, undefined]);
});

test("a limit that cannot be kept stops the run", () => {
  const spend = new Spend({ input: 1, output: 1 }, 100);
  spend.add(undefined);
  expect(spend.objection()).toContain("does not report");
});
