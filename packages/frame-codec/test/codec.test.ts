import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { testData } from "@fairlead/testkit";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createDecoder, encodeFrame, type FrameLimits, type Framing, readFrames } from "../src/index.ts";

const FRAMINGS = ["ndjson", "base64-lines", "length-prefix"] as const;

function decode(framing: Framing, bytes: Uint8Array, sizes: number[] = [bytes.length], limits: FrameLimits = {}) {
  const seen: unknown[] = [];
  const decoder = createDecoder({
    framing,
    ...limits,
    onFrame: (value) => seen.push({ value }),
    onError: ({ code, message, excerpt }) => seen.push({ code, message, excerpt }),
  });
  for (let at = 0, turn = 0; at < bytes.length; ) {
    const chunk = Uint8Array.from(bytes.subarray(at, (at += sizes[turn++ % sizes.length]!)));
    decoder.push(chunk);
    chunk.fill(0); // callers may reuse their buffers
  }
  decoder.end();
  return seen;
}

function wrap(framing: Framing, body: string | Uint8Array) {
  const bytes = Buffer.from(body);
  if (framing === "ndjson") return Buffer.concat([bytes, Buffer.from("\n")]);
  if (framing === "base64-lines") return Buffer.from(`${bytes.toString("base64")}\n`);
  const prefix = Buffer.alloc(4);
  prefix.writeUInt32BE(bytes.length);
  return Buffer.concat([prefix, bytes]);
}

const chunkSizes = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1, maxLength: 6 });
const nested = (depth: number, inner = "") => "[".repeat(depth) + inner + "]".repeat(depth);

describe.each(FRAMINGS)("%s", (framing) => {
  test("any values survive any chunking", async () => {
    const values = fc.array(fc.jsonValue({ stringUnit: "binary" }).map((value) => JSON.parse(JSON.stringify(value))));
    await fc.assert(
      fc.property(values, chunkSizes, (sent, sizes) => {
        const bytes = Buffer.concat(sent.map((value) => encodeFrame(value, framing)));
        expect(JSON.stringify(decode(framing, bytes, sizes))).toBe(JSON.stringify(sent.map((value) => ({ value }))));
      }),
    );
  });

  test("damaged input gives the same frames and errors however it is chunked", async () => {
    const piece = fc.oneof(
      fc.json({ maxDepth: 5, stringUnit: "binary" }).map((text) => wrap(framing, text)),
      fc.uint8Array({ maxLength: 6 }).map((bytes) => wrap(framing, bytes)),
      fc.uint8Array({ maxLength: 3 }),
      fc
        .constantFrom("\n", "\r\n", "\ufeff", " ", "é", " ".repeat(300), "x".repeat(300), nested(4))
        .map((text) => Buffer.from(text)),
    );
    await fc.assert(
      fc.property(fc.array(piece), chunkSizes, fc.constantFrom(8, 60, 5000), (pieces, sizes, maxFrameBytes) => {
        const bytes = Buffer.concat(pieces);
        const limits = { maxFrameBytes, maxDepth: 3 };
        expect(decode(framing, bytes, sizes, limits)).toEqual(decode(framing, bytes, undefined, limits));
      }),
      { numRuns: 1000 },
    );
  });

  test.each([
    ["invalid_json", "loaded env"],
    ["invalid_utf8", Uint8Array.of(0x22, 0xff, 0x22)],
    ["frame_too_large", JSON.stringify("x".repeat(31))],
    ["frame_too_deep", nested(4)],
  ])("%s is reported once and the next frame arrives", (code, body) => {
    const bytes = Buffer.concat([wrap(framing, body), wrap(framing, "1")]);
    for (const size of [1, bytes.length]) {
      expect(decode(framing, bytes, [size], { maxFrameBytes: 32, maxDepth: 3 })).toMatchObject([
        { code },
        { value: 1 },
      ]);
    }
  });

  test("a frame exactly at both limits passes", () => {
    const text = nested(3, JSON.stringify("x".repeat(24)));
    const limits = { maxFrameBytes: 32, maxDepth: 3 };
    expect(decode(framing, encodeFrame(JSON.parse(text), framing, limits), [1], limits)).toEqual([
      { value: JSON.parse(text) },
    ]);
  });

  test("a frame cut anywhere is reported, never delivered", () => {
    const bytes = encodeFrame(12345, framing);
    for (let end = 1; end < bytes.length; end++) {
      expect(decode(framing, bytes.subarray(0, end))).toMatchObject([{ code: "truncated" }]);
    }
  });

  const corpus = testData("json");
  test.skipIf(!corpus)("every text of JSONTestSuite that a parser must accept makes the round trip", () => {
    const files = readdirSync(corpus!).filter((name) => name.endsWith(".json"));
    expect(files.length).toBeGreaterThan(90);
    for (const name of files) {
      const value = { body: JSON.parse(readFileSync(join(corpus!, name), "utf8")) };
      expect(JSON.stringify(decode(framing, encodeFrame(value, framing), [3]))).toBe(JSON.stringify([{ value }]));
    }
  });
});

describe("lines", () => {
  test.each(["ndjson", "base64-lines"] as const)("%s takes a BOM, CRLF, blank lines and raw U+2028", (framing) => {
    const line = wrap(framing, '"x\u2028y"').toString().trimEnd();
    const bytes = Buffer.from(`\ufeff${line}\r\n\r\n\n  \n ${line} \n  `);
    for (const size of [1, 99])
      expect(decode(framing, bytes, [size])).toEqual([{ value: "x\u2028y" }, { value: "x\u2028y" }]);
  });

  test("U+2028 and U+2029 are written escaped", () => {
    expect(Buffer.from(encodeFrame("\u2028\u2029", "ndjson")).toString()).toBe('"\\u2028\\u2029"\n');
  });

  test("junk inside base64 is an error that quotes it", () => {
    expect(decode("base64-lines", Buffer.from("\nM Q==\n"))).toEqual([
      { code: "invalid_base64", message: "Line 2 is not base64", excerpt: "M Q==" },
    ]);
  });

  test("an endless line is refused before it ends, and is not kept", () => {
    const codes: string[] = [];
    const decoder = createDecoder({
      framing: "ndjson",
      maxFrameBytes: 1024,
      onFrame() {},
      onError: (e) => codes.push(e.code),
    });
    const chunk = Buffer.alloc(2 ** 20, "x");
    const before = process.memoryUsage().arrayBuffers;
    for (let count = 0; count < 200; count++) decoder.push(chunk);
    expect(codes).toEqual(["frame_too_large"]);
    expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(2 ** 22);
  });
});

test("depth is judged alike in long frames, where brackets inside strings do not count", () => {
  const filler = JSON.stringify(`${'[{\\"'.repeat(300_000)}\\`);
  const at = (depth: number) => decode("ndjson", wrap("ndjson", `[${filler},${nested(depth - 1)}]`), [65_536]);
  expect(at(512)).toMatchObject([{ value: expect.any(Array) }]);
  expect(at(513)).toMatchObject([{ code: "frame_too_deep" }]);
});

test("a callback that throws costs no other frame", () => {
  const seen: unknown[] = [];
  const decoder = createDecoder({ framing: "ndjson", onFrame: (value) => seen.push(value) });
  expect(() => decoder.push(Buffer.from("1\njunk\n2\n3"))).toThrow("Line 2 is not JSON");
  decoder.push(Buffer.from("4\n"));
  expect(seen).toEqual([1, 2, 34]);
});

test.each([
  [undefined, "unencodable"],
  [{ n: 1n }, "unencodable"],
  [[Number.NaN], "unencodable"],
  [{ set: new Set([1]) }, "unencodable"],
  [JSON.parse(nested(4)), "frame_too_deep"],
  ["é".repeat(16), "frame_too_large"],
])("encoding %o fails with %s", (value, code) => {
  expect(() => encodeFrame(value, "ndjson", { maxFrameBytes: 32, maxDepth: 3 })).toThrow(
    expect.objectContaining({ code }),
  );
});

test("misuse names the fix", () => {
  expect(() => encodeFrame(1, "json" as Framing)).toThrow("use ndjson, base64-lines, length-prefix");
  expect(() => createDecoder({ framing: "ndjson", maxFrameBytes: Number.NaN, onFrame() {} })).toThrow("maxFrameBytes");
  expect(() => createDecoder({ framing: "ndjson", onFrame() {} }).push("1" as never)).toThrow("takes bytes");
});

test.each([
  ["Node", (text: string) => Readable.from([Buffer.from(text)])],
  ["web", (text: string) => new Blob([text]).stream()],
])("readFrames yields the good frames of a %s stream before it throws", async (_kind, open) => {
  const seen: unknown[] = [];
  const reading = async () => {
    for await (const frame of readFrames(open("1\n2\nx\n3\n"), { framing: "ndjson" })) seen.push(frame);
  };
  await expect(reading()).rejects.toMatchObject({ code: "invalid_json", position: 3 });
  expect(seen).toEqual([1, 2]);
});

test.each(FRAMINGS)("%s: long text beyond ASCII arrives exactly, however this Node decodes it", (framing) => {
  const value = "é完😀\ufeff".repeat(1000);
  expect(decode(framing, encodeFrame(value, framing))).toEqual([{ value }]);
});
