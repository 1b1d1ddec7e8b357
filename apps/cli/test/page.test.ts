import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasProgram, until } from "@fairlead/testkit";
import { dumpDom } from "@fairlead/testkit/browser";
import { expect, test } from "vitest";
import { bash, newUser, submit } from "./support/user.ts";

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
  expect(dom).toContain('<pre class="output"><code>&lt;/pre&gt;&lt;/title&gt;"&gt;&lt;script&gt;');
  const tags = Array.from(dom.replaceAll(/="[^"]*"/g, "").matchAll(/<(script|h2|img)\b/g), ([, tag]) => tag);
  expect(tags).toEqual(["img"]);
});
