import * as fc from "fast-check";
import { expect, test } from "vitest";
import { highlight } from "../src/view/highlight.ts";

test("highlighting keeps every character on its line", async () => {
  const pieces = fc.constantFrom(
    "/*",
    "*/",
    "`",
    '"',
    "'",
    "${",
    "}",
    "<a ",
    "</span>",
    "&amp;",
    "&",
    "\n",
    "if ",
    "1",
    "#",
  );
  const language = fc.constantFrom("ts", "html", "py", "sh", "md", "unknown");
  const property = fc.property(fc.array(pieces, { maxLength: 25, size: "max" }), language, (parts, name) => {
    const lines = highlight(parts.join(""), name).map((tokens) => tokens.map(([text]) => text).join(""));
    expect(lines).toEqual(parts.join("").split("\n"));
  });
  await fc.assert(property, { numRuns: 500 });
});
