import { Readable } from "node:stream";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { type Row, readRows } from "../src/input/rows.ts";

type Options = Parameters<typeof readRows>[1] & { chunkBytes?: number; into?: Row[] };

async function read(content: string | Buffer, { chunkBytes = 65_536, into = [], ...flags }: Options = {}) {
  const bytes = Buffer.from(content);
  const chunks = Array.from({ length: Math.ceil(bytes.length / chunkBytes) }, (_, at) =>
    bytes.subarray(at * chunkBytes, (at + 1) * chunkBytes),
  );
  for await (const row of readRows(Readable.from(chunks), flags)) into.push(row);
  return into;
}

const clean = 'id,input\n1,"Café, ""two""\nlines"\n2,5" disk\n';

test.each(
  Object.entries({
    clean,
    "a byte order mark and CRLF": `\ufeff${clean.replaceAll("\n", "\r\n")}`,
    "CR alone, and no last newline": clean.trim().replaceAll("\n", "\r"),
    "UTF-16 with tabs": Buffer.from(`\ufeff${clean.replace(/^(id|1|2),/gm, "$1\t")}`, "utf16le"),
    "semicolons, a title and blank rows": `Tickets, "May;\n;\n\n${clean.replace(/^(id|1|2),/gm, "$1;")};\n\n`,
    "other spelling and spacing": clean.replace("id,input", 'ID,"Input "').replace(/^(ID|1|2),/gm, "$1, "),
    "two files joined": `${clean}\ufeffid,input\n`,
    JSONL: '\n{"id":"1"," Input":"Café, \\"two\\"\\nlines"}\r\n\n\ufeff{"id":"2","input":"5\\" disk"}',
  }),
)("%s", async (_, content) => {
  expect(await read(content)).toMatchObject([
    { row: 1, id: "1", input: 'Café, "two"\nlines' },
    { row: 2, id: "2", input: '5" disk' },
  ]);
});

test("in a file of one column, separators are text", async () => {
  expect(await read('Input\nyes, please; now\n"a ""b"""\n')).toMatchObject([
    { input: "yes, please; now" },
    { input: 'a "b"' },
  ]);
});

test.each([
  "Subject\n\nsubject;Body;Team\nHi;x;a\n;y;\n;;c\n",
  '{"subject":"Hi","Body":"x","Team":"a"}\n{"subject":"","body":"y","team":""}\n{"subject":null,"body":"","team":"c"}',
])("several fields are asked as one object, and kept ones are copied: %j", async (content) => {
  expect(await read(content, { field: ["subject", "body"], keep: ["team"] })).toMatchObject([
    { input: '{"subject":"Hi","body":"x"}', fields: { team: "a" } },
    { input: '{"subject":"","body":"y"}', fields: { team: "" } },
    { problem: '"subject" and "body" are empty', fields: { team: "c" } },
  ]);
});

test("a misspelt column is named, with the line that is most like a header", async () => {
  const content = "Title\na,b\n1,2\n";
  await expect(read(content, { field: ["a", "c"] })).rejects.toThrow('no column named "c" (line 2');
  await expect(read(content, { field: ["a"], keep: ["c"] })).rejects.toThrow("correct --keep");
  expect(await read('{"a":1}', { field: ["a", "c"] })).toMatchObject([{ problem: expect.stringContaining('no "c"') }]);
});

test("a bad row names its line, and the rest are read", async () => {
  expect(await read('title\nid,input\n1,"a\nb"\n\n2,x,y\n3,\n4,"open\n5,"e" f\n6,ok')).toMatchObject([
    { line: 3, input: "a\nb" },
    { line: 6, problem: expect.stringContaining("3 cells") },
    { line: 7, problem: '"input" is empty' },
    { line: 8, problem: expect.stringContaining("quote is not closed") },
    { line: 10, input: "ok" },
  ]);
  expect(await read('{"text":"a"}\n7\n{"input":{"n":1.50}}\n{"input":null}')).toMatchObject([
    { line: 1, problem: expect.stringContaining("--field") },
    { line: 2, problem: expect.stringContaining("not an object") },
    { input: '{"n":1.50}' },
    { line: 4, problem: '"input" is empty' },
  ]);
});

test.each([
  ["id,text\n1,a\n", 'no column named "input" (line 1', 0],
  ["Input,INPUT\na,b\n", "line 1: more than one column", 0],
  ['input\nfine\n"open\nmore\n', "line 3: a quote is never closed", 1],
  ['[\n{"input":"a"}\n]', "line 1: this is JSON, not JSON Lines", 0],
  [Buffer.from('{"input":"a"}\n{"input":"café"}\n', "latin1"), "line 2: not UTF-8", 1],
  [`{"input":"a"}\n${"x".repeat(17 * 1024 * 1024)}`, "line 2: longer than 16 MiB", 1],
])("unreadable file %#: the message names the line, after the rows before it", async (content, message, rows) => {
  const into: Row[] = [];
  await expect(read(content, { into })).rejects.toThrow(message);
  expect(into).toHaveLength(rows);
});

test("any text comes back exactly, however the bytes are chunked", async () => {
  const text = fc
    .string({ unit: fc.constantFrom("a", " ", ",", ";", '"', "\n", "\t", "é", "😀", "\u2028") })
    .filter((each) => /\S/.test(each));
  const file = fc.record({
    inputs: fc.array(text, { minLength: 1 }),
    delimiter: fc.constantFrom(",", ";", "\t", undefined),
    newline: fc.constantFrom("\n", "\r\n"),
    encoding: fc.constantFrom("utf8" as const, "utf16le" as const),
    chunkBytes: fc.integer({ min: 1, max: 40 }),
  });
  const property = fc.asyncProperty(file, async ({ inputs, delimiter, newline, encoding, chunkBytes }) => {
    const lines = delimiter
      ? [`n${delimiter}input`, ...inputs.map((input) => `1${delimiter}"${input.replaceAll('"', '""')}"`)]
      : inputs.map((input) => JSON.stringify({ input }));
    const rows = await read(Buffer.from(`\ufeff${lines.join("\n").replaceAll("\n", newline)}`, encoding), {
      chunkBytes,
    });
    expect(rows.map(({ input }) => input)).toEqual(inputs);
  });
  await fc.assert(property, { numRuns: 200 });
});
