import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { EventPrinter } from "../src/event-printer.ts";

function show(output: string, { isStreamed = false, isFull = false }) {
  let screen = "";
  const stream = new PassThrough() as unknown as NodeJS.WriteStream;
  const { print } = new EventPrinter({ stream, isFull, write: (text) => void (screen += text) });
  if (isStreamed)
    for (const text of output.match(/[^]{1,7}/g)!) print({ type: "tool_output", at: 0, callId: "a", text });
  print({ type: "tool_result", at: 0, seq: 1, callId: "a", content: `${output}[Exit code 1]`, isError: true });
  return screen;
}

const numbers = (count: number) => Array.from({ length: count }, (_, index) => `line ${index}\n`).join("");

test.each([true, false])("a failure's end is shown, and no line twice (streamed: %s)", (isStreamed) => {
  for (const count of [0, 18, 19, 20, 21, 48, 49, 100]) {
    const screen = show(`${numbers(count)}3 failing\n`, { isStreamed });
    expect(screen).toMatch(/3 failing\n(  …\n)?  \[Exit code 1\]\n$/);
    const shown = screen.match(/line \d+/g) ?? [];
    expect(new Set(shown).size + Number(/(\d+) more/.exec(screen)?.[1] ?? 0)).toBe(count);
    expect(shown.length).toBe(Math.min(count, 48));
  }
  const screen = show(`${".".repeat(20_000)} 3 failing\u001b[2J\n`, { isStreamed });
  expect(screen).toContain("3 failing\\u001b[2J\n  [Exit code 1]");
  expect(screen.length).toBeLessThan(5000);
});

test("in full, nothing is left out", () => {
  expect(show(numbers(1000), { isFull: true }).replace(/^ {2}/gm, "")).toBe(`${numbers(1000)}[Exit code 1]\n`);
});
