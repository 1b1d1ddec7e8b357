import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { hasProgram, repoRoot, tempDir, until } from "@fairlead/testkit";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";

const EXAMPLE = join(import.meta.dirname, "..");
const LONG = Array.from({ length: 60 }, (_, index) => `<b>word${index}</b>`).join(" ");
const call = (name: string, input: object) => ({ toolCalls: [{ name, arguments: input }] });

test("the page's types are right", async () => {
  const { stdout } = await promisify(execFile)(join(repoRoot, "node_modules/.bin/tsc"), ["-p", join(EXAMPLE, "src")]);
  expect(stdout).toBe("");
});

test.skipIf(!hasProgram("chromium"))(
  "the chat survives a reload, a kill and a stop",
  { timeout: 180_000 },
  async () => {
    await using model = await startScriptedModel({
      api: "openai-responses",
      script: [
        call("findOrder", { order: "7" }),
        call("refund", { order: "7", dollars: 40 }),
        { text: LONG, chunkChars: 14, chunkDelayMs: 30 },
        { text: "This never ends", chunkChars: 4, hang: 7 },
        "Still here.",
      ],
    });
    const [cwd, home] = [tempDir(), tempDir()];
    async function start(port: string) {
      const env = {
        PATH: process.env.PATH,
        HOME: home,
        OPENAI_BASE_URL: model.baseUrl,
        OPENAI_API_KEY: "dummy",
        PORT: port,
      };
      const child = spawn(process.execPath, [join(EXAMPLE, "server.ts")], {
        cwd,
        env,
        stdio: ["ignore", "pipe", "inherit"],
      });
      const closed = once(child, "close");
      const kill = async () => {
        child.kill("SIGKILL");
        await closed;
      };
      onTestFinished(kill);
      return { url: new URL(String(await once(child.stdout, "data"))), kill };
    }
    const server = await start("0");
    await using browser = await chromium.launch({
      executablePath: execFileSync("/bin/sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
      args: ["--disable-gpu", "--disable-quic"],
      env: { PATH: process.env.PATH ?? "", HOME: home, TMPDIR: home },
    });
    const page = await browser.newPage();
    const faults: Error[] = [];
    page.on("pageerror", (error) => faults.push(error));
    const press = (name: string) => page.getByRole("button", { name }).click();
    const say = (text: string) =>
      page
        .getByLabel("Message")
        .fill(text)
        .then(() => press("Send"));

    await page.goto(server.url.href);
    await say("Refund order 7");
    await page.getByRole("button", { name: "Approve" }).waitFor();
    await server.kill();
    await start(server.url.port);
    await page.reload();
    await press("Approve");
    await page.getByText("word1<").waitFor();
    await page.reload();
    await page.getByText("word59").waitFor();

    await say("And another thing");
    await page.getByText("This").last().waitFor();
    await press("Stop");
    await until(() => model.requests[3]?.clientLeft);
    await say("Hello?");
    await page.getByText("Still here.").waitFor();
    await page.reload();
    await page.getByText("Still here.").waitFor();

    expect(await page.locator("article p").allTextContents()).toEqual([
      "Refund order 7",
      'findOrder {"order":"7"}: {"order":"7","item":"a kettle","dollars":40}',
      'refund {"order":"7","dollars":40}: "refunded"',
      LONG,
      "And another thing",
      "Hello?",
      "Still here.",
    ]);
    expect([readFileSync(join(cwd, ".state/refunds.jsonl"), "utf8").split("\n").length, faults]).toEqual([2, []]);
  },
);
