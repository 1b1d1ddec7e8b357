import type { StoredEvent } from "@fairlead/live-session/host";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Story } from "../src/entries.ts";
import { renderMarkdown } from "../src/markdown.ts";
import { renderPage } from "../src/static-page.ts";

test("2,000 turns make a page little larger than their text, in which every mark leads to an entry", async () => {
  const usage = { inputTokens: 1, outputTokens: 1, cacheReadTokens: 0, cacheWriteTokens: 0 };
  async function* events(): AsyncGenerator<StoredEvent> {
    for (let turn = 0; turn < 2000; turn++) {
      const [at, callId] = [turn * 86_400_000, `call_${turn}`];
      yield { type: "model_reply", at, text: "next", usage, durationMs: 900 };
      yield { type: "tool_call", at, callId, name: "bash", arguments: { command: "ls" } };
      yield { type: "tool_result", at: at + 100, callId, content: "x".repeat(4096), isError: false };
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

test("what a rewind takes back is marked, until a later one takes the rewind back", () => {
  const story = new Story();
  const undone = () => story.entries.flatMap(({ seq, isUndone }) => (isUndone ? seq : []));
  for (const seq of [1, 2, 3]) story.add({ type: "user_message", at: 0, seq, messageId: `m${seq}`, text: "hi" });
  story.add({ type: "rewound", at: 0, seq: 4, to: 1 });
  expect(undone()).toEqual([2, 3]);
  expect(story.add({ type: "rewound", at: 0, seq: 5, to: 3 })).toHaveLength(3);
  expect(undone()).toEqual([4]);
});
