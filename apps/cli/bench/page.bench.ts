// The real `fairlead serve` and Chromium. The time runs from the start of a navigation until the session's last entry is
// in the document and a frame has been drawn. The journals are written directly, since 10,000 real turns take minutes:
// each turn has the records of a real one, with a 4 KiB result.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { race, report, scratchDir } from "@fairlead/bench";
import { openState } from "@fairlead/harness";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { createSessionClient } from "@fairlead/session-http/client";
import { launchChromium } from "../test/support/browser.ts";
import { CLI } from "../test/support/processes.ts";

const usage = { inputTokens: 100, outputTokens: 10, cacheReadTokens: 0, cacheWriteTokens: 0 };
const [home, folder, cwd] = [scratchDir(), scratchDir(), scratchDir()];

function turn(index: number): object[] {
  const [at, callId, replyId, content] = [index * 1000, `call_${index}`, `model_${index}`, "x".repeat(4096)];
  return [
    { type: "checkpoint", at, keep: index, append: [{ role: "toolResult" }], messageId: "m", turns: index },
    { type: "model_call", at, callId: replyId, digest: "d", gist: "g" },
    { type: "model_reply", at, callId: replyId, text: `Turn **${index}**`, usage, durationMs: 500, native: {} },
    { type: "tool_call", at, callId, name: "bash", arguments: { command: "ls" }, replyId },
    { type: "tool_result", at: at + 100, callId, content, isError: false },
  ];
}

const state = await openState(folder);
for (const turns of [200, 10_000]) {
  const name = `of-${turns}`;
  const log = await state.store.openLog(`session/${name}`);
  await log.append({ type: "session_opened", at: 0, format: 3, name, api: "openai-chat", model: "m" });
  await log.append({ type: "user_message", at: 0, messageId: "m", text: "go" });
  await log.appendAll(Array.from({ length: turns }, (_, index) => turn(index)).flat());
  const result = {
    type: "result",
    at: turns * 1000,
    reason: "completed",
    answer: "Done",
    turns,
    usage,
    messageId: "m",
  };
  await log.appendAll([result], { cursor: { format: 3, status: "idle", model: "m", usage, firstMessage: "go" } });
}
await state.close();

const COMMANDS = {
  one: "seq 20 > one.ts",
  many: "mkdir src; for n in $(seq 999); do seq $n $((n + 19)) > src/$n.ts; done; seq 50000 > src/large.ts",
};
const model = await startScriptedModel({
  script: ({ history: [first, ...rest] }) =>
    rest.length > 0 ? "Done" : { toolCalls: [{ name: "bash", arguments: { command: first?.text } }] },
});
const server = spawn(
  process.execPath,
  [CLI, "serve", "--model", "openai/m", "--base-url", model.baseUrl, "--state", folder, "--port", "0", "--json"],
  {
    cwd,
    env: { PATH: process.env.PATH, HOME: home, OPENAI_API_KEY: "dummy" },
    stdio: ["ignore", "pipe", "inherit"],
  },
);
process.on("exit", () => server.kill());
const { url, token } = JSON.parse(String(await once(server.stdout, "data"))) as { url: string; token: string };
const browser = await launchChromium(home);
const page = await browser.newPage();
await page.addInitScript(`window.shownAt = new Promise((resolve) =>
  new MutationObserver(() => {
    if (document.querySelector("article.result")) requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  }).observe(document, { childList: true, subtree: true }))`);

async function firstView(turns: number): Promise<number> {
  await page.goto("about:blank");
  await page.goto(`${url}/?session=of-${turns}#token=${token}`);
  return page.evaluate<number>("window.shownAt");
}

const times = await race({ long: () => firstView(10_000), short: () => firstView(200) }, { rounds: 11, warmups: 2 });
const work = "The page's first view of a 10,000-turn session, against 200 turns";
report({ work, value: times.long / times.short, atMost: 2, detail: times });

// From a click on Changes until the list and the first file's diff are drawn. The files are those of real runs.
const client = createSessionClient({ url, token });
for (const [name, message] of Object.entries(COMMANDS)) {
  await client.create({ name, message });
  for await (const event of client.events(name)) if (event.type === "result") break;
}
async function openChanges(name: string): Promise<number> {
  await page.goto(`${url}/?session=${name}`);
  await page.evaluate("window.shownAt");
  const ms = await page.evaluate<number>(`new Promise((resolve) => {
    const start = performance.now();
    new MutationObserver(() => {
      if (document.querySelector(".review .line")) requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    }).observe(document, { childList: true, subtree: true });
    document.querySelector('[data-key="d"]').click();
  })`);
  // The remaining counts follow, and must not slow the next round.
  await page.locator(".bar .counts").waitFor();
  return ms;
}
const opening = await race(
  { many: () => openChanges("many"), one: () => openChanges("one") },
  { rounds: 11, warmups: 2 },
);
report({
  work: "Opening Changes with 1,000 files, one of them of 50,000 lines, against one small file",
  value: opening.many / opening.one,
  atMost: 3,
  detail: opening,
});
await model.close();
await browser.close();
server.kill();
await once(server, "exit");
