import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  convertRawNumbers,
  inexactNumberIn,
  isPlainlyExact,
  parseExactly,
  quoteInexactNumbers,
  rawNumberIn,
} from "../src/index.ts";

test.each([
  "0",
  "-0.0",
  "0e999",
  "0.1",
  "1e21",
  "1E+21",
  "1.50",
  "5e-324",
  "9007199254740992",
  "1000000000000000000",
  "0.10000000000000001",
  "3.3333333333333333",
  "0.1000000000000000055511",
  "1.0000000000000001e+300",
])("%s is an ordinary number", (literal) => {
  expect(inexactNumberIn(`{"a":[${literal},true]}`, { isFromModel: true })).toBeUndefined();
});

test.each([
  "1234567890123456789",
  "-9007199254740993",
  "9007199254740993.0",
  "1.234567890123456789e18",
  "1e999",
  "1e-999",
  "1152921504606846976",
  "1.000000000000000001",
  "12345678.123456789012",
  "1000000000000000000001",
])("%s is found, and keeps its digits", (literal) => {
  const text = `{"a\\\\":"\\"1e999","b":[1,${literal}]}`;
  const parsed = parseExactly(text);
  expect([inexactNumberIn(text), rawNumberIn(parsed), JSON.stringify(parsed)]).toEqual([literal, literal, text]);
  expect(JSON.parse(quoteInexactNumbers(text))).toEqual({ "a\\": '"1e999', b: [1, literal] });
  expect(convertRawNumbers(parsed, Number)).toEqual(JSON.parse(text));
});

test("whatever JavaScript writes is exact", async () => {
  await fc.assert(fc.property(fc.jsonValue(), (value) => inexactNumberIn(JSON.stringify(value)) === undefined));
});

test("an integer from a model is refused, or is the same as a double and as text", async () => {
  const integers = fc.tuple(fc.bigInt(-(2n ** 64n), 2n ** 64n), fc.nat(18)).map(([n, cut]) => {
    const unit = 10n ** BigInt(cut);
    return cut % 2 ? n / unit : n - (n % unit);
  });
  await fc.assert(
    fc.property(integers, fc.string(), (integer, key) => {
      const text = `{${JSON.stringify(key)}:${integer}}`;
      const isSame = BigInt(Number(integer)) === integer && String(Number(integer)) === String(integer);
      expect(inexactNumberIn(text, { isFromModel: true })).toBe(isSame ? undefined : String(integer));
      expect(JSON.stringify(parseExactly(text))).toBe(text);
    }),
    { numRuns: 1000 },
  );
});

test("short and long texts are judged alike, wherever the number stands", async () => {
  const literals = fc.stringMatching(/^-?[1-9]\d{0,19}(\.\d{1,19})?([eE][+-]?\d{1,3})?$/);
  await fc.assert(
    fc.property(literals, fc.nat(5), (literal, offset) => {
      const text = " ".repeat(offset) + literal;
      expect(inexactNumberIn(text)).toBe(inexactNumberIn(text + " ".repeat(20_000)));
    }),
    { numRuns: 1000 },
  );
});

test("the quick proof passes no literal that is rounded to an integer", async () => {
  const near = fc.tuple(
    fc.nat(2 ** 31),
    fc.constantFrom("0", "9"),
    fc.nat(24),
    fc.integer({ min: 1, max: 99 }),
    fc.nat(40),
  );
  const property = fc.property(near, ([whole, digit, run, tail, place]) => {
    const digits = `${whole + 1}${digit.repeat(run)}${tail}`;
    const point = 1 + (place % (digits.length - 1));
    const text = `[${digits.slice(0, point)}.${digits.slice(point)}e${String(whole + 1).length - point}]`;
    expect(isPlainlyExact(text, JSON.parse(text)) && inexactNumberIn(text) !== undefined, text).toBe(false);
  });
  await fc.assert(property, { seed: 1, numRuns: 5000 });
  expect(["[1e-400]", '{"id":7}'].map((text) => isPlainlyExact(text, JSON.parse(text)))).toEqual([false, true]);
});
