import { until } from "@fairlead/testkit";
import { expect, test } from "vitest";
import { Approvals, type Question } from "../src/approvals.ts";

function setUp() {
  let shown: Question | undefined;
  const { approve } = new Approvals({ preview: async ({ callId }) => callId, show: (question) => (shown = question) });
  return {
    ask: (callId: string, name = "bash", signal = new AbortController().signal) =>
      approve({ callId, name, arguments: {} }, { signal }),
    sees: (callId: string) => until(() => shown?.preview === callId && shown),
    shown: () => shown,
  };
}

test.each([
  ["y", true],
  [" YES ", true],
  ["n", false],
  ["yes, but not now", "yes, but not now"],
])("the answer %j gives %j", async (answer, verdict) => {
  const { ask, sees } = setUp();
  const asked = ask("one");
  (await sees("one")).answer(answer);
  expect(await asked).toBe(verdict);
});

test("calls are asked about in turn, and always covers the waiting calls of that tool alone", async () => {
  const { ask, sees } = setUp();
  const verdicts = [ask("one"), ask("two"), ask("three", "write")];
  (await sees("one")).answer("a");
  (await sees("three")).answer("n");
  expect(await Promise.all(verdicts)).toEqual([true, true, false]);
});

test("an abort refuses the call and takes the question away", async () => {
  const { ask, sees, shown } = setUp();
  const run = new AbortController();
  const verdicts = [ask("one", "bash", run.signal), ask("two", "bash", run.signal)];
  await sees("one");
  run.abort();
  expect([await Promise.all(verdicts), shown()]).toEqual([[false, false], undefined]);
});
