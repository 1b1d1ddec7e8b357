import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Script } from "@fairlead/llm-sse-bridge/testing";
import { hasProgram, tempDir, until } from "@fairlead/testkit";
import type { Locator } from "playwright-core";
import { describe, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "./support/browser.ts";
import { serve } from "./support/serve.ts";
import { bash, newUser, submit } from "./support/user.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const call = (name: string, input: object) => ({ toolCalls: [{ name, arguments: input }] });
/** Each message is a command, which the model runs. */
const obeys: Script = ({ history }) => (history.at(-1)!.role === "user" ? bash(history.at(-1)!.text) : "Finished");

async function open(script: Script, ...flags: string[]) {
  const user = await newUser(script);
  const [server, browser] = await Promise.all([serve(user, ...flags), launchChromium(tempDir())]);
  const faults: unknown[] = [];
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });
  const page = await (await browser.newContext()).newPage();
  page.setDefaultTimeout(45_000);
  page.on("pageerror", (error) => faults.push(error));
  page.on(
    "request",
    (request) =>
      /^(blob|data):/.test(request.url()) || request.url().startsWith(server.url) || faults.push(request.url()),
  );
  await page.goto(server.page);
  const button = (name: string | RegExp, within: Locator = page.locator("body")) =>
    within.getByRole("button", { name, exact: true });
  const say = async (text: string) => (
    await page.getByLabel("Message", { exact: true }).fill(text), page.keyboard.press("Enter")
  );
  return {
    user,
    server,
    page,
    button,
    say,
    dialog: page.getByRole("dialog"),
    sees: (text: string | RegExp, within: Locator = page.locator("body")) =>
      within.getByText(text).locator("visible=true").first().waitFor(),
    message: (text: string, state: string) => page.locator(`.message[data-state="${state}"]`, { hasText: text }),
    sh: (command: string) => execFileSync("sh", ["-ec", command], { cwd: user.project, encoding: "utf8" }),
    ended: (runs: number) =>
      page
        .locator(".result")
        .nth(runs - 1)
        .waitFor(),
    /** The server does what is asked, and the page never hears of it. */
    loseReplies: (path: string) =>
      page.route(`**/${path}`, (route) =>
        route.request().postData()?.includes("isPreview") ? route.continue() : route.fetch().then(() => route.abort()),
      ),
    async start(message: string) {
      await page.getByLabel("Name").fill("s");
      await page.getByLabel("Task", { exact: true }).fill(message);
      await page.keyboard.press("Enter");
      await page.getByRole("log").waitFor();
    },
  };
}

describe.skipIf(!hasProgram("chromium"))("in Chromium", { timeout: 120_000 }, () => {
  test("nothing typed is lost to a reload, a restart or a new token, and a restart signs no one out", async () => {
    const { user, server, page, button, say, sees, message } = await open(() => "ok");
    await page.getByLabel("Task", { exact: true }).fill("the task\nin two lines");
    await page.reload();
    await page.getByLabel("Name").fill("s");
    await button("Start").dblclick();
    await sees("Done", page.getByRole("log"));
    expect(page.url()).not.toContain(server.token);
    server.child.kill("SIGKILL");
    await server.done;
    await say("more");
    await message("more", "Not sent").waitFor();
    await sees("Disconnected");
    const second = await serve(user, "--port", server.port);
    await message("more", "Delivered").waitFor();
    await page.locator(".result").nth(1).waitFor();
    expect([second.token, statSync(join(user.home, ".local/state/fairlead/tokens")).mode & 0o077]).toEqual([
      server.token,
      0,
    ]);

    second.child.kill("SIGKILL");
    await second.done;
    await say("unsent");
    await page.keyboard.type("a draft");
    await page.goto("about:blank");
    await serve(user, "--port", server.port, "--token", "dummy-token");
    await page.goto(`${server.url}/?session=s`);
    await sees("refused that token");
    await page.getByLabel("Token").fill("dummy-token");
    await page.keyboard.press("Enter");
    await button("Send again", message("unsent", "Not sent")).click();
    await until(() => user.model.requests.length === 3);
    expect(user.lastSaid()).toEqual(["the task\nin two lines", "ok", "more", "ok", "unsent"]);
    expect(await page.getByLabel("Message", { exact: true }).inputValue()).toBe("a draft");
  });

  test("a reply keeps its text through a reload and a stop, and each message says what became of it", async () => {
    const hanging = { text: "So far so good, and more", chunkChars: 7, hang: 3 };
    const { user, page, button, say, sees, message, start } = await open([
      bash("until [ -e go ]; do sleep 0.05; done"),
      hanging,
    ]);
    await start("first");
    await sees("Running bash");
    await say("in time");
    await message("in time", "Queued").waitFor();
    writeFileSync(join(user.project, "go"), "");
    await message("in time", "Delivered").waitFor();
    await sees(/^So far/);
    await page.reload();
    await sees(/^So far/);
    await sees(/The model (is writing|has gone silent)/);
    await say("too late");
    await message("too late", "Queued").waitFor();
    await button("Stop").click();
    await message("too late", "Not sent").waitFor();
    await sees("The reply broke off");
    await page.reload();
    await sees(/^So far/);
    await sees("partly estimated", page.locator("header"));
    await button("Edit").click();
    expect(await page.getByLabel("Message", { exact: true }).inputValue()).toBe("too late");
  });

  test("a message that comes during the last retry starts a run of its own", async () => {
    const last = Promise.withResolvers<void>();
    const failure = { error: { status: 500 }, headers: { "retry-after": "0" } };
    const script = [failure, () => last.promise.then(() => ({ error: { status: 401 } })), "Tried after all"];
    const { user, page, say, sees, message, start } = await open(script);
    await start("first");
    await sees("Trying the model again, attempt 2");
    await until(() => user.model.requests.length === 2);
    await say("second");
    await message("second", "Queued").waitFor();
    last.resolve();
    await sees("Tried after all");
    await page.locator(".result .completed").waitFor();
    expect(await page.locator(".result .status").allTextContents()).toEqual(["Failed", "Done"]);
  });

  test("an approval shows its diff with its buttons in sight, takes one click, and can be saved", async () => {
    const content = Array.from({ length: 700 }, (_, line) => `line ${line}\n`).join("");
    const script = [
      call("write", { path: "note", content }),
      bash("touch one"),
      bash("touch one"),
      bash("rm note"),
      submit("All done"),
    ];
    const { user, server, page, button, sees, start } = await open(script, "--ask");
    writeFileSync(join(user.project, "note"), "mine\n");
    await start("go");
    await page.setViewportSize({ width: 360, height: 640 });
    await page.locator(".wait .line.removed", { hasText: "mine" }).waitFor();
    await sees("Waiting for your approval");
    await button(/^Show more/).click();
    const box = (await button("Approve").boundingBox())!;
    expect([box.y + box.height < 640, await page.evaluate("document.documentElement.scrollWidth")]).toEqual([
      true,
      360,
    ]);
    await page.getByLabel("Message", { exact: true }).press("Shift+Tab");
    await page.keyboard.press("Enter");

    await sees("touch one", page.locator(".wait"));
    await button("Approve").dispatchEvent("click", { detail: 2 });
    await button(/^Always allow "touch one"/).click();
    await sees("rm note", page.locator(".wait"));
    await page.getByLabel("Reason for a refusal").fill("keep it");
    await page.reload();
    await page.getByLabel("Reason for a refusal").press("Enter");
    await sees("All done");
    const answers = (await server.client.history("s")).events.flatMap((event) =>
      event.type === "wait_settled" ? [event.answer] : [],
    );
    expect([answers, user.file("note")]).toEqual([[true, { always: true }, "keep it"], content]);
  });

  test("Changes lists every file, loads each diff when it is opened, and takes one file back", async () => {
    const { user, page, button, dialog, say, sees, ended, sh, start } = await open(obeys);
    sh(`printf 'if (a) b();\\r\\n' > code.js; seq 9 > old; echo ${PIXEL} | base64 -d > dot.png`);
    await start("seq 100000 > big; sed -i s/b/c/ code.js; mv old né; echo >> dot.png");
    await ended(1);
    await say("echo second > later");
    await ended(2);
    await page.keyboard.press("Escape");
    await page.keyboard.press("d");
    const card = (path: string) => page.locator(".review .file", { has: page.locator("summary", { hasText: path }) });
    await sees("+100,000", card("big"));
    expect(await page.locator(".review .path").allTextContents()).toEqual([
      "big",
      "code.js",
      "dot.png",
      "later",
      "old → né",
    ]);
    expect(await card("code.js").locator(".line").allTextContents()).toEqual(["if (a) b();", "if (a) c();"]);
    expect(await card("code.js").locator(".added :is(.t-keyword, mark)").allTextContents()).toEqual(["if", "c"]);
    expect([await card("dot.png").locator("img").count(), await card("big").locator(".line").count()]).toEqual([2, 0]);
    await page.keyboard.press("j");
    await button(/^Show more/, card("big")).click();
    await sees(/^2000$/, card("big"));

    const [download] = await Promise.all([page.waitForEvent("download"), button("Download patch").click()]);
    sh(`git apply --reverse --check ${await download.path()}`);

    await card("big").locator("summary").click();
    await button("Take back this file", card("né")).click();
    await button("Take back", dialog).click();
    await card("né").waitFor({ state: "detached" });
    await dialog.waitFor({ state: "detached" });
    expect(["old", "né", "later"].map((name) => user.file(name) !== undefined)).toEqual([true, false, true]);
    await page.getByLabel("Whose changes").selectOption({ label: "Run: echo second > later" });
    await card("big").waitFor({ state: "detached" });
    await sees("second", card("later"));

    await page.getByRole("link", { name: "Conversation" }).click();
    await button("Reverse").click();
    await button("Reverse", dialog).click();
    await until(() => user.file("né") && !user.file("old"));
    await page.locator(".call", { hasText: "echo second" }).locator("summary").click();
    await page.getByRole("log").locator(".line.added", { hasText: "second" }).waitFor();
  });

  test("Undo says what it will change, takes back one run however often it is tried, and is redone", async () => {
    const { user, page, button, dialog, say, sees, ended, start, loseReplies } = await open(obeys);
    await start("echo one > one");
    await ended(1);
    await say("echo two | tee two three");
    await ended(2);
    await button("Undo").click();
    await sees("is removed", dialog.locator("li", { hasText: "two" }));
    await sees("echo two | tee", dialog);
    writeFileSync(join(user.project, "two"), "mine\n");
    await button("Undo", dialog).click();
    await sees("someone else changed the same lines", dialog);
    writeFileSync(join(user.project, "three"), "mine too\n");
    await button("Undo anyway").click();
    await sees("someone else changed", dialog.locator("li", { hasText: "three" }));
    expect(user.file("three")).toBe("mine too\n");
    await loseReplies("undo");
    await button("Undo anyway").click();
    await sees("an undo since", dialog);
    expect([user.file("one"), user.file("two")]).toEqual(["one\n", undefined]);
    await page.keyboard.press("Escape");
    await sees("Taken back", page.getByRole("log"));
    await button("Redo").click();
    await button("Redo", dialog).click();
    await until(() => user.file("two") === "mine\n");
    await page.locator("header button:disabled", { hasText: "Redo" }).waitFor();
  });

  test("attempts in copies and a fork leave the folder alone until one is applied", async () => {
    const { user, server, page, button, dialog, say, sees, ended, start, loseReplies } = await open(obeys);
    await page.getByLabel("Work in").selectOption("2");
    await start("echo attempt >> note");
    await ended(1);
    const folders = await Promise.all(["s-1", "s-2"].map(async (name) => (await server.reaches("idle", name)).label!));
    expect([user.file("note"), ...folders.map((folder) => readFileSync(join(folder, "note"), "utf8"))]).toEqual([
      undefined,
      "attempt\n",
      "attempt\n",
    ]);

    await button("Fork").click();
    await dialog.getByLabel("Name").fill("other");
    await page.keyboard.press("Enter");
    await sees("Fork of s-1");
    await say("echo fork >> note");
    await ended(2);
    async function apply(name: string, folder: string, first?: string) {
      await page.keyboard.press("Escape");
      await page.getByRole("navigation", { name: "Sessions" }).getByText(name, { exact: true }).click();
      await page.locator("header", { hasText: `${name} ·` }).waitFor();
      await button("Apply").click();
      if (first)
        await button(first)
          .click()
          .then(() => sees(folder, dialog));
      await button("Apply", dialog).click();
      await sees(`1 file changed in ${folder}`);
      return readFileSync(join(folder, "note"), "utf8");
    }
    expect(await apply("other", folders[0]!)).toBe("attempt\nfork\n");
    expect(await apply("s-1", user.project)).toBe("attempt\n");
    expect(await apply("other", user.project, "Apply to the project's folder instead")).toBe("attempt\nfork\n");
    await button("Take back the last apply").click();
    await loseReplies("apply");
    await button("Take back", dialog).click();
    await sees("been applied since", dialog);
    expect(user.file("note")).toBe("attempt\n");
    await server.client.delete("s-2");
    expect(existsSync(folders[1]!)).toBe(false);
  });

  test("a long run outlives a SIGKILL, keeps its place at Show earlier, keeps markup as text, and is found", async () => {
    const markup = `![x](/bait) <img src="/bait"> [x](javascript:alert(1))\n\n<script>fetch("/bait")</script>`;
    const reads = Array.from({ length: 70 }, (_, at) => ({
      text: `Step ${at}`,
      ...call("read", { path: "dot.txt", offset: at + 1 }),
    }));
    const script = [...reads, { hang: true }, `**bold** ${markup}`, "other"];
    const { user, server, page, button, sees, sh, start } = await open(script);
    sh("seq 1 > dot.txt");
    await start("A long task");
    await until(() => user.model.requests.length === 71);
    await sees("Waiting for the model");
    server.child.kill("SIGKILL");
    await server.done;
    const { client } = await serve(user, "--port", server.port);
    await sees("The host stopped in mid-run");
    await page.locator(".result").waitFor();
    const steps = () => page.locator(".reply", { hasText: "Step" }).allTextContents();
    expect((await steps()).map((text) => text.trim())).toEqual(reads.map(({ text }) => text));
    expect(await page.locator(".markdown :is(script, a, img, strong)").allTextContents()).toEqual(["bold"]);

    await page.reload();
    await button("Show earlier").scrollIntoViewIfNeeded();
    const reply = page.locator(`#${await page.locator(".reply").first().getAttribute("id")}`);
    const { y } = (await reply.boundingBox())!;
    await button("Show earlier").click();
    await sees("Step 0");
    expect(Math.abs((await reply.boundingBox())!.y - y)).toBeLessThan(2);

    const hide = (isHidden: boolean) =>
      page.evaluate(`Object.defineProperty(document, "hidden", { value: ${isHidden}, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"))`);
    const isStream = (request: { url(): string }) => request.url().includes("/events");
    await hide(true);
    const paused = page.waitForEvent("requestfailed", isStream);
    await page.evaluate(`new BroadcastChannel("fairlead-streams").postMessage("started")`);
    await paused;
    await Promise.all([page.waitForRequest(isStream), hide(false)]);

    await client.create({ name: "t", message: "A short task" });
    const found = page.getByRole("navigation", { name: "Sessions" }).getByRole("link");
    await found.nth(1).locator("time").waitFor();
    await page.keyboard.press("Escape");
    await page.keyboard.type("/task SHORT");
    await found.nth(1).waitFor({ state: "detached" });
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "A short task" }).waitFor();
  });
});
