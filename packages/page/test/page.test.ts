import type { StoredEvent } from "@fairlead/live-session/host";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { renderMarkdown } from "../src/markdown.ts";
import { renderPage } from "../src/static-page.ts";

test("2,000 turns make a page little larger than their text, in which every mark leads to an entry", async () => {
  const usage = { inputTokens: 1, outputTokens: 1, cacheReadTokens: 0, cacheWriteTokens: 0 };
  async function* events(): AsyncGenerator<StoredEvent> {
    for (let turn = 0; turn < 2000; turn++) {
      const [at, callId] = [turn * 86_400_000, `call_${turn}`];
      yield { type: "model_reply", seq: 3 * turn + 1, at, text: "next", usage, durationMs: 900 };
      yield { type: "tool_call", seq: 3 * turn + 2, at, callId, name: "bash", arguments: { command: "ls" } };
      yield { type: "tool_result", seq: 3 * turn + 3, at: at + 100, callId, content: "x".repeat(4096), isError: false };
    }
  }
  const page = (await Array.fromAsync(renderPage("long", { events }))).join("");
  const found = (pattern: RegExp) => new Set(Array.from(page.matchAll(pattern), ([, id]) => id));
  expect(found(/href="#(e\d+)"/g).size).toBe(4000);
  expect(found(/href="#(e\d+)"/g)).toEqual(found(/id="(e\d+)"/g));
  expect(page.length).toBeLessThan(1.3 * 2000 * 4096);
  expect(page).toContain("67 min, with each pause cut");
});

test("Markdown makes only tags of ours, and leaves a paragraph of very many marks as it is", async () => {
  const pieces = [
    "<img src=x>",
    "<script>",
    "</p>",
    "![a](",
    "[a](",
    "[a]: ",
    "https://a.test",
    "javascript:a",
    ")",
    '"',
    "<",
    ">",
  ];
  const piece = fc.constantFrom(...pieces, "\n", "\n\n", "`", "```", "*", "|", "-|-", "- ", "# ", " ", "a", "&#60;");
  const ours =
    /<\/?(p|h[3-6]|strong|em|del|blockquote|code|pre|[ou]l|li|table|t[rhd]|br|hr|a|div)( (class|start)="\w+")?>/g;
  const link = /<a href="https:[^"<>]*" title="[^"<>]*" target="_blank" rel="noreferrer">/g;
  const property = fc.property(fc.array(piece, { maxLength: 30, size: "max" }), (parts) => {
    expect(renderMarkdown(parts.join("")).markup.replace(ours, "").replace(link, "")).not.toMatch(/[<>]/);
  });
  await fc.assert(property, { numRuns: 500 });
  const marks = "_a* *b* ".repeat(60).trim();
  expect(renderMarkdown(`*c*\n\n${marks}`).markup).toContain(`<p><em>c</em></p><p>${marks}</p>`);
});
