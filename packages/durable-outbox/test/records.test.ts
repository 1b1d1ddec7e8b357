import * as fc from "fast-check";
import { expect, test } from "vitest";
import { openMemoryStore } from "../src/index.ts";
import { records } from "./support/helpers.ts";

test("any value comes back equal, or is refused", () =>
  fc.assert(
    fc.asyncProperty(
      fc.oneof(
        fc.jsonValue({ stringUnit: "binary" }),
        fc.anything({ withBigInt: true, withDate: true, withMap: true, withSparseArray: true, withBoxedValues: true }),
      ),
      async (value) => {
        await using store = openMemoryStore();
        const outcome = await (await store.openLog("a")).append(value).catch((error) => error.code);
        expect([outcome, await records(store, "a")]).toEqual(outcome === 1 ? [1, [value]] : ["invalid_record", []]);
      },
    ),
    { numRuns: 500 },
  ));

test("a refusal names the place", async () => {
  const log = await openMemoryStore().openLog("a");
  await expect(log.append({ usage: [{ cost: Number.NaN }] })).rejects.toThrow("record.usage.0.cost is NaN");
});

test("limits hold to the byte", async () => {
  await using store = openMemoryStore({ maxRecordBytes: 10, maxQueuedBytes: 15 });
  const log = await store.openLog("a");
  expect(await log.append("éééé")).toBe(1);
  await expect(log.append("ééééa")).rejects.toMatchObject({ code: "record_too_large" });
  const next = await store.openLog("a");
  const outcomes = [1, 2, 3].map(() => next.append("12345678").catch((error) => error.code));
  expect(await Promise.all(outcomes)).toEqual([2, 3, "queue_full"]);
  await expect(records(store, "a", { after: -1 })).rejects.toThrow(/after must be a whole number/);
});
