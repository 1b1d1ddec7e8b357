import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "@fairlead/testkit";
import { parse } from "csv-parse/sync";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import type { Flags } from "../src/flags.ts";
import type { Result } from "../src/output/record.ts";
import { openResumableFile } from "../src/output/resumable-file.ts";
import { parseLines } from "./support.ts";

const outputSchema = { type: "object", properties: { text: { type: "string" }, n: { type: "number" } } };
const table = (path: string, delimiter = ","): string[][] => parse(readFileSync(path), { bom: true, delimiter });

/** Writes a row for each answer, as a run does, and gives the rows that had to be asked. A missing answer fails. */
async function write(path: string, answers: (string | undefined)[], { hasSchema = false, ...flags } = {}) {
  const task = { spec: { key: "k", instructions: "i" }, outputSchema: hasSchema ? outputSchema : undefined };
  const sink = await openResumableFile(path, { flags: { out: path, ...flags } as Flags, task, say() {} });
  const asked: number[] = [];
  try {
    for (const [index, text] of answers.entries()) {
      const row = { row: index + 1, line: index + 2, input: "x", fields: { note: text, error: "e" } };
      const result: Result = { item: { ...row, earlier: sink.recall(row) } };
      if (!result.item.earlier) {
        asked.push(row.row);
        const value = hasSchema ? { text, n: -1.5 } : undefined;
        if (text === undefined) result.error = { reason: "timeout", message: "late" } as Result["error"];
        else result.decision = { content: text, value, cache: "hit" } as Result["decision"];
        sink.keep(result);
      }
      await sink.write(result);
    }
    sink.finish(answers.length);
  } finally {
    sink.close();
  }
  return asked;
}

test("a spreadsheet finds no formula, and numbers stay numbers", async () => {
  const path = join(tempDir(), "o.csv");
  const formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\r=1", " =1", "＝1", "'=1"];
  const plain = ["-5", "+1,5", "'tis", 'é "a",\nb'];
  await write(path, [...formulas, ...plain], { keep: ["note"] });
  const cells = [...formulas.map((text) => `'${text}`), ...plain];
  expect(table(path).map(([, , note, content]) => [note, content])).toEqual([
    ["note", "content"],
    ...cells.map((cell) => [cell, cell]),
  ]);
  expect(readFileSync(path, "hex")).toMatch(/^efbbbf/);
});

test("a schema's properties become columns, and a kept column never shares a name", async () => {
  const path = join(tempDir(), "o.tsv");
  await write(path, ["a", undefined], { hasSchema: true, keep: ["ID", "error"] });
  expect(table(path, "\t").map((cells) => cells.slice(0, -1))).toEqual([
    ["row", "id", "input.error", "value.text", "value.n", "value", "cache", "error", "rejected"],
    ["1", "", "e", "a", "-1.5", '{"text":"a","n":-1.5}', "hit", "", ""],
    ["2", "", "e", "", "", "", "", "timeout, line 3: late", ""],
  ]);
});

test("a file that is cut at any byte is completed exactly, and only its lost and failed rows are asked", async () => {
  const unit = fc.constantFrom(...Array.from("a1 ,;\"'=-\n\r\t\0é😀\u2028\ufeff\ud800"));
  const example = fc.record({
    answers: fc.array(fc.option(fc.string({ unit }), { nil: undefined }), { minLength: 1, maxLength: 4 }),
    name: fc.constantFrom("o.csv", "o.tsv", "o.jsonl"),
    hasSchema: fc.boolean(),
    cut: fc.nat(),
    isNearEnd: fc.boolean(),
  });
  const folder = tempDir();
  const property = fc.asyncProperty(example, async ({ answers, name, hasSchema, cut, isNearEnd }) => {
    const path = join(folder, name);
    rmSync(path, { force: true });
    await write(path, answers, { hasSchema, keep: ["note"] });
    const whole = readFileSync(path);
    const length = whole.length - (cut % (isNearEnd ? 35 : whole.length + 1));
    truncateSync(path, length);
    // A record is whole once its last cell, the fingerprint, is closed.
    const intact =
      whole.toString("utf8", 0, length).match(name === "o.jsonl" ? /-\w{12}"\}/g : /-\w{12}"/g)?.length ?? 0;
    const lost = answers.flatMap((text, index) => (text === undefined || index >= intact ? index + 1 : []));
    expect(await write(path, answers, { hasSchema, keep: ["note"] })).toEqual(lost);
    expect(readFileSync(path, "latin1")).toBe(whole.toString("latin1"));
  });
  await fc.assert(property, { numRuns: 30 });
});

test("JSON lines in a file named .csv go on as they are, and can be converted with nothing asked again", async () => {
  const path = join(tempDir(), "o.csv");
  await write(path, ["=a"], { outFormat: "jsonl" });
  expect(await write(path, ["=a", "b"])).toEqual([2]);
  expect(parseLines(readFileSync(path, "utf8"))).toMatchObject([{ content: "=a" }, { content: "b" }]);
  expect(await write(path, ["=a", "b"], { outDelimiter: "semicolon" })).toEqual([]);
  expect(await write(path, ["=a", "b"], { keep: ["note"] })).toEqual([]);
  expect(table(path, ";").map((cells) => cells.slice(2, 4))).toEqual([
    ["note", "content"],
    ["'=a", "'=a"],
    ["b", "b"],
  ]);
});

test.each<[string, (text: string) => string]>([
  ["a spreadsheet has saved it again", (text) => text.replaceAll('"', "")],
  ["has been edited (line 2)", (text) => text.replace('"a"', '"mended"')],
  ['has the column "mine"', (text) => text.replace('"id"', '"mine"')],
  ["not the output of this command (line 2)", (text) => text.replace('"hit"', '"hit')],
])("a CSV file that cannot be continued is left as it is: %s", async (message, spoil) => {
  const folder = tempDir();
  const path = join(folder, "o.csv");
  await write(path, ["a", "b"], { hasSchema: true });
  const spoilt = spoil(readFileSync(path, "utf8"));
  writeFileSync(path, spoilt);
  await expect(write(path, ["a", "b"], { hasSchema: true })).rejects.toThrow(message);
  expect([readFileSync(path, "utf8"), readdirSync(folder)]).toEqual([spoilt, ["o.csv"]]);
});

test.each([
  ["", "is not the output of this command"],
  ['\ufeff"row","', "over 128 MiB"],
])("a file of 1 GB that starts with %j is refused", async (start, message) => {
  const path = join(tempDir(), "o.csv");
  writeFileSync(path, start);
  truncateSync(path, 2 ** 30);
  await expect(write(path, ["a"])).rejects.toThrow(message);
});
