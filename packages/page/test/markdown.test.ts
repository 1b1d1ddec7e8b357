import * as fc from "fast-check";
import { expect, test } from "vitest";
import { renderMarkdown as render } from "../src/view/markdown.ts";

test("it makes only tags of ours, and no control character", async () => {
  const tags = ["<img src=x>", "<script>", "</p>", "<!--", "<a href=", "<", ">", '"'];
  const links = ["![a](", "[a](", "[a]: ", "https://a.test", "javascript:a", "%E2%80%AE", "a@b.com", ")"];
  const others = [
    "\n",
    "\n\n",
    "`",
    "```",
    "\n```js\n",
    "\n```html\n",
    "*",
    "~~",
    "|",
    "-|-:",
    "- ",
    "2. ",
    "# ",
    " ",
    "a",
    "&#60;",
    "\u001b",
  ];
  const ours =
    /<\/?(p|h[3-6]|strong|em|s|blockquote|code|pre|[ou]l|li|table|thead|tbody|t[rhd]|br|hr|a|span)( (class="(t-[\w-]*|language-[^"<>]*)"|start="\d+"|style="text-align:\w+"))?>/g;
  const link = /<a href="(https?:[^"<>]*)?" title="[^"<>]*" target="_blank" rel="noreferrer">/g;
  const pieces = fc.array(fc.constantFrom(...tags, ...links, ...others), { maxLength: 30, size: "max" });
  const property = fc.property(pieces, (parts) => {
    const rest = render(parts.join("")).replace(ours, "").replace(link, "");
    expect(["<", ">", "\u001b", "\u202e"].filter((char) => rest.includes(char))).toEqual([]);
  });
  await fc.assert(property, { numRuns: 2000 });
});

test.each([
  ["# Title", "<h3>Title</h3>"],
  ["see https://a.test/x", 'see <a href="https://a.test/x" title="https://a.test/x" target="_blank"'],
  ['[a](https://a.test "https://b.test")', 'title="https://a.test"'],
  ["![a](https://a.test/x.png)", "<p>![a](https://a.test/x.png)</p>"],
  ["[a](javascript:b) [c](/d)", "<p>[a](javascript:b) [c](/d)</p>"],
  ["&#x202e;", "&amp;#x202e;"],
  ["<https://a.test/%E2%80%AE>", "/\\u202e</a>"],
  ["```js\nif (a < b) {}\n```", '<span class="t-keyword">if</span> (a &lt; b)'],
  ["[note]: kept", "[note]: kept"],
])("%j gives %j", (text, markup) => {
  expect(render(text)).toContain(markup);
});

test.each(["> ", "- ", "> 1. ", "[", "*a ", "_a* *b* "])("no word is lost after %j, however often it comes", (mark) => {
  for (const count of [10, 16, 17, 24, 25, 48, 49, 50, 51, 3000, 40_000])
    expect(render(`${mark.repeat(count)}deep\n\nlast`)).toMatch(/deep.*last/s);
});
