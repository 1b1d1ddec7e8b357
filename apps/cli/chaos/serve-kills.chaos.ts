// The real `fairlead serve` is killed at random instants while one client sends, approves and follows. First alone, and
// then in front of a fleet with a worker. Only the model is scripted.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scratchDir } from "@fairlead/bench";
import { startScriptedModel } from "@fairlead/llm-sse-bridge/testing";
import { createSessionClient } from "@fairlead/session-http/client";
import { hasPostgres, startPostgres } from "@fairlead/testkit/postgres";
import { startCli } from "../test/support/processes.ts";

const KILLS = Number(process.env.FAIRLEAD_KILLS ?? 12);
const TOKEN = "dummy-token";

/** Each message gets one command, which notes it, and then an answer. */
const model = await startScriptedModel({
  script({ history }) {
    const last = history.at(-1);
    const call =
      last?.role === "user"
        ? { name: "bash", arguments: { command: `echo ${/message-\d+/.exec(last.text)?.[0]} >> ran` } }
        : { name: "submit", arguments: { answer: "done" } };
    return { text: "Working on it", toolCalls: [call], chunkChars: 16, chunkDelayMs: 5 };
  },
});

async function trial(label: string, flags: string[], hasWorker: boolean): Promise<void> {
  const place = { cwd: scratchDir(), env: { HOME: scratchDir(), OPENAI_API_KEY: "dummy" } };
  const common = ["--model", "openai/m", "--base-url", model.baseUrl, "--ask", "--token", TOKEN, "--json", ...flags];
  const children: ReturnType<typeof startCli>[] = [];
  process.on("exit", () => children.forEach(({ child }) => child.kill("SIGKILL")));
  async function start(port: string): Promise<ReturnType<typeof startCli>> {
    const server = startCli(["serve", ...common, "--port", port], place);
    children.push(server);
    while (!server.find("listening")) {
      assert.equal(server.child.exitCode, null, server.seen.stderr);
      await sleep(10);
    }
    return server;
  }
  let server = await start("0");
  if (hasWorker) children.push(startCli(["worker", ...flags.filter((flag) => flag !== "--fleet")], place));
  const url = String(server.find("listening")?.url);
  const client = createSessionClient({ url, token: TOKEN, retryMs: 120_000 });

  let kills = 0;
  const killing = (async () => {
    for (; kills < KILLS; kills++) {
      await sleep(Math.random() * 4000);
      server.child.kill("SIGKILL");
      await server.done;
      server = await start(new URL(url).port);
    }
  })();
  const seen: number[] = [];
  const sent = ["message-0"];
  const mayBeLost = new Set<string>();
  await client.create({ name: "s", message: "message-0" });
  for await (const event of client.events("s", { signal: AbortSignal.timeout(KILLS * 30_000) })) {
    if ("seq" in event) seen.push(event.seq);
    if (event.type === "wait_opened") await client.answer("s", event.id, true);
    if (event.type === "tool_result" && event.outcome === "unknown") mayBeLost.add(String(sent.at(-1)));
    if (event.type !== "result") continue;
    assert.equal(event.reason, "completed", event.error);
    if (kills === KILLS) break;
    sent.push(`message-${sent.length}`);
    await client.send("s", String(sent.at(-1)));
  }
  await killing;

  const pages = [await client.history("s", { limit: 1000 })];
  for (let through; (through = pages[0]?.after); ) pages.unshift(await client.history("s", { limit: 1000, through }));
  const stored = pages.flatMap(({ events }) => events);
  assert.deepEqual(
    seen,
    stored.map(({ seq }) => seq),
    "each event arrives once",
  );
  assert.deepEqual(
    stored.flatMap((event) => (event.type === "user_message" ? event.text : [])),
    sent,
  );
  const ran = readFileSync(join(place.cwd, "ran"), "utf8").trim().split("\n");
  assert.deepEqual(
    ran,
    sent.filter((message) => !mayBeLost.has(message) || ran.includes(message)),
    "each command runs once",
  );
  assert.deepEqual((await client.diff("s")).changes, [{ path: "ran", kind: "added" }]);
  await client.undo("s", { to: 1 });
  assert.ok(!existsSync(join(place.cwd, "ran")), "going back to the start removes the file");
  for (const { child } of children) child.kill("SIGTERM");
  await Promise.all(children.map(({ done }) => done));
  console.log(`${label}: ${KILLS} kills, ${sent.length} messages and ${seen.length} events, none lost or repeated`);
}

await trial("One server", [], false);
if (hasPostgres()) {
  const postgres = await startPostgres();
  await trial("In front of a fleet", ["--fleet", "--state", postgres.url], true);
  await postgres.close();
} else console.log("In front of a fleet: skipped, since PostgreSQL is not installed");
await model.close();
