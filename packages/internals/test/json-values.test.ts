import * as fc from "fast-check";
import { expect, test } from "vitest";
import { copyJson, isSameJson } from "../src/index.ts";

const leaf = fc.constantFrom(0, 1, "", "a", null, undefined, true, new Date(0), () => {}, { toJSON: () => "a" });
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    leaf,
    fc.array(tie("value"), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom("a", "b", "__proto__"), tie("value"), { maxKeys: 2 }),
  ),
}));

test("a copy is what JSON would give, and two values are the same exactly if their texts are", async () => {
  await fc.assert(
    fc.property(value, value, (a, b) => {
      const copy = copyJson([a]);
      expect(JSON.stringify(copy)).toBe(JSON.stringify([a]));
      expect(isSameJson(copy, [a])).toBe(true);
      expect(isSameJson(copy, [b])).toBe(JSON.stringify([a]) === JSON.stringify([b]));
    }),
    { numRuns: 3000 },
  );
});
