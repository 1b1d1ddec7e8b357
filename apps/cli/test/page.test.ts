import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { StoredEvent } from "@fairlead/live-session/host";
import { hasProgram, until } from "@fairlead/testkit";
import { dumpDom } from "@fairlead/testkit/browser";
import { expect, test } from "vitest";
import { Story } from "../src/page/entries.ts";
import { renderMarkdown } from "../src/page/markdown.ts";
import { renderPage } from "../src/page/page.ts";
import { bash, newUser, submit } from "./support/user.ts";
import * as fc from "fast-check";

const MARKUP = `</pre></title>"><script>document.title="RAN"</script><img src=x onerror="document.title='RAN'"><h2>loud</h2>`;
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

async function recordedPage() {
  const usage = { inputTokens: 100, cacheReadTokens: 300, outputTokens: 10 };
  const steps = [
    { text: MARKUP, ...bash("cat markup") },
    { toolCalls: [{ name: "read", arguments: { path: "dot.png" } }] },
    bash("echo started; sleep 600"),
    submit(MARKUP),
  ];
  const user = await newUser(steps.map((step) => ({ ...step, usage })));
  writeFileSync(join(user.project, "markup"), `${MARKUP}\u001b[2J`);
  writeFileSync(join(user.project, "dot.png"), Buffer.from(PIXEL, "base64"));
  const { child, find, done } = user.cli([
    "run",
    MARKUP,
    ...user.modelFlags,
    "--json",
    "--session",
    MARKUP,
    "--price",
    "1000,1000,0",
  ]);
  await until(() => find("tool_output")?.text === "started\n");
  child.kill("SIGKILL");
  await done;
  await user.cli(["resume", MARKUP]).done;
  const path = join(user.project, "page.html");
  expect((await user.cli(["log", MARKUP, "--html", "page.html"]).done).status).toBe(0);
  expect((await user.cli(["log", "absent", "--html", "page.html"]).done).stderr).toContain("no session named");
  return path;
}

test("the private page holds the totals, the crash and the figure, and markup stays text", async ({ skip }) => {
  const path = await recordedPage();
  const page = readFileSync(path, "utf8");
  expect(page).toMatch(/Model calls<\/dt><dd>4<.*Crashes<\/dt><dd>1<.*1,600.*1,200 \(75%\).*\$0\.4400/s);
  expect(page).toMatch(/outcome unknown.*The host stopped in mid-run.*A new host goes on/s);
  expect(page).toContain(`src="data:image/png;base64,${PIXEL}"`);
  expect([page.includes("\u001b"), statSync(path).mode & 0o077]).toEqual([false, 0]);

  skip(!hasProgram("chromium"), "the rest needs Chromium");
  const dom = await dumpDom(path);
  expect(dom).toContain('<pre class="output">&lt;/pre&gt;&lt;/title&gt;"&gt;&lt;script&gt;');
  const tags = Array.from(dom.replaceAll(/="[^"]*"/g, "").matchAll(/<(script|h2|img)\b/g), ([, tag]) => tag);
  expect(tags).toEqual(["img"]);
});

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
